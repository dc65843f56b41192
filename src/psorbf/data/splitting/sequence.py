"""Whether rows follow one another as the readings of a process do, judged by their values alone."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.dataset import Dataset

FEWEST_ROWS = 20
MOST_PLACES, MOST_COLUMNS = 2000, 60  # a sample of this size settles the question
# A smooth column has this lag-1 rank autocorrelation. Independent tables stay under 0.77.
CORRELATED, STRONGLY_CORRELATED = 0.6, 0.8
# Its step to the next row is under this share of its step to a farther one.
SHORT_STEP = 0.62
# A column that changes less often is a setting, held for runs of rows.
MOVING = 0.4
# A column that repeats its step, or keeps its direction, this often was planned or sorted.
PLANNED, SORTED = 0.6, 0.85
MOST_KEYS = 2
SMOOTH_SHARE = 0.4


@dataclass(frozen=True)
class Motion:
    """How each column moves from row to row."""

    autocorrelation: Floats
    is_free: Bools  # neither held for runs of rows, nor stepped through levels, nor sorted
    is_smooth: Bools

    @property
    def is_very_smooth(self) -> Bools:
        return self.is_smooth & (self.autocorrelation > STRONGLY_CORRELATED)

    @classmethod
    def of(cls, columns: Floats) -> "Motion":
        rows = len(columns)
        lags = np.array([0, 1, 2, 4, min(10, rows // 4), rows // 20 + 1])
        places = evenly(rows - lags.max(), MOST_PLACES)
        seen, where = np.unique(places + lags[:, None], return_inverse=True)
        levels, ranks = _ranks(columns[seen])
        first, second = np.diff(levels[where[:3]], axis=0)
        ups, downs = (first > 0).mean(axis=0), (first < 0).mean(axis=0)
        is_moving, is_sorted = ups + downs > MOVING, np.maximum(ups, downs) > SORTED * (ups + downs)
        is_free = is_moving & ~is_sorted & ((first == second).mean(axis=0) < PLANNED)

        # Sorting by one column drags the correlated ones along, so take that part out.
        ranks -= ranks.mean(axis=0)
        keys = ranks[:, is_sorted & is_moving][:, :MOST_KEYS]
        ranks[:, ~is_sorted] -= keys @ np.linalg.lstsq(keys, ranks[:, ~is_sorted])[0]
        here, steps = ranks[where[0]], ranks[where[1:]] - ranks[where[0]]
        autocorrelation = 1 - ((steps[0] ** 2).mean(axis=0) + 1) / (2 * here.var(axis=0) + 1)
        # What is left of a trend leaves the next row no nearer than any other.
        sizes = np.quantile(np.abs(steps - np.median(steps, axis=1, keepdims=True)), 0.7, axis=1)
        is_short = sizes[0] < SHORT_STEP * sizes[1:].max(axis=0)
        return cls(autocorrelation, is_free, is_short & is_free & (autocorrelation > CORRELATED))


def follow_one_another(data: Dataset, order: Ints) -> bool:
    """Whether the rows in this `order` are a series, in which a row gives away its neighbours."""
    numeric = np.flatnonzero([not feature.categories for feature in data.schema.features])
    if len(order) < FEWEST_ROWS or not len(numeric):
        return False
    x = data.x[:, numeric[evenly(len(numeric), MOST_COLUMNS)]][order]
    if data.schema.classes:
        # Within classes, or else sorting by class would look like slow change.
        labels = data.y[order]
        for label in np.unique(labels):
            x[labels == label] = _centred(x[labels == label])
        return bool(Motion.of(x).is_very_smooth.mean() >= SMOOTH_SHARE)
    motion, width = Motion.of(np.column_stack([x, data.y[order]])), x.shape[1]
    if motion.is_smooth[:width].mean() >= SMOOTH_SHARE:
        return bool(motion.autocorrelation[width:].max() > CORRELATED)
    # One drifting feature is enough to place a row on a drifting target, outside a design.
    features, targets = np.split(motion.is_very_smooth, [width])
    return bool(features.any() and targets.any() and motion.is_free[:width].mean() >= 0.5)


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, spread over all of them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _centred(x: Floats) -> Floats:
    known = ~np.isnan(x)
    return x - np.where(known, x, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)


def _ranks(values: Floats) -> tuple[Ints, Floats]:
    """Each value's place among its column's distinct values, and among all. A gap is a value."""
    levels, ranks = np.empty(values.shape, np.intp), np.empty(values.shape)
    for column, each in enumerate(values.T):
        _, level, counts = np.unique(each, return_inverse=True, return_counts=True)
        levels[:, column], ranks[:, column] = level, (np.cumsum(counts) - counts / 2)[level]
    return levels, ranks
