"""The time of each row, from dates, times of day, or the parts of a date in columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Dataset
from psorbf.data.splitting.columns import Column, check_complete, columns_of, named_column
from psorbf.data.splitting.sequence import follow_one_another
from psorbf.errors import UserError

FEWEST_TIMES = 8  # fewer dates are sessions, which may be groups
IN_ORDER = 0.85  # of the steps; the rest are slips, or where another series starts

# The parts of a date from the largest down: their names, and their least and greatest values.
PARTS = {
    "year": (r"y(ea)?r|yyyy|yy|jahr|年[份度]?", 0, 2200),
    "quarter": (r"q(uarte|t)r|季度?", 1, 4),
    "month": (r"mo(n|nth)?|mnth|mm|monat|月份?", 1, 12),
    "week": (r"week|wk|周次?", 1, 53),
    "day": (r"day|dd|dy|doy|tag|[日天]|日期", 1, 366),
    "hour": (r"hours?|hr|hh|小?时", 0, 24),
    "minute": (r"min(ute)?s?|分钟?", 0, 59),
    "second": (r"sec(ond)?s?|秒", 0, 60),
}
DAYS_IN = {"week": 7, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86_400}
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}


@dataclass(frozen=True)
class Times:
    columns: tuple[Column, ...]
    values: Floats  # (rows,)
    are_dates: bool = True  # if so, the values are days since 1970

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def find_times(data: Dataset, wanted: int | str = "auto") -> Times | None:
    """The columns that put the rows in time order, given the `time` setting."""
    columns = columns_of(data)
    if wanted != "auto":
        column = named_column(data, wanted, "time")
        if column.holds == "texts":
            raise UserError(
                f"The `time` column '{column.name}' holds text that is neither dates nor numbers. "
                "Write dates as 2024-12-31, or set `split: time` alone to go by the file's order."
            )
        fuller = (times for times in _candidates(columns) if times.names[0] == column.name)
        complete = (times for times in fuller if not np.isnan(times.values).any())
        return next(complete, Times((column,), column.values, column.holds == "dates"))
    for times in _candidates(columns):
        known = np.flatnonzero(~np.isnan(times.values))
        values = times.values[known]
        if len(np.unique(values)) < FEWEST_TIMES or 2 * len(known) < len(data.x):
            continue
        # A year that many rows share is as often a property, such as a car's model year.
        is_vague = len(times.columns) == 1 and times.columns[0].holds == "numbers"
        is_vague = is_vague and len(np.unique(values)) < 0.9 * len(values)
        if _runs_in_order(values) and not is_vague:
            return _with_gaps_filled(data, times)
        if follow_one_another(
            data, known if _runs_in_order(values) else known[np.argsort(values, kind="stable")]
        ):
            return _with_gaps_filled(data, times)
    return None


def _candidates(columns: list[Column]) -> Iterator[Times]:
    dates = [each for each in columns if each.holds == "dates"]
    clocks = [each for each in dates if np.fmax.reduce(np.abs(each.values)) <= 1]
    parts = _parts_of_a_date(columns)
    in_a_day = {name: column for name, column in parts.items() if DAYS_IN.get(name, 1) < 1}
    of_day = None
    if clocks:
        of_day = Times((clocks[0],), clocks[0].values)
    elif "hour" in parts:
        of_day = Times(tuple(in_a_day.values()), _days(in_a_day))

    days = [Times((each,), each.values) for each in dates if all(each is not c for c in clocks)]
    if "year" in parts:
        whole = {name: column for name, column in parts.items() if name not in in_a_day}
        days.append(Times(tuple(whole.values()), _days(whole)))
    for times in days:
        has_hours = np.any(times.values % 1 > 0)
        if (
            of_day
            and not has_hours
            and (len(times.columns) > 1 or times.columns[0].holds == "dates")
        ):
            yield Times(times.columns + of_day.columns, times.values + of_day.values)
        yield times
    if clocks and not days:  # each fall of the clock is a new day
        values = clocks[0].values
        is_new_day = np.diff(values, prepend=values[0]) < 0
        if (
            0 < is_new_day.mean() < 1 - IN_ORDER
            or is_new_day.mean() > IN_ORDER
            or not is_new_day.any()
        ):
            yield Times((clocks[0],), values + np.cumsum(is_new_day) * (is_new_day.mean() < 0.5))


def _parts_of_a_date(columns: list[Column]) -> dict[str, Column]:
    parts = {}
    for part, (pattern, least, greatest) in PARTS.items():
        for column in columns:
            if column.holds == "numbers" and re.fullmatch(pattern, column.name, re.IGNORECASE):
                values = column.values[~np.isnan(column.values)]
                if len(values) and np.all(
                    (values >= least) & (values <= greatest) & (values % 1 == 0)
                ):
                    parts[part] = column
    # A lone small "year" is an age or a duration, and a finer part makes a coarser one needless.
    if "year" in parts and "month" not in parts and np.nanmin(parts["year"].values) < 1000:
        del parts["year"]
    if "month" in parts:
        return {name: parts[name] for name in parts if name not in ("quarter", "week")}
    return parts


def _days(parts: dict[str, Column]) -> Floats:
    def total(units: Mapping[str, float]) -> Floats:
        counted = parts.keys() & units.keys()
        return np.sum([(parts[n].values - PARTS[n][1]) * units[n] for n in sorted(counted)], axis=0)

    if "year" not in parts:
        return total(DAYS_IN)
    year = parts["year"].values
    century = np.select([year < 40, year < 100], [2000, 1900], 0)
    months = total(MONTHS_IN) + 12 * (century - 1970)
    first_days = (
        np.nan_to_num(months).astype(np.int64).astype("datetime64[M]").astype("datetime64[D]")
    )
    return np.where(np.isnan(months), np.nan, first_days.astype(float)) + total(DAYS_IN)


def _runs_in_order(values: Floats) -> bool:
    steps = np.diff(values)
    rising, falling = np.sum(steps > 0), np.sum(steps < 0)
    return bool(max(rising, falling) >= IN_ORDER * (rising + falling) > 0)


def _with_gaps_filled(data: Dataset, times: Times) -> Times:
    """In a file that is in order, a row without a time belongs with the one above it."""
    is_known = ~np.isnan(times.values)
    if not _runs_in_order(times.values[is_known]):
        for column in times.columns:
            check_complete(data, column, "time")
    above = np.maximum.accumulate(np.where(is_known, np.arange(len(is_known)), is_known.argmax()))
    return Times(times.columns, times.values[above])
