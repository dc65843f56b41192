"""Dates, times and ratios, which only a whole column shows how to read."""

import re
from collections import Counter

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.cells import Cells
from psorbf.data.dates import COUNTS, ORDERS, as_days, readings
from psorbf.data.words import DATE, NUMBER, TEXT

_DATE_NAME = re.compile(r"(.*[ _])?(date([ _]?time)?|datum|ds|day|month)|.*(日期|年月|月份)", re.I)
_RATE_NAME = re.compile(r".*(day|month)", re.IGNORECASE)  # as in sales per day
_TIME_NAME = re.compile(r"(.*[ _])?(time([ _]?stamp)?|ts|epoch)|.*时间戳?", re.IGNORECASE)
_RATIO = re.compile(r"([1-9]\d*(?:\.\d+)?) ?[:：∶] ?([1-9]\d*(?:\.\d+)?|0\.\d+)")
_SURE_DATE = re.compile(r"\d{4}|[^\d./-]")  # unlike 10-10-10, which may be a fertiliser
_FEW = 12
_WORDS_JUDGED = 200
_MARCH_FIRST = 790  # of NO_YEAR


def notation_of(cells: Cells, name: str) -> str:
    """One of `dates.ORDERS` or `dates.COUNTS`, "digits", "yymmdd" or "ratio"; else empty."""
    written = cells.count(DATE) + cells.count(TEXT)
    if written <= cells.count(NUMBER):
        return _numeric_notation(cells.numbers, name) if cells.count(NUMBER) else ""
    top = cells.take(np.flatnonzero((cells.kinds == DATE) | (cells.kinds == TEXT))[:_WORDS_JUDGED])
    words = [top.text(row) for row in range(len(top))]
    if all(ratios := [_RATIO.fullmatch(word) for word in words]):
        sides = (len({ratio[side] for ratio in ratios if ratio}) for side in (1, 2))
        if min(sides) == 1:
            return "ratio"
    if sum(bool(readings(word)) for word in words) < 0.9 * len(words):
        return ""
    is_sure = any(map(_SURE_DATE.search, words))
    if not is_sure and len(np.unique(cells.codes)) <= min(_FEW, len(cells) / 2):
        return ""
    if np.isnan(cells.numbers[cells.kinds == DATE]).any():
        words = list(cells.distinct_words(DATE).values())
    fits = Counter(order for word in words for order in readings(word))
    orders = [order for order in ORDERS if fits[order] == max(fits.values())]
    if len(orders) == 1 and cells.count(DATE):
        return orders[0]
    steps = {order: np.diff(values_in(cells, order)) for order in orders if order != "clock"}
    best = min(steps, key=lambda order: _disorder(steps[order]))
    # Nothing in 3-1 or 3/1 says that it is a date, unless such cells run in order.
    return best if cells.count(DATE) or _disorder(steps[best])[0] < 0.1 * len(cells) else ""


def _disorder(steps: Floats) -> tuple[int, int, float]:
    """The steps against the usual direction, those of an unusual length, and how unlike a
    month the usual step is: 1/1/24, 2/1/24, 3/1/24 are months rather than days or years."""
    steps = steps[np.isfinite(steps) & (steps != 0)]
    usual = float(np.median(steps)) if len(steps) else 0.0
    unusual = abs(steps - usual) > 0.15 * abs(usual)
    return int(np.sum(steps * usual < 0)), int(unusual.sum()), abs(abs(usual) - 30)


def _numeric_notation(numbers: Floats, name: str) -> str:
    if (numbers[:_WORDS_JUDGED] < COUNTS["serial"][0]).any():  # most columns end here
        return ""
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return ""
    is_date, is_time = _DATE_NAME.fullmatch(name), _TIME_NAME.fullmatch(name)
    days = as_days(numbers, "digits")
    in_order = len(np.unique(days)) > _FEW and _runs_in_order(days)
    crosses_months = np.ptp(days) > 31
    if np.isfinite(days).all() and (is_date or is_time or (in_order and crosses_months)):
        return "digits"
    if is_date and numbers.min() > 1e5 and np.isfinite(as_days(numbers, "yymmdd")).all():
        return "yymmdd"
    for notation, (low, high, per_day, _) in COUNTS.items():
        if low <= numbers.min() and numbers.max() <= high:
            # A "time" of 30,000 or 2e8 may as well be how long something took.
            as_time = 0 < np.median(np.diff(numbers[:_WORDS_JUDGED], append=0)) <= 1
            as_time = as_time if per_day == 1 else numbers.min() >= 10 * low
            if _RATE_NAME.fullmatch(name):
                is_date = is_date if _runs_in_order(numbers) else None
            return notation if is_date or (is_time and as_time) else ""
    return ""


def _runs_in_order(numbers: Floats) -> bool:
    return not 0.1 <= np.count_nonzero(np.diff(numbers) < 0) / max(len(numbers) - 1, 1) <= 0.9


def values_in(cells: Cells, notation: str) -> Floats:
    """The cells' numbers, with dates and ratios read in this notation. NaN if they cannot be."""
    if notation not in (*ORDERS, "ratio"):
        return cells.numbers
    is_open = (cells.kinds == TEXT) | (cells.kinds == DATE)
    if notation not in ("ratio", "md", "dm"):
        is_open &= np.isnan(cells.numbers)
    by_code = np.full(len(cells.words), np.nan)
    for code in np.unique(cells.codes[is_open]).tolist():
        if notation != "ratio":
            by_code[code] = readings(cells.words[code]).get(notation, np.nan)
        elif ratio := _RATIO.fullmatch(cells.words[code]):
            by_code[code] = float(ratio[2]) / float(ratio[1])
    return np.where(is_open, by_code[cells.codes], cells.numbers)


def days_in(cells: Cells, notation: str) -> Floats:
    """Days since 1970. Dates without a year run on from December into the next January."""
    days = as_days(values_in(cells, notation), notation)
    if notation in ("md", "dm") and (known := np.isfinite(days)).any():
        is_leap = _MARCH_FIRST - 1 in np.floor(days)
        days = days if is_leap else days - 730 - (days >= _MARCH_FIRST)
        days[known] = np.unwrap(days[known], discont=300, period=365 + is_leap)
    return days
