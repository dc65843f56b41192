"""The time of each row, from dates, times of day, or the parts of a date in columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Column, Dataset
from psorbf.data.splitting.columns import check_complete, columns_of, named_column
from psorbf.data.splitting.date_parts import Parts, days_of, parts_of_a_date, parts_of_a_day
from psorbf.data.splitting.ranks import direction
from psorbf.data.splitting.sequence import follow_one_another
from psorbf.errors import UserError

FEWEST_TIMES = 8  # fewer dates are sessions, which may be groups
IN_ORDER = 0.85  # of the steps; the rest are slips, or where another series starts

_BIRTH = re.compile(r"birth|\b(born|dob)\b|出生|生日", re.IGNORECASE)


@dataclass(frozen=True)
class Times:
    columns: tuple[Column, ...]
    values: Floats  # (rows,)
    are_dates: bool = True  # if so, the values are days since 1970

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def are_years(self) -> bool:
        return [column.holds for column in self.columns] == ["numbers"]

    @property
    def run_in_order(self) -> bool:
        return direction(self.values[~np.isnan(self.values)]) >= IN_ORDER


def find_times(data: Dataset, wanted: int | str = "auto", *, sure: bool = False) -> Times | None:
    """The columns that put the rows in time order, given the `time` setting.

    If it is `sure` that the rows have such an order, any dates will do.
    """
    if wanted != "auto":
        return _named(data, named_column(data, wanted, "time"))
    candidates = [
        times
        for times in _candidates(columns_of(data))
        if np.isnan(times.values).mean() <= 0.5 and not _BIRTH.search(times.names[0])
    ]
    fallback = candidates[0] if sure and candidates else None
    found = next((times for times in candidates if _order_a_series(data, times)), fallback)
    return found and _with_gaps_filled(data, found)


def _named(data: Dataset, column: Column) -> Times:
    """With the columns that refine it, as a month does a year."""
    if column.holds == "texts":
        raise UserError(
            f"The `time` column '{column.name}' holds text that is neither dates nor numbers. "
            "Write dates as 2024-12-31, or set `split: time` alone to go by the file's order."
        )
    for times in _candidates(columns_of(data)):
        if times.names[0] == column.name and not np.isnan(times.values).any():
            return times
    return Times((column,), column.values, column.holds == "dates")


def _order_a_series(data: Dataset, times: Times) -> bool:
    known = np.flatnonzero(~np.isnan(times.values))
    distinct = len(np.unique(times.values[known]))
    if distinct < FEWEST_TIMES:
        return False
    if not times.run_in_order:
        return follow_one_another(data, known[np.argsort(times.values[known], kind="stable")])
    # A year that many rows share is as often a property, such as a car's model year.
    return not times.are_years or distinct >= 0.9 * len(known) or follow_one_another(data, known)


def _candidates(columns: list[Column]) -> Iterator[Times]:
    """Each date with the time of day and then without; the time of day if there is no date."""
    written = [Times((each,), each.values) for each in columns if each.holds == "dates"]
    clocks = [each for each in written if _is_clock(each)]
    dates = [each for each in written if not _is_clock(each)] + _joined(parts_of_a_date(columns))
    of_day = clocks or _joined(parts_of_a_day(columns))
    for date in dates:
        if of_day and not date.are_years and not np.any(date.values % 1 > 0):
            yield Times(date.columns + of_day[0].columns, date.values + of_day[0].values)
        yield date
    if clocks and not dates and clocks[0].run_in_order:
        yield _over_days(clocks[0])


def _is_clock(times: Times) -> bool:
    return not np.any(np.abs(times.values) > 1)


def _joined(parts: Parts) -> list[Times]:
    return [Times(tuple(parts.values()), days_of(parts))] if parts else []


def _over_days(clock: Times) -> Times:
    """Each step against the usual direction crosses midnight."""
    steps = np.sign(np.nan_to_num(np.diff(clock.values, prepend=np.nan)))
    usual = np.sign(steps.sum())
    return replace(clock, values=clock.values + usual * np.cumsum(steps == -usual))


def _with_gaps_filled(data: Dataset, times: Times) -> Times:
    """In a file that is in order, a row without a time belongs with the one above it."""
    if not times.run_in_order:
        for column in times.columns:
            check_complete(data, column, "time")
    is_known = ~np.isnan(times.values)
    above = np.maximum.accumulate(np.where(is_known, np.arange(len(is_known)), is_known.argmax()))
    return replace(times, values=times.values[above])
