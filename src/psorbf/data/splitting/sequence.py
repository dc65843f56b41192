"""Whether rows resemble their neighbours, as a series or in runs, judged by their values."""

import re
from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Dataset
from psorbf.data.splitting.ranks import (
    MOST_COLUMNS,
    are_unordered,
    autocorrelation,
    centred_ranks,
    direction,
    evenly,
)

FEWEST_ROWS, FEWEST_CHANGES = 20, 15
STRETCHES, STRETCH_ROWS = 40, 100  # the sample of a long table
# Lag-1 rank autocorrelations. Independent tables stay under 0.77.
WEAK, CORRELATED, STRONG, VERY_STRONG = 0.3, 0.6, 0.8, 0.9
# A smooth column's step to the next row is under this share of its step to a farther one.
SHORT_STEP = 0.62
# A column that repeats its step, or keeps its direction, this often was planned or sorted.
PLANNED, SORTED = 0.6, 0.85
# The columns that a table was sorted by, and the polynomials in them that are taken out.
MOST_KEYS, FEWEST_KEY_CHANGES, HIGHEST_DEGREE = 2, 8, 8
SMOOTH_SHARE = 0.4
# Trends of their own change the ratio of their steps by this much; functions of one input do not.
UNEVEN = 0.3
# Within a run, a squared step is under this share of that between any two rows.
STEP_IN_A_RUN = 0.4
FEWEST_RUNS, FEWEST_MEASURED = 8, 3

