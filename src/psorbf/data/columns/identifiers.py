"""Columns that name the rows instead of describing them."""

import re

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.columns.coding import levels_in
from psorbf.data.table import Table
from psorbf.data.words import NUMBER

_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uid|uuid)|id[ _.-].*|unnamed: ?\d+|sample code number)"
    r"|.*[a-z\u4e00-\u9fff]I[Dd]|.*(序号|编号|学号|工号|行号|样本号|样品号|编码)"
)
# These may also name a measurement (NO, a refractive index), so the values must agree.
_COUNTER_NAME = re.compile(
    r"(.*[ _.-])?(no|nr|num|number|index|idx)\.?|#|row|serial|sample|obs|observation|run|case"
    r"|record|subject|patient|instant|trial|sn|样本|样品|试样|试件|组别|索引|.*号",
    re.IGNORECASE,
)
_YEARS = (1800, 2200)
_FEW_INPUTS = 3
_FEW_GROUPS = 12


def is_identifier(table: Table, column: int, *, inputs: int, classes: bool) -> bool:
    """Whether a column is an ID, in a table with this many possible inputs."""
    if is_named_identifier(table, column) or _names_groups(table, column):
        return True
    numbers = _whole_numbers(table, column)
    if numbers is None or len(numbers) < 5:
        return False
    rising = bool(np.all(np.diff(numbers) > 0))
    low, high = numbers.min(), numbers.max()
    if column == 0 and table.has_header and not table.is_named(0):
        # The index that pandas and R write. It starts again where tables were joined.
        return _distinct_share(numbers) == 1 or _mostly_counts(numbers)
    if table.names[column].lower() in ("index", "idx"):
        return _distinct_share(numbers) == 1 or _mostly_counts(numbers)
    # A spreadsheet's row numbers survive sorting, and the deletion of some rows.
    dense = high - low < 1.25 * len(numbers) and _distinct_share(numbers) == 1
    if classes and column == 0:
        if rising and dense and (low >= 100 or not table.is_named(0)):
            return not _YEARS[0] <= low <= _YEARS[1]
        if not table.is_named(0) and _are_record_numbers(numbers):
            return True
    counts = dense and low in (0, 1) and (rising or (column == 0 and len(numbers) >= 20))
    # Time or x among a few inputs of a curve is an input, though it counts 1, 2, 3.
    return counts and (classes or inputs > _FEW_INPUTS or not table.is_named(column))


def is_named_identifier(table: Table, column: int) -> bool:
    name = table.names[column]
    sure = _ID_NAME.fullmatch(name)
    numbers = _whole_numbers(table, column) if sure or _COUNTER_NAME.fullmatch(name) else None
    if numbers is None:
        return False
    if sure:
        return name.lower() in ("id", "序号", "编号") or _distinct_share(numbers) > 0.8
    dense = np.ptp(numbers) < 1.25 * len(numbers) and _distinct_share(numbers) == 1
    return bool(dense or np.all(np.diff(numbers) > 0) or _mostly_counts(numbers))


def _names_groups(table: Table, column: int) -> bool:
    """An ID that is text, that several rows share, or that is written 1.1, 1.2, 2.1."""
    name, cells = table.names[column], table.columns[column]
    if not _ID_NAME.fullmatch(name):
        return False
    # In Latin letters, ID over fractions is an inner diameter or a drain current.
    if name.isascii() and cells.count(NUMBER) and _whole_numbers(table, column) is None:
        return False
    return len(levels_in(cells, None)[0]) > _FEW_GROUPS


def _are_record_numbers(numbers: Floats) -> bool:
    """Long, nearly all different, and mostly in the order in which they were given out."""
    is_long = len(numbers) >= 30 and np.median(numbers) >= 100_000
    return bool(is_long and _distinct_share(numbers) > 0.9 and np.mean(np.diff(numbers) > 0) > 0.7)


def _mostly_counts(numbers: Floats) -> bool:
    return bool(np.mean(np.diff(numbers) == 1) > 0.8)


def _whole_numbers(table: Table, column: int) -> Floats | None:
    cells = table.columns[column]
    if np.any(np.floor(cells.numbers[:100]) < cells.numbers[:100]):  # most columns end here
        return None
    numbers = cells.numbers[cells.kinds == NUMBER]
    whole = len(numbers) >= 0.9 * len(cells) and np.array_equal(numbers, np.floor(numbers))
    return numbers if whole and np.isfinite(numbers).all() else None


def _distinct_share(numbers: Floats) -> float:
    return (1 + np.count_nonzero(np.diff(np.sort(numbers)))) / len(numbers)
