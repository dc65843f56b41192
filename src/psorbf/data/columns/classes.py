"""Classes written as numbers: codes in one column, or one-hot columns as MATLAB wants them."""

import re
from collections.abc import Sequence

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.columns.coding import NO_VALUE, numbers_in
from psorbf.data.dataset import Label
from psorbf.data.table import Table
from psorbf.errors import UserError

_FEWEST_ROWS = 10  # in fewer, columns of 0s and 1s add up to 1 by chance
_CLASS_NAME = re.compile(r"\b(class|category|species|type)\b|类别|分类|种类|类型", re.IGNORECASE)
_FEW_CLASSES = 10
_MANY_CLASSES = 30


def are_class_codes(numbers: Floats, name: str) -> bool:
    """`numbers` has no gaps."""
    if np.any(numbers[:100] % 1) and len(np.unique(numbers[:100])) > 2:  # spares a long sort
        return False
    values, counts = np.unique(numbers, return_counts=True)
    distinct, rows_each = len(values), len(numbers) / len(values)
    if distinct <= 2:
        return rows_each > 1
    if np.any(values != np.floor(values)) or rows_each < 2:
        return False
    if _CLASS_NAME.search(name.replace("_", " ")):
        return True
    numbered = 0 <= values[0] <= 2 and np.ptp(values) < 1.3 * distinct
    if distinct <= _FEW_CLASSES:
        return bool(numbered or rows_each >= 4)
    if not numbered or rows_each < 5:
        return False
    if distinct > _MANY_CLASSES:
        return bool(counts.max() <= 1.25 * counts.min())
    # The histogram of a measurement climbs to one peak and thins out, so its steps add up to
    # twice its height. That of class codes is level, or goes up and down in no order.
    level = counts.min() >= 0.4 * rows_each
    steps = np.abs(np.diff(counts, prepend=0, append=0)).sum()
    return bool(level or (steps > 4 * counts.max() and counts.min() >= 3))


def one_hot_ending(table: Table, columns: Sequence[int]) -> list[int]:
    """The last few of `columns`, if each row has a 1 in just one of them, and 0 or -1 in the
    others; else nothing."""
    total = np.zeros(table.row_count)
    for count, column in enumerate(reversed(columns), 1):
        numbers = table.columns[column].numbers
        known = numbers[~np.isnan(numbers)]
        if len(known) < _FEWEST_ROWS or 1 not in known or np.any((known != 0) & (abs(known) != 1)):
            break
        total += np.maximum(numbers, 0)
        sums = total[~np.isnan(total)]
        if count > 1 and len(sums) == len(known) and np.all(sums == 1):
            return list(columns[-count:])
    return []


def one_hot_classes(table: Table, columns: Sequence[int]) -> dict[int, Label]:
    """The label of each column, in the labels' order: its name, or else 1, 2, 3 as in vec2ind."""
    if not all(map(table.is_named, columns)):
        return {column: number for number, column in enumerate(columns, 1)}
    return {column: table.names[column] for column in sorted(columns, key=table.names.__getitem__)}


def one_hot_index(table: Table, columns: Sequence[int]) -> Ints:
    """Which of the columns has each row's 1; NO_VALUE for a row with a gap."""
    marks = np.column_stack([numbers_in(table, column) for column in columns])
    marks[marks == -1] = 0
    has_gap = np.any(np.isnan(marks), axis=1)
    is_bad = ~has_gap & ((np.count_nonzero(marks, axis=1) != 1) | (marks.sum(axis=1) != 1))
    if is_bad.any():
        raise UserError(
            f"{table.where(row=int(is_bad.argmax()))}: the columns of the classes should hold "
            "one 1, and otherwise 0."
        )
    return np.where(has_gap, NO_VALUE, marks.argmax(axis=1))
