"""Columns that name the rows instead of describing them. A name is a hint; the values decide."""

import re

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.columns.coding import count_levels
from psorbf.data.table import Table
from psorbf.data.words import NUMBER

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uid|uuid)|id[ _.-].*|unnamed: ?\d+|sample code number)"
    r"|.*[a-z\u4e00-\u9fff]I[Dd]|.*(序号|编号|学号|工号|行号|样本号|样品号|编码)"
)
_ROW_NAME = re.compile(
    r"((row|serial|sample|specimen|obs|observation|run|case|record|subject|patient|instant|trial"
    r"|(test|exp|experiment|s|sl|sr)(?=.))[ _.-]*)?(no|nr|num|number|#)?\.?|sn|index|idx"
    r"|样本|样品|试样|试件|组别|索引|.*号",
    re.IGNORECASE,
)
# These end the names of quantities too: Reynolds number, refractive index.
_NUMBER_NAME = re.compile(r".*[ _.-](no|nr|num|number|index|idx)\.?", re.IGNORECASE)
_AGE_NAME = re.compile(r"cycle|time|hour|day|week|step|循环|周期|次数|时间|天数", re.IGNORECASE)
_YEARS = (1800, 2200)
_FEW_INPUTS = 3
_FEW_GROUPS = 12


def is_identifier(table: Table, column: int, target: Floats, *, inputs: int, classes: bool) -> bool:
    """Whether a column is an ID. `target` has a class index or a value for each row, or NaN."""
    if is_named_identifier(table, column) or _names_groups(table, column):
        return True
    top = table.columns[column].numbers[:500]
    is_open = not (np.floor(top) < top).any()  # most columns end here
    numbers = _whole_numbers(table, column) if is_open and _distinct_share(top) >= 0.5 else None
    if numbers is None or len(numbers) < 5:
        return False
    rising, low = bool(np.all(np.diff(numbers) > 0)), numbers.min()
    is_named, is_dense = table.is_named(column), _is_dense(numbers)
    if _NUMBER_NAME.fullmatch(table.names[column]) and (is_dense or _mostly_counts(numbers)):
        return classes or not _moves_along(table, column, target)
    if classes and rising and not _YEARS[0] <= low <= _YEARS[1]:
        if column == 0 and is_dense and (low >= 100 or not is_named):
            return True
        # Specimen numbers, even with gaps, give away classes that were entered in turn.
        known = target[~np.isnan(target)]
        in_turn = np.count_nonzero(np.diff(known)) < 2 * len(np.unique(known))
        is_serial = np.median(np.diff(numbers)) <= 10 or np.ptp(numbers) < low / 10
        if in_turn and len(numbers) >= 20 and is_serial:
            return is_dense or len(np.unique(np.diff(numbers))) > 1
    if classes and column == 0 and not is_named and _are_record_numbers(numbers):
        return True
    if not (is_dense and low in (0, 1) and (rising or (column == 0 and len(numbers) >= 20))):
        return False
    if classes or not is_named:
        return True
    # Time or x among a few inputs of a curve is an input, though it counts 1, 2, 3.
    return inputs > _FEW_INPUTS and not _moves_along(table, column, target)


def is_named_identifier(table: Table, column: int) -> bool:
    name = table.names[column]
    # The index that pandas and R write has no name. It starts again where tables were joined.
    is_index = column == 0 and table.has_header and not table.is_named(0)
    sure = _ID_NAME.fullmatch(name) or is_index or name.lower() in ("index", "idx")
    numbers = _whole_numbers(table, column) if sure or _ROW_NAME.fullmatch(name) else None
    if numbers is None:
        return False
    if _mostly_counts(numbers) or _is_dense(numbers) or np.all(np.diff(numbers) > 0):
        return True
    if not _ID_NAME.fullmatch(name):
        return bool(sure) and _distinct_share(numbers) == 1
    numbers_groups = name.lower() in ("id", "序号", "编号") and _is_dense(np.unique(numbers))
    return numbers_groups or _distinct_share(numbers) > 0.8


def is_plain_identifier(table: Table, column: int) -> bool:
    """Even as the last column, where an "index" that rises is a sorted measurement."""
    name = table.names[column]
    if _ID_NAME.fullmatch(name):
        return is_named_identifier(table, column)
    is_named = _ROW_NAME.fullmatch(name) or _NUMBER_NAME.fullmatch(name)
    numbers = _whole_numbers(table, column) if is_named else None
    return numbers is not None and (_is_dense(numbers) or _mostly_counts(numbers))


def _moves_along(table: Table, column: int, target: Floats) -> bool:
    """Whether the target follows a trend or a smooth curve, and was not merely sorted."""
    counter = table.columns[column].numbers
    known = np.isfinite(counter) & np.isfinite(target)
    y = target[known][np.argsort(counter[known])]
    steps = np.diff(y)
    if len(y) < 8 or not steps.any():
        return False
    is_sorted = min(np.mean(steps > 0), np.mean(steps < 0)) < 0.05
    if is_sorted and not _AGE_NAME.search(table.names[column]):  # a sample's steps are irregular
        return bool(np.mean(np.abs(np.diff(steps))) < 0.5 * np.mean(np.abs(steps)))
    place = np.linspace(-1, 1, len(y))
    trend = 1 - np.var(y - np.polyval(np.polyfit(place, y, 3), place)) / np.var(y)
    return bool(trend > 0.3 + 6 / len(y) or np.mean(steps**2) < 0.3 * np.var(y))


def _names_groups(table: Table, column: int) -> bool:
    """An ID that is text, that several rows share, or that is written 1.1, 1.2, 2.1."""
    name, cells = table.names[column], table.columns[column]
    if not _ID_NAME.fullmatch(name):
        return False
    # In Latin letters, ID over fractions is an inner diameter or a drain current.
    if name.isascii() and cells.count(NUMBER) and _whole_numbers(table, column) is None:
        return False
    return count_levels(cells) > _FEW_GROUPS


def _are_record_numbers(numbers: Floats) -> bool:
    """Long, nearly all different, and mostly in the order in which they were given out."""
    is_long = len(numbers) >= 30 and np.median(numbers) >= 100_000
    return bool(is_long and _distinct_share(numbers) > 0.9 and np.mean(np.diff(numbers) > 0) > 0.7)


def counts_rows(numbers: Floats) -> bool:
    is_long = len(numbers) >= (2 if numbers[0] == 0 else 5)
    return is_long and np.array_equal(numbers[1:], numbers[:-1] + 1)


def _mostly_counts(numbers: Floats) -> bool:
    return bool(np.count_nonzero(np.diff(numbers) == 1) > 0.8 * (len(numbers) - 1))


def _is_dense(numbers: Floats) -> bool:
    """A spreadsheet's row numbers survive sorting, and the deletion of some rows."""
    return bool(np.ptp(numbers) < 1.25 * len(numbers) and _distinct_share(numbers) == 1)


def _whole_numbers(table: Table, column: int) -> Floats | None:
    cells = table.columns[column]
    if np.any(np.floor(cells.numbers[:100]) < cells.numbers[:100]):  # most columns end here
        return None
    numbers = cells.numbers[cells.kinds == NUMBER]
    whole = len(numbers) >= 0.9 * len(cells) and np.array_equal(numbers, np.floor(numbers))
    return numbers if whole and np.isfinite(numbers).all() else None


def _distinct_share(numbers: Floats) -> float:
    return len(np.unique(numbers, equal_nan=False)) / len(numbers)
