"""Rows that are copies or near copies of each other, more than chance explains."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Dataset
from psorbf.data.splitting.ranks import MOST_COLUMNS, evenly
from psorbf.workers import blocks

LEAST_SHARE = 0.05  # fewer copies than this cannot move a score by more than its noise
LEAST_SHARE_OF_A_CLASS = 0.25  # a rare class that was copied to balance the others
FEWEST_ROWS, FEWEST_SETS = 20, 10
COMMON_ROWS = 3  # a blank, or an idle state, recurs in use as well
BLOCK_CELLS = 2**16
PROBES = 120
MOST_NEAR_COPIES = 24
FEWEST_SHARED = 3
# A row has near copies if its neighbours end in a gap of this ratio, and chance is this small.
GAP, CHANCE = 0.55, 1e-3
LEAST_SHARE_WITH_NEAR_COPIES = 0.25


def row_keys(*tables: Floats) -> Ints:
    """A number for each row, which is the same for equal rows."""
    pieces = blocks(len(tables[0]), BLOCK_CELLS // (tables[0].shape[1] + 1))
    tables_by_piece = (np.column_stack([each[rows] for each in tables]) for rows in pieces)
    return np.concatenate([_cell_keys(table).sum(axis=1) for table in tables_by_piece])


def _cell_keys(table: Floats) -> Ints:
    bits = np.where(np.isnan(table), np.inf, table + 0.0).view(np.uint64)
    keys = bits ^ (bits >> 32)
    keys += np.random.default_rng(0).integers(2**63, size=keys.shape[1], dtype=np.uint64)
    keys *= 0x9E3779B97F4A7C15
    keys ^= keys >> 29
    keys *= 0xBF58476D1CE4E5B9
    return keys.view(np.int64)


def count_repeats(keys: Ints) -> int:
    return int(np.sum(np.diff(np.sort(keys)) == 0))


def find_copies(data: Dataset) -> Ints | None:
    """A group number for each row, shared with its copies; None if there are few or none."""
    keys = row_keys(data.x)
    if not count_repeats(keys):
        return _near_copies(data.x, data.y)
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    near = _near_copies(data.x[first], data.y[first])
    if near is not None:
        return near[groups]
    parts = [(np.ones(len(keys), dtype=bool), LEAST_SHARE)]
    parts += [(data.y == at, LEAST_SHARE_OF_A_CLASS) for at in range(len(data.schema.classes))]
    for rows, share in parts:
        least = share * rows.sum()
        if count_repeats(keys[rows]) > least and _unexplained(data.x[rows], keys[rows]) > least:
            return groups
    return None


def _unexplained(x: Floats, of_rows: Ints) -> int:
    """How many repeats are not those of a few discrete inputs, which recur in use as well.

    Such inputs repeat as often when each column is shuffled, or, where they are correlated,
    among many rows that differ in just one of them.
    """
    _, first, sizes = np.unique(of_rows, return_index=True, return_counts=True)
    by_chance = count_repeats(row_keys(np.random.default_rng(0).permuted(x, axis=0)))
    cells = _cell_keys(x[first])
    keys, has_neighbour = cells.sum(axis=1), np.zeros(len(first), dtype=bool)
    for column in cells.T:
        _, which, counts = np.unique(keys - column, return_inverse=True, return_counts=True)
        has_neighbour |= counts[which] > 1
    repeats = sizes - 1
    if x.shape[1] > 1 and repeats[has_neighbour].sum() > repeats.sum() / 2:
        return 0
    return int(np.sort(repeats)[:-COMMON_ROWS].sum() - 1.5 * by_chance - 2 * np.sqrt(by_chance + 1))


def _near_copies(x: Floats, y: Floats) -> Ints | None:
    """Replicate measurements, which differ a little in every measured feature."""
    glimpse = np.sort(x[evenly(len(x), 1000)], axis=0)
    levels = 1 + np.sum(np.diff(glimpse, axis=0) > 0, axis=0)
    measured = np.flatnonzero(levels > min(len(glimpse) / 4, 40))
    if len(x) < FEWEST_ROWS or not len(measured):
        return None
    measured = measured[evenly(len(measured), MOST_COLUMNS)]
    low, middle, high = np.nanquantile(glimpse[:, measured], [0.01, 0.5, 0.99], axis=0)
    points = np.nan_to_num((x[:, measured] - middle) / (high - low)).clip(-10, 10)

    distances = _nearest(points, y)
    least = LEAST_SHARE_WITH_NEAR_COPIES * min(len(x), PROBES)
    if len(distances) < least:
        return None
    # Among points scattered in m dimensions, P(d[k] / d[k + 1] < r) = r ** (k m).
    count = distances.shape[1]
    ratios = distances[:, :-1] / distances[:, 1:]
    growth = np.median(np.log(distances[:, -1] / distances[:, count // 2 - 1]))
    dimensions = min(np.log(2) / (growth + 1e-9), len(measured))
    chance = np.where(ratios < GAP, ratios ** (np.arange(1, count) * dimensions), 1)
    probes = np.flatnonzero(chance.min(axis=1) < CHANCE)
    if len(probes) < least:
        return None
    last = chance[probes].argmin(axis=1)
    inside, outside = distances[probes, last], distances[probes, last + 1]
    return _linked(points, float(np.sqrt(np.quantile(inside, 0.9) * np.quantile(outside, 0.3))))


def _nearest(points: Floats, y: Floats) -> Floats:
    """(probes, neighbours): the distances from some rows to their nearest other points."""
    count = min(2 * MOST_NEAR_COPIES, len(points) // 2)
    squares = np.einsum("ij,ij->i", points, points)
    found = []
    for probes in np.array_split(evenly(len(points), PROBES), len(points) // 20_000 + 1):
        partial = (-2 * points[probes]) @ points.T + squares
        for probe, row in zip(probes, partial, strict=True):
            # A bound from every tenth row spares sorting them all.
            some = row[::10] if len(row) > 100 * count else row
            near = np.flatnonzero(row <= np.partition(some, count)[count])
            near = near[near != probe]
            near = near[np.argsort(row[near])][:count]
            # A row that shares most of its values with the next is one step of a design, unless
            # it has the same target too.
            is_shared = points[near[0]] == points[probe]
            is_telling = is_shared & (points[probe] != 0)  # a sparse table is mostly its median
            is_copy = is_telling.sum() >= max(FEWEST_SHARED, points.shape[1] / 2)
            if is_shared.mean() < 0.5 or (is_copy and np.all(y[near[0]] == y[probe])):
                found.append(row[near] + squares[probe])
    return np.sqrt(np.maximum(found, 1e-16))


def _linked(points: Floats, radius: float) -> Ints | None:
    from scipy.spatial import KDTree

    _, near = KDTree(points).query(points, MOST_NEAR_COPIES, distance_upper_bound=radius)
    rows, places = np.nonzero(near < len(points))
    groups = joined(len(points), rows, near[rows, places])
    sizes = np.bincount(groups)  # a few tight clouds are classes or operating states
    return groups if sizes.max() < len(points) / 4 and np.sum(sizes > 1) >= FEWEST_SETS else None


def joined(count: int, rows: Ints, others: Ints) -> Ints:
    """Group numbers under which each of `rows` is with its one of `others`."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(rows)), (rows, others)), shape=(count, count))
    return csgraph.connected_components(links, directed=False)[1].astype(np.intp)
