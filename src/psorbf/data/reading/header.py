"""Where the data starts: telling titles, names and units from the first data row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from psorbf.arrays import Bools, Floats
from psorbf.data.cells import Cells
from psorbf.data.dataset import Schema
from psorbf.data.words import DATE, EMPTY, NUMBER, TEXT, folded

ROWS_JUDGED = 300
_BEYOND_LIMIT = re.compile(r"[<>≤≥＜＞]=? ?([\d.,]+|LO[DQ]|DL)|N\.?D\.?|BDL|未检出")


@dataclass(frozen=True)
class Heading:
    start: int  # the first data row
    rows: Sequence[int] = ()  # the header rows, that of the names first


@dataclass(frozen=True)
class _Top:
    """The first rows of a table. The masks are (rows, columns)."""

    columns: Sequence[Cells]
    filled: Bools
    valued: Bools  # holds a number or a date
    rare: Bools  # holds text that its column hardly repeats, and that is no reading like <0.1
    numeric: Bools  # per column


def find_heading(
    columns: Sequence[Cells], after_gap: Bools, header: bool | None, schema: Schema | None
) -> Heading:
    """`columns` has no empty rows; `after_gap` marks the rows that came after one."""
    top = _look_at(columns, schema)
    if header is False:
        return Heading(_first_wide_row(top))
    named = _row_of_known_names(top, schema)
    start = _end_of_labels(top)
    if named is not None:
        start = max(start, named + 1)
        return Heading(start, range(named, start))
    rows = _header_rows(top, start, after_gap)
    if rows:
        return Heading(start, rows)
    start = max(start, _first_wide_row(top))
    if start < len(top.filled) and (header or _is_header_of_numbers(top, start)):
        return Heading(start + 1, [start])
    return Heading(start)


def _look_at(columns: Sequence[Cells], schema: Schema | None) -> _Top:
    top = [cells.take(slice(ROWS_JUDGED)) for cells in columns]
    kinds = np.column_stack([cells.kinds for cells in top])
    valued = (kinds == NUMBER) | (kinds == DATE)
    lower = slice(len(kinds) // 2, None)
    values, texts = valued[lower].sum(axis=0), (kinds[lower] == TEXT).sum(axis=0)
    numeric = (values > 0) & (values >= texts)
    known: set[object] = set()
    if schema:
        known.update(map(str, schema.classes), *(each.categories for each in schema.features))
    rare = kinds == TEXT
    for column, cells in enumerate(columns):
        # Pasted-together files repeat their header, but far less often than a category recurs.
        limit = max(2, len(cells) // 50) if numeric[column] else 1
        if cells.count(TEXT) > limit:
            rare[:, column] &= np.bincount(cells.codes)[top[column].codes] <= limit
    for row, column in np.argwhere(rare).tolist():
        word = columns[column].text(row)
        rare[row, column] = word not in known and not _BEYOND_LIMIT.fullmatch(word)
    return _Top(top, kinds != EMPTY, valued, rare, numeric)


def _first_wide_row(top: _Top) -> int:
    """Titles hold a cell or two of text."""
    fill = top.filled.sum(axis=1)
    return int(((2 * fill > np.median(fill)) | top.valued[:, top.numeric].any(axis=1)).argmax())


def _row_of_known_names(top: _Top, schema: Schema | None) -> int | None:
    if schema is None or not schema.has_header:
        return None
    names = {folded(name) for name in schema.feature_names}
    for row in range(min(len(top.filled), 30)):
        if names <= {folded(cells.spelling(row)) for cells in top.columns}:
            return row
    return None


def _end_of_labels(top: _Top) -> int:
    """One past the last row of labels that comes before the first complete data row."""
    # Only columns of numbers, or failing those of recurring categories, can show up a label.
    judges = top.numeric if top.numeric.any() else top.rare.sum(axis=0) * 2 < top.filled.sum(axis=0)
    if not judges.any():
        row = _first_wide_row(top)
        return row + bool(top.rare[row].all(where=top.filled[row]))
    labels = top.rare[:, judges].sum(axis=1)
    values = (top.valued if top.numeric.any() else top.filled & ~top.rare)[:, judges].sum(axis=1)
    fill = top.filled.sum(axis=1)
    is_label = labels > values
    for row in np.flatnonzero(~is_label & (labels >= 3)).tolist():  # words, then numbers as names
        words = {cells.text(row) for cells in compress(top.columns, top.rare[row] & judges)}
        is_label[row] = sum(word[0].isalpha() for word in words) >= 3
    is_data = (values > 0) & ~is_label
    if not is_data.any():
        return len(fill)
    complete = is_data & (fill >= np.median(fill[is_data]))
    clean = complete & (labels == 0)
    above = np.flatnonzero(is_label[: (clean if clean.any() else complete).argmax()])
    return int(above[-1]) + 1 if len(above) else 0


def _header_rows(top: _Top, start: int, after_gap: Bools) -> list[int]:
    """Of the unbroken block of labels above the data, the row with most names comes first."""
    width = len(top.columns)
    block: list[int] = []
    for row in reversed(range(start)):
        # The corner above a column of row names is often empty.
        if 2 * (top.filled[row].sum() + (not top.filled[row, 0])) > width:
            block.insert(0, row)
        if block and after_gap[row]:
            break
    if not block:
        return []
    if width == 1:
        return block[-1:]

    def merit(row: int) -> tuple[int, bool, bool]:
        texts = [cells.text(row) for cells in top.columns]
        return len(set(texts) - {""}), not texts[0].endswith((":", "：")), not top.valued[row].any()

    best = max(block, key=merit)
    return [best, *(row for row in range(block[0], start) if row != best)]


def _is_header_of_numbers(top: _Top, row: int) -> bool:
    """Wavelengths, years or 0, 1, 2: they run in order, and something else sets them apart."""
    numbers = np.column_stack([cells.numbers for cells in top.columns])
    numbers[np.isinf(numbers)] = np.nan
    used = top.numeric & np.isfinite(numbers[row]) & np.isfinite(numbers[row + 1 :]).any(axis=0)
    names, body = numbers[row, used], numbers[row + 1 :, used]
    if _are_pandas_names(names, body):
        return True
    if len(names) < 2 or len(body) < 2:
        return False
    steps = np.diff(names)
    even = bool(np.allclose(steps, steps[0], rtol=0.05))
    counts = bool(names[0] in (0, 1) and np.all(steps == 1))
    low, high = np.nanmin(body, axis=0), np.nanmax(body, axis=0)
    far = (names < 2 * low - high) | (names > 2 * high - low)
    is_far = len(body) >= 5 and bool(far.mean() > 0.6)
    above_index = not top.filled[row, 0] and bool(top.filled[row + 1 :, 0].all())
    above_numbers = bool(top.rare[row, top.numeric].any()) or (counts and above_index)
    recurring = ~top.numeric & (top.rare[row + 1 :].mean(axis=0) < 0.1)
    above_classes = bool(top.rare[row, recurring].any())
    if not _in_order(names):  # such as the numbers of genes
        return is_far and len(names) >= 5 and (above_numbers or above_classes)
    if len(names) == 2:  # any two numbers are in order
        return (above_numbers and counts) or (is_far and (above_numbers or above_classes))
    if is_far or np.mean(_in_order(body)) > 0.5:
        return is_far or (even and above_numbers)
    among_fractions = counts and bool(np.mean(body[:, 1:-1] % 1 > 0) > 0.8)
    return above_numbers or among_fractions or (even and (above_classes or len(names) >= 8))


def _are_pandas_names(names: Floats, body: Floats) -> bool:
    """0, 1, 2, 3, or 0, 1, 2, 0 where the target was joined on, unless the rows are much alike."""
    are_unlike = len(body) >= 10 or np.any(body % 1 > 0)
    if len(names) < 4 or not are_unlike or names[-1] not in (0, len(names) - 1):
        return False
    counts = np.array_equal(names[:-1], np.arange(len(names) - 1))
    return counts and not np.all(body[:, :-1] == names[:-1], axis=1).any()


def _in_order(numbers: Floats) -> Bools:
    steps = np.diff(numbers, axis=-1)
    return np.all(steps > 0, axis=-1) | np.all(steps < 0, axis=-1)
