"""Values so far from their neighbours that they would hide the season, and echo in forecasts."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.forecasting.seasons import USUAL

SPAN = 5  # rows of a running median, which passes over two wild ones
WILD = 3  # times a large change
# A large change is passed by this share of the changes and so many more, but by a quarter at most.
RARE_SHARE, RARE_ROWS = 0.02, 6
HEADROOM = 2  # a size that was measured on the training rows is allowed so many times over
# A series may swing more widely than in training, so an outlier also passes 8 times the mean of
# the latest deviations. These are their weights.
LATELY = np.full(24, 8 / 24)
REACH = SPAN - 1 + len(LATELY)  # the earlier rows that tell whether one is an outlier
REGULAR = 0.75  # the share of seasons in which a peak must recur
SETTLING, LASTING = 48, 0.7  # over so many rows, a new level keeps this share of its jump


def running_median(column: Floats, ahead: int = 0) -> Floats:
    """Of the rows up to `ahead` past each. Near either end, the window stops sliding."""
    starts = np.clip(np.arange(len(column)) + ahead + 1 - SPAN, 0, max(len(column) - SPAN, 0))
    return np.median(column.take(starts[:, None] + np.arange(SPAN), mode="clip"), axis=1)


def excess(column: Floats, limit: float) -> Floats:
    """How far each value lies from the median of the latest rows, if it is an outlier."""
    deviations = column - running_median(column)
    sizes = np.abs(deviations)
    lately = np.convolve(np.append(0, sizes), LATELY)[: len(sizes)]
    return np.where(sizes > np.maximum(limit, lately), deviations, 0)


def limit_for(ordinary: Floats) -> float:
    """The limit that `excess` takes, from training rows without outliers."""
    furthest = float(np.abs(ordinary - running_median(ordinary)).max())
    return max(_wild_size(ordinary), HEADROOM * furthest)


def find_outliers(column: Floats, unexplained: Floats) -> Ints:
    """Rows far from those on both sides, but for a season's peaks and known columns' effects.

    `unexplained` is the column less those effects.
    """
    deviations, left = (each - running_median(each, SPAN // 2) for each in (column, unexplained))
    rows = np.flatnonzero(
        (np.abs(deviations) > _wild_size(column)) & (2 * np.abs(left) > np.abs(deviations))
    )
    return rows[[not _recurs(deviations, row, rows) for row in rows.tolist()]]


def find_jump(changes: Floats) -> Ints:
    """The place of a lone jump to a level that holds, if there is one.

    Jumps that recur or recede, as floods do, are part of how the series moves.
    """
    column = np.append(0, changes).cumsum()
    rows = np.flatnonzero(np.abs(changes) > _wild_size(column))
    if len(rows) != 1:
        return rows[:0]
    before, after = np.split(column, rows + 1)
    return rows[(np.median(after[:SETTLING]) - np.median(before[-SPAN:])) / changes[rows] > LASTING]


def _wild_size(column: Floats) -> float:
    sizes = np.abs(np.diff(column))
    sizes = sizes[sizes > 0]  # in a series that is mostly zero, the rest are not outliers
    if not len(sizes):
        return np.inf
    return WILD * float(np.quantile(sizes, max(1 - RARE_SHARE - RARE_ROWS / len(sizes), 0.75)))


def _recurs(deviations: Floats, row: int, others: Ints) -> bool:
    """Whether like peaks come at even steps from this one, give or take a row."""
    is_like = np.convolve(deviations / deviations[row] > 1 / 3, np.ones(3), "same") > 0
    distances = np.unique(np.abs(others - row))
    for period in distances[distances >= SPAN][:SPAN]:
        fewest = 2 if np.abs(np.array(USUAL) - period).min() < 1 else 3
        peaks = is_like[row % period :: period]
        if peaks.sum() >= fewest and peaks.mean() >= REGULAR:
            return True
    return False
