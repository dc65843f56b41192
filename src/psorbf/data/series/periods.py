"""A column that numbers the periods of each day, such as 1 to 96 for quarters of an hour."""

import re
from dataclasses import dataclass
from typing import Self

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


@dataclass(frozen=True)
class Periods:
    """How a column numbers them. A model remembers it, since part of a day does not show it."""

    first: float  # the value at midnight
    step: float
    count: int  # in a day
    is_clock: bool = False  # 1345 is a quarter to two; `step` is then in minutes

    @classmethod
    def of(cls, values: Floats) -> Self:
        distinct = np.unique(values)
        if 100 <= distinct[-1] <= 2400 and np.all(distinct % 100 < 60):
            step = float(np.diff(np.unique(_minutes(distinct))).min(initial=60))
            return cls(0.0, step, round(1440 / step), is_clock=True)
        step = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
        # Numbers count from 1 unless there is a 0. Minutes or hours do so only if they show it.
        first = step * bool(distinct[0] > 0 if step == 1 else np.isclose(distinct[0], step))
        count = round((distinct[-1] - first) / step) + 1
        if distinct[0] > step:  # the nights are left out
            count = next((usual for usual in USUAL_COUNTS if usual >= count), count)
        return cls(first, step, count)

    def numbers(self, values: Floats) -> Floats:
        """From 0."""
        return ((_minutes(values) if self.is_clock else values) - self.first) / self.step

    def refined(self, dates: Times, column: Column) -> Times:
        """The time at which each row's period starts."""
        of_day = self.numbers(column.values) / self.count
        return Times((*dates.columns, column), dates.values + of_day)


def with_periods(data: Dataset, times: Times) -> tuple[Times, Periods | None]:
    """Dates that rows share, refined by the column that orders each day's rows, if there is one."""
    rows = len(times.values)
    if not times.are_dates or np.any(times.values % 1) or 1.5 * len(np.unique(times.values)) > rows:
        return times, None
    for column in columns_of(data):
        if column.holds != "numbers" or is_a_label(column) or not np.all(column.values >= 0):
            continue
        if column.position in (each.position for each in times.columns):
            continue
        periods = Periods.of(column.values)
        numbers, count = periods.numbers(column.values), periods.count
        refined = periods.refined(times, column)
        is_whole = np.allclose(numbers, numbers.round()) and count <= USUAL_COUNTS[-1]
        if not is_whole or len(np.unique(refined.values)) < (1 - STRAY_REPEATS) * rows:
            continue
        if _PERIOD_NAME.search(column.name) or (
            count in USUAL_COUNTS and _is_smooth(data.y[np.argsort(refined.values), 0], count)
        ):
            return refined, periods
    return times, None


def _minutes(clock: Floats) -> Floats:
    return clock // 100 * 60 + clock % 100


def _is_smooth(values: Floats, count: int) -> bool:
    near, far = (np.nansum(np.abs(values[lag:] - values[:-lag])) for lag in (1, count // 2))
    return bool(near < SMOOTH * far)
