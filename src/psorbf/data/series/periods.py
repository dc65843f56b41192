"""A column that numbers the periods of each day, such as 1 to 96 for quarters of an hour."""

import re

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Column, Dataset
from psorbf.data.series.stacked import STRAY_REPEATS, is_a_label
from psorbf.data.splitting.columns import columns_of
from psorbf.data.splitting.times import Times

USUAL_COUNTS = (24, 48, 96, 144, 288, 1440)  # in a day
# A column of any other name is a time only if neighbouring periods' values are so much closer
# than those half a day apart. Numbered shops or stations have no such order.
SMOOTH = 0.6

_PERIOD_NAME = re.compile(
    r"period|slot|interval|time|hour|minute|shift|hh_?mm|时[段刻点间]|点[位次]|班次", re.IGNORECASE
)


def with_periods(data: Dataset, times: Times) -> Times:
    """Dates that rows share, refined by the column that orders each day's rows, if there is one."""
    rows = len(times.values)
    if not times.are_dates or np.any(times.values % 1) or 1.5 * len(np.unique(times.values)) > rows:
        return times
    for column in columns_of(data):
        if column.holds != "numbers" or is_a_label(column) or not np.all(column.values >= 0):
            continue
        if column.position in (each.position for each in times.columns):
            continue
        periods, count = _numbered(column.values)
        refined = at_periods(times, column, count)
        is_whole = np.allclose(periods, periods.round()) and count <= USUAL_COUNTS[-1]
        if not is_whole or len(np.unique(refined.values)) < (1 - STRAY_REPEATS) * rows:
            continue
        if _PERIOD_NAME.search(column.name) or (
            count in USUAL_COUNTS and _is_smooth(data.y[np.argsort(refined.values), 0], count)
        ):
            return refined
    return times


def at_periods(dates: Times, column: Column, count: int) -> Times:
    """The time at which each row's period starts, with `count` of them in a day."""
    return Times((*dates.columns, column), dates.values + _numbered(column.values)[0] / count)


def _numbered(values: Floats) -> tuple[Floats, int]:
    """Each period's number from 0, and how many a day has. They may count from 0 or from 1."""
    distinct = np.unique(values)
    if 100 <= distinct[-1] <= 2400 and np.all(distinct % 100 < 60):  # 1345 is a quarter to two
        minutes = values // 100 * 60 + values % 100
        step = float(np.diff(np.unique(minutes)).min(initial=60))
        return minutes / step, round(1440 / step)
    step = float(np.diff(distinct).min()) if len(distinct) > 1 else 1
    periods = values / step - (distinct[0] > 0)
    count = round(periods.max()) + 1
    if periods.min() > 0:  # the nights are left out
        count = next((usual for usual in USUAL_COUNTS if usual >= count), count)
    return periods, count


def _is_smooth(values: Floats, count: int) -> bool:
    near, far = (np.nansum(np.abs(values[lag:] - values[:-lag])) for lag in (1, count // 2))
    return bool(near < SMOOTH * far)
