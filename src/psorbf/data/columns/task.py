"""Whether a column of numbers holds class codes or a measurement."""

import re

import numpy as np

from psorbf.arrays import Floats

_CLASS_NAME = re.compile(r"\b(class|category|species|type)\b|类别|分类|种类|类型", re.IGNORECASE)
_FEW_CLASSES = 10
_MANY_CLASSES = 30


def are_class_codes(numbers: Floats, name: str) -> bool:
    """`numbers` has no gaps."""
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