_ELAPSED = re.compile(r"(t|time|day|hour|cycle|时间|时刻)(\s*[(（/\[_].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Motion:
    """How a column moves from row to row."""

    is_free: bool = False  # neither sorted, nor stepped through levels, nor held for set runs
    autocorrelation: float = 0.0
    has_short_steps: bool = False

    def is_smooth(self, least: float) -> bool:
        return self.is_free and self.has_short_steps and self.autocorrelation > least

    @classmethod
    def of(cls, values: Floats, unexplained: Floats) -> Motion:
        # Only changes count: a setting is held for runs of rows, and so is a coarse reading.
        known = np.flatnonzero(~np.isnan(values))
        changes = known[np.diff(values[known], prepend=np.nan) != 0]
        if len(changes) < FEWEST_CHANGES:
            return cls()
        levels, ranks = np.unique(values[changes], return_inverse=True)[1], unexplained[changes]
        held = np.diff(np.searchsorted(known, changes))
        is_stepped = np.mean(np.diff(levels, 2) == 0) >= PLANNED
        is_scheduled = np.bincount(held)[2:].max(initial=0) >= PLANNED * len(held)
        is_free = direction(levels) <= SORTED and not is_stepped and not is_scheduled
        # What is left of a trend leaves the next row no nearer than any other.
        lags = (1, 2, 4, min(10, len(ranks) // 4), len(ranks) // 20 + 1)
        step, *farther = (_usual_size(ranks[lag:] - ranks[:-lag]) for lag in lags)
        return cls(is_free, autocorrelation(ranks), step < SHORT_STEP * max(farther))


def follow_one_another(data: Dataset, order: Ints) -> bool:
    """Whether the rows in this `order` are a series, in which a row gives away its neighbours."""
    numeric, rows = _numeric(data), _sample(order)
    if len(rows) < FEWEST_ROWS or not len(numeric):
        return False
    table, unexplained = _unexplained(data, rows, numeric)
    motions = [Motion.of(*each) for each in zip(table.T, unexplained.T, strict=True)]
    features, targets = motions[: len(numeric)], motions[len(numeric) :]

    def share(least: float) -> float:
        return float(np.mean([each.is_smooth(least) for each in features]))

    if data.schema.classes:
        labels = data.y[rows]
        is_sorted = np.count_nonzero(np.diff(labels)) < 2 * len(data.schema.classes)
        is_plain = share(STRONG) >= SMOOTH_SHARE
        target_drifts = not is_sorted and _persistence(labels) > CORRELATED
    else:
        of_target = max(each.autocorrelation for each in targets)
        least = CORRELATED if of_target > CORRELATED else VERY_STRONG
        is_plain = of_target > WEAK and share(least) >= SMOOTH_SHARE
        is_plain = is_plain or _are_trends(table, len(numeric))
        target_drifts = any(each.is_smooth(STRONG) for each in targets)
    # One drifting feature is enough to place a row on a drifting target, outside a design.
    names = [data.schema.features[at].name for at in numeric]
    columns = table.T[: len(names)]  # the targets come after them
    places_rows = share(STRONG) > 0 or any(map(_is_elapsed_time, names, columns, strict=True))
    is_design = np.mean([each.is_free for each in features]) < 0.5
    return bool(is_plain or (places_rows and target_drifts and not is_design))


def find_runs(data: Dataset) -> Ints | None:
    """Group numbers for runs of like rows, such as the readings of subjects without a label."""
    numeric, rows = _numeric(data), _sample(np.arange(len(data.x)))
    if len(rows) < FEWEST_ROWS or len(numeric) < FEWEST_MEASURED:
        return None
    table, unexplained = _unexplained(data, rows, numeric)
    # A design holds its settings for runs of rows, or steps through them.
    changes = (np.diff(table, axis=0) != 0).mean(axis=0)
    measured = [
        at
        for at in np.flatnonzero(changes[: len(numeric)] > 0.8)
        if Motion.of(table[:, at], unexplained[:, at]).is_free
    ]
    if len(measured) < FEWEST_MEASURED:
        return None
    step, usual = map(np.median, _distances(unexplained[:, measured]))
    if data.schema.classes:
        target_lasts = _persistence(data.y[rows]) > CORRELATED
    else:
        target_lasts = max(map(autocorrelation, unexplained[:, len(numeric) :].T)) > STRONG
    if step >= STEP_IN_A_RUN * usual or not target_lasts:
        return None
    points = _unexplained(data, np.arange(len(data.x)), numeric[measured])[1][:, : len(measured)]
    steps, others = _distances(points)
    # Only the plainest breaks count: to join two runs costs little, and to cut one leaks.
    is_break = steps > np.median(others)
    changes_class = np.diff(data.y) != 0 if data.schema.classes else False
    runs = np.concatenate([[0], np.cumsum(is_break | changes_class)])
    return runs if is_break.sum() >= FEWEST_RUNS and are_unordered(runs, points) else None


def _numeric(data: Dataset) -> Ints:
    numeric = np.flatnonzero([not feature.categories for feature in data.schema.features])
    return numeric[evenly(len(numeric), MOST_COLUMNS)]


def _sample(order: Ints) -> Ints:
    if len(order) <= STRETCHES * STRETCH_ROWS:
        return order
    starts = evenly(len(order) - STRETCH_ROWS, STRETCHES)
    return order[np.add.outer(starts, np.arange(STRETCH_ROWS)).ravel()]


def _unexplained(data: Dataset, rows: Ints, features: Ints) -> tuple[Floats, Floats]:
    """These features and any numeric targets, and their ranks apart from what sorting explains.

    Sorting by class or by a column drags the related columns along, which looks like slow change.
    """
    table = data.x[np.ix_(rows, features)]
    if not data.schema.classes:
        table = np.column_stack([table, data.y[rows]])
    ranks = np.column_stack([centred_ranks(each) for each in table.T])
    is_sorted = np.array([direction(each) > SORTED for each in table.T])
    changes = is_sorted * (np.abs(np.diff(table, axis=0)) > 0).sum(axis=0)
    keys = [at for at in np.argsort(-changes)[:MOST_KEYS] if changes[at] >= FEWEST_KEY_CHANGES]
    powers = [
        (ranks[:, at] / len(rows)) ** (n + 1) for at in keys for n in range(_degree(table[:, at]))
    ]
    curves = np.reshape(powers, (-1, len(rows))).T
    strata = data.y[rows] if data.schema.classes else np.zeros(len(rows))
    for stratum in np.unique(strata):
        for each in (ranks, curves):
            each[strata == stratum] -= each[strata == stratum].mean(axis=0)
    ranks[:, ~is_sorted] -= curves @ np.linalg.lstsq(curves, ranks[:, ~is_sorted])[0]
    return table, ranks


def _degree(key: Floats) -> int:
    """Of the curve to take out. Along a counter, a close one would take a short series with it."""
    steps = np.abs(np.diff(key))
    is_counter = np.mean(np.isclose(steps[1:], steps[:-1])) > PLANNED
    was_sorted = direction(key) == 1 and not is_counter
    return min(len(key) // (6 if was_sorted else 40) + 1, HIGHEST_DEGREE)


def _are_trends(table: Floats, features: int) -> bool:
    """Whether the target and several features each rise or fall at a pace of their own."""
    is_trend = np.array([direction(each) > SORTED for each in table.T])
    steps = np.diff(table[:, :features][:, is_trend[:features]], axis=0)
    steps = steps[:, (np.abs(steps) > 0).mean(axis=0) > SORTED]
    steps = steps[(np.abs(steps) > 0).all(axis=1)]
    if not is_trend[features:].any() or steps.shape[1] < max(2, SMOOTH_SHARE * features):
        return False
    ratios = np.log(np.abs(steps[:, 1:] / steps[:, :1]))
    return (
        len(ratios) >= FEWEST_CHANGES and float(np.median(np.abs(np.diff(ratios, axis=0)))) > UNEVEN
    )


def _is_elapsed_time(name: str, values: Floats) -> bool:
    return bool(_ELAPSED.fullmatch(name) and np.mean(np.diff(values) > 0) > SORTED)


def _persistence(labels: Ints) -> float:
    """Cohen's kappa between each row's class and the next one's."""
    by_chance = np.sum((np.bincount(labels) / len(labels)) ** 2)
    return float(1 - np.mean(np.diff(labels) != 0) / max(1 - by_chance, 1e-9))


def _usual_size(steps: Floats) -> float:
    """Apart from a steady drift, and from the jumps where a block of rows ends."""
    sizes = np.sort(np.abs(steps - np.sort(steps)[len(steps) // 2]))
    return float(sizes[int(0.7 * len(sizes))])


def _distances(points: Floats) -> tuple[Floats, Floats]:
    """Squared, from each row to the next, and to one at random."""
    others = np.random.default_rng(0).permutation(points)
    return np.sum(np.diff(points, axis=0) ** 2, axis=1), np.sum((points - others) ** 2, axis=1)
