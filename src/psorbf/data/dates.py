"""The days since 1970 that a date stands for, in each way in which it can be read."""

import re
from calendar import monthrange
from datetime import date
from functools import lru_cache
from math import nan

import numpy as np

from psorbf.arrays import Floats

# The first is preferred. "clock" is a time of day or a duration.
ORDERS = ("ymd", "dmy", "mdy", "ym", "my", "md", "dm", "clock")
NO_YEAR = 1972  # stands in for a year that is not written; it has a 29 February

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:cut]: n for n, name in enumerate(_MONTHS.split(), 1) for cut in (3, 4, None)}
_CLOCK = re.compile(
    r"(上午|下午)? ?(\d+)(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?"
    r"|[时点](?:(\d\d?)分(?:(\d\d?)秒)?)?)"
    r" ?([ap]m)?(?: ?z| utc| gmt| ?[-+]\d\d:?(?:\d\d)?)?$"
)
_DOTTED_CLOCK = re.compile(r"([01]\d|2[0-3])\.([0-5]\d)\.([0-5]\d)")
_QUARTER = re.compile(r"(\d{4})[-年 ]?(?:q([1-4])|第?([1-4一二三四])季度)|q([1-4])[-/ ]?(\d{4})")
_ORNAMENT = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周).|(?<=\d)(?:st|nd|rd|th|t$)"
)
LETTERS_OF_A_DATE = re.compile(  # with which one may start
    "|".join([*_MONTH, "mon|tue|wed|thu|fri|sat|sun|q[1-4]|[上下]午|星期|周"])
)
_PART = re.compile(r"\d+|[a-z]+")
_SEPARATORS = re.compile(r"[-/., ]*|年?月[日号]?|年月")
_EPOCH = date(1970, 1, 1).toordinal()
_CENTURY_TURNS = 40  # 39 is 2039, and 40 is 1940

# Dates as numbers: the usual range of each count, its units in a day, and its value in 1970.
COUNTS = {
    "serial": (2e4, 8e4, 1, 25_569),  # a spreadsheet's
    "datenum": (6.9e5, 7.7e5, 1, 719_529),  # MATLAB's
    "unix": (1e8, 4e9, 86_400, 0),
    "unix_ms": (1e11, 4e12, 86_400_000, 0),
}


def readings(word: str) -> dict[str, float]:
    """By the order of its parts: 01/02/2024 has two readings, and most words have none."""
    text = word.lower().replace("：", ":")
    share = 0.0
    if clock := _CLOCK.search(text):
        hours = int(clock[2][:9])
        if half := clock[1] or clock[7]:
            hours = hours % 12 + 12 * (half in ("pm", "下午"))
        seconds = float((clock[4] or clock[6] or "0").replace(",", "."))
        share = (3600 * hours + 60 * int(clock[3] or clock[5] or 0) + seconds) / 86_400
        if (text := text[: clock.start()]) in ("", "-"):
            return {"clock": -share if text else share}
    return {order: day + share for order, day in _days(text).items()}


@lru_cache(maxsize=4096)  # the timestamps of a day share their date
def _days(text: str) -> dict[str, float]:
    if quarter := _QUARTER.fullmatch(text):
        number = "1234一二三四".index(quarter[2] or quarter[3] or quarter[4]) % 4
        return {"ym": _day({"y": quarter[1] or quarter[5], "m": str(3 * number + 1)})}
    text = _ORNAMENT.sub("", text).strip(" ,.")
    parts = _PART.findall(text)
    if len(parts) == 1 and len(text) == 8 and text.isdecimal():
        parts = [text[:4], text[4:6], text[6:]]
    if not text[:1].isalnum() or not _SEPARATORS.fullmatch(_PART.sub("", text)):
        return {}
    lead = "y" if "年" in text else "m" if "月" in text else ""
    orders = [order for order in ORDERS[:-1] if len(order) == len(parts) and order.startswith(lead)]
    days = {order: _day(dict(zip(order, parts, strict=True))) for order in orders}
    if dotted := _DOTTED_CLOCK.fullmatch(text):
        days["clock"] = (3600 * int(dotted[1]) + 60 * int(dotted[2]) + int(dotted[3])) / 86_400
    return {order: day for order, day in days.items() if day == day}


def _day(parts: dict[str, str]) -> float:
    year, month, day = parts.get("y", str(NO_YEAR)), parts["m"], parts.get("d", "1")
    month = str(_MONTH.get(month, month))
    if not re.fullmatch(r"(1[7-9]|2[01])?\d\d \d\d? \d\d?", f"{year} {month} {day}"):
        return nan
    full = int(year) if len(year) == 4 else int(year) + (1900, 2000)[int(year) < _CENTURY_TURNS]
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= monthrange(full, int(month))[1]):
        return nan
    return date(full, int(month), int(day)).toordinal() - _EPOCH


def month_number(word: str) -> float:
    """Of a month's name, such as Jan or 1月, and NaN for any other word."""
    if number := re.fullmatch(r"(0?[1-9]|1[0-2])月份?", word):
        return int(number[1])
    return _MONTH.get(word.lower().rstrip("."), nan)


def first_of_month(year: Floats, month: Floats) -> Floats:
    """In days since 1970. A year may have two digits."""
    year = year + np.select([year < _CENTURY_TURNS, year < 100], [2000, 1900], 0)
    months = np.nan_to_num(12 * (year - 1970) + month - 1).astype(np.int64)
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(float)


def as_days(numbers: Floats, notation: str) -> Floats:
    """Days since 1970, from a count or from "digits" such as 202401, 20240131 or 2024013108.

    Under any other notation the numbers are days already.
    """
    if notation in COUNTS:
        return numbers / COUNTS[notation][2] - COUNTS[notation][3]
    if notation == "yymmdd":
        return as_days(numbers + np.where(numbers < _CENTURY_TURNS * 1e4, 2e7, 1.9e7), "digits")
    if notation != "digits":
        return numbers
    whole = np.where((numbers >= 1e5) & (numbers < 1e14) & (numbers % 1 == 0), numbers, 0)
    stamp = whole * 10 ** (13 - np.floor(np.log10(np.maximum(whole, 1))))
    year, (month, day, hour, minute, second) = (
        stamp // 1e10,
        (stamp // 100**place % 100 for place in (4, 3, 2, 1, 0)),
    )
    day = day + (whole < 1e6)
    valid = (abs(year - 2000) <= 100) & (abs(month - 6.5) < 6) & (abs(day - 16) <= 15)
    valid &= (hour <= 24) & (minute < 60) & (second < 60)
    days = first_of_month(year, month) + day - 1
    return np.where(valid, days + (3600 * hour + 60 * minute + second) / 86_400, nan)
