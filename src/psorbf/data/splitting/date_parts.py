"""A date or a time of day whose parts stand in columns of their own."""

import re
from typing import NamedTuple

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Column
from psorbf.data.dates import first_of_month


class Part(NamedTuple):
    names: str
    least: int
    greatest: int
    months: int = 0  # its length within a year: in months, or else in days
    days: float = 0


YEAR = Part(r"y(ea)?r|yyyy|yy|jahr|年[份度]?", 0, 2200)
QUARTER = Part(r"q(uarte|t)r|季度?", 1, 4, months=3)
MONTH = Part(r"mo(n|nth)?|mnth|mm|monat|月份?", 1, 12, months=1)
WEEK = Part(r"week|wk|周次?", 1, 53, days=7)
DAY = Part(r"day|dd|dy|doy|tag|[日天]|日期", 1, 366, days=1)
HOUR = Part(r"hours?|hr|hh|小?时", 0, 24, days=1 / 24)
MINUTE = Part(r"min(ute)?s?|分钟?", 0, 59, days=1 / 1440)
SECOND = Part(r"sec(ond)?s?|秒", 0, 60, days=1 / 86_400)
RECENT_YEARS = (1900, 2100)

Parts = dict[Part, Column]


def parts_of_a_date(columns: list[Column]) -> Parts:
    """Empty without a year."""
    parts = _find(columns, YEAR, QUARTER, MONTH, WEEK, DAY)
    if YEAR not in parts and columns and _counts_years(columns[0]):
        parts = {YEAR: columns[0]} | parts
    if YEAR in parts and MONTH in parts:
        return {part: column for part, column in parts.items() if part not in (QUARTER, WEEK)}
    # A small "year" without a month is an age or a duration.
    return parts if YEAR in parts and np.nanmin(parts[YEAR].values) >= 1000 else {}


def parts_of_a_day(columns: list[Column]) -> Parts:
    """Empty without an hour."""
    parts = _find(columns, HOUR, MINUTE, SECOND)
    return parts if HOUR in parts else {}


def days_of(parts: Parts) -> Floats:
    """Since 1970, or since midnight."""
    counts = np.column_stack([column.values - part.least for part, column in parts.items()])
    days = counts @ np.array([part.days for part in parts])
    if YEAR not in parts:
        return days
    month = 1 + counts @ np.array([part.months for part in parts])
    return first_of_month(parts[YEAR].values, month) + days


def _find(columns: list[Column], *parts: Part) -> Parts:
    is_named = re.compile("|".join(part.names for part in parts), re.IGNORECASE).fullmatch
    named = [column for column in columns if is_named(column.name)]
    return {part: column for part in parts for column in named if _holds(column, part)}


def _holds(column: Column, part: Part) -> bool:
    if column.holds != "numbers" or not re.fullmatch(part.names, column.name, re.IGNORECASE):
        return False
    values = column.values[~np.isnan(column.values)]
    fits = (values >= part.least) & (values <= part.greatest) & (values % 1 == 0)
    return bool(len(values) and fits.all())


def _counts_years(column: Column) -> bool:
    """Whatever its name."""
    first, last = RECENT_YEARS
    is_recent = np.all((first <= column.values) & (column.values <= last))
    return bool(
        is_recent and column.holds == "numbers" and np.all(abs(np.diff(column.values)) == 1)
    )
