"""Rows that are no samples: totals and other statistics, and remarks below the table.

A total is a row that adds up. Its label, in whatever language, only lowers the bar.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.table import Table
from psorbf.data.words import EMPTY, NUMBER, TEXT, folded

_SUM = r".*(totals?|[合总小]计|汇总)|sum|总和|求和"
_SUM_OR_MEAN = re.compile(rf"({_SUM}|mean|average|avg|平均值?|均值):?")
_STATISTIC = re.compile(
    rf"{_SUM_OR_MEAN.pattern}|(median|std(ev|\.?dev)?|sd|var(iance)?|(min|max)(imum)?|count"
    r"|中位数|标准偏?差|方差|最[大小高低]值?)[:.]?"
)
_OTHER_STATISTICS: list[Callable[..., Any]] = [
    *(np.min, np.max, np.median, len, np.std, np.var),
    *(partial(np.std, ddof=1), partial(np.var, ddof=1)),
]
_FOOTER_ROWS = 20
_UNNAMED_ROWS = 4  # of those, the last ones are added up whatever their labels
_COLUMNS_JUDGED = 8
_FIRST_BLOCK = 2000  # rows in which to look for a subtotal
_BEYOND_CHANCE = 4  # digits that agree, over all the columns


def not_samples(table: Table) -> Bools:
    numeric = [c.numbers for c in table.columns if 2 * c.count(NUMBER) >= len(c)]
    columns = numeric[:: -len(numeric) // _COLUMNS_JUDGED or 1]  # from the last, the usual target
    skipped = np.zeros(table.row_count, bool)
    # Subtotals follow their rows, or lead them as in a pivot table. A total may come before all.
    for start, step in product((0, 1), (1, -1)):
        if found := _subtotals(table, [numbers[::step] for numbers in columns], start, step):
            skipped[::step][found] = True
            break
    for row in _footer(table):
        above = np.flatnonzero(~skipped[:row]) if skipped[:row].any() else slice(row)
        is_remark, is_apart, label = _look(table, row)
        follows = bool(skipped[row - 1])
        is_late = row >= table.row_count - _UNNAMED_ROWS
        if label and (is_remark or (follows and is_apart)):
            skipped[row] = True
        elif is_late or follows or is_apart or _STATISTIC.fullmatch(label):
            needed = 1 if is_apart else _BEYOND_CHANCE
            skipped[row] |= _adds_up(columns, row, above, label, needed, any_statistic=follows)
    if table.row_count > 5 and not skipped[0]:  # yearbooks put the whole country first
        below = np.flatnonzero(~skipped)[1:] if skipped.any() else slice(1, None)
        skipped[0] = _adds_up(columns, 0, below, "", _BEYOND_CHANCE)
    return skipped


def _footer(table: Table) -> range:
    """The last few rows, and those above them as far as they have labels of their own."""
    row = table.row_count - _UNNAMED_ROWS
    while row > max(table.row_count - _FOOTER_ROWS, 1) and _look(table, row)[2]:
        row -= 1
    return range(max(row, 1), table.row_count)


def _look(table: Table, row: int) -> tuple[bool, bool, str]:
    """Whether a row is a short remark, whether it is set apart from the data, and its label."""
    used = [cells for cells in table.columns if cells.kinds[row] != EMPTY]
    lead = used[0]
    is_label = lead.kinds[row] == TEXT and np.count_nonzero(lead.codes == lead.codes[row]) == 1
    label = folded(lead.text(row)) if is_label else ""
    is_apart = table.file_rows[row] - table.file_rows[row - 1] > 1
    is_apart = is_apart or (is_label and 2 * lead.count(TEXT) <= len(lead))
    is_named = bool(_STATISTIC.fullmatch(label))
    has_numbers = any(cells.kinds[row] == NUMBER for cells in used)
    is_blank = is_named and not has_numbers and any(cells.count(NUMBER) for cells in table.columns)
    is_remark = is_blank or (is_apart and 2 * len(used) <= len(table.columns))
    return is_remark, is_apart, label


def _subtotals(table: Table, columns: list[Floats], start: int, step: int) -> list[int]:
    """Rows that each sum or average those since the one before, and the statistics next to them.

    `step` is -1 if the columns run from the bottom up.
    """

    def label(row: int, pattern: re.Pattern[str]) -> str:
        at = range(table.row_count)[::step][row]
        words = [folded(c.text(at)) for c in table.columns[:3] if c.kinds[at] == TEXT]
        return next(filter(pattern.fullmatch, words), "")

    found: list[int] = []
    sure: list[int] = []
    size = _FIRST_BLOCK
    while columns and start + 1 < table.row_count:
        for row in _likely_totals(columns, start, size):
            # The more rows are tried, the more digits must agree.
            needed = _BEYOND_CHANCE + np.log10(row - start) if len(columns) > 1 else np.inf
            block, name = slice(start, row), label(row, _SUM_OR_MEAN)
            if _adds_up(columns, row, block, name, needed):
                break
        else:
            break
        start, size = row + 1, max(200, 20 * (row - start))
        while start < table.row_count and (other := label(start, _STATISTIC)):
            if not _adds_up(columns, start, block, other, needed):
                break
            start += 1
        found += range(row, start)
        if name or (row > block.start + 4 and _is_exact(columns, row, block)):
            sure += range(row, start)
    # Blocks that leave rows over are likelier chance: 0 + 1 + 2 = 3 holds along any line.
    return found if len(found) > 1 and start >= table.row_count - 1 else sure


def _likely_totals(columns: list[Floats], start: int, size: int) -> list[int]:
    """The first rows that are near the sum or the mean of those since `start`."""
    block = np.array([numbers[start : start + size] for numbers in columns])
    block[np.isinf(block)] = np.nan
    sums = np.nancumsum(block, axis=1)[:, :-1]
    means = sums / np.maximum(np.cumsum(~np.isnan(block), axis=1)[:, :-1], 1)
    cells = block[:, 1:]
    near = np.isclose(cells, sums, 0.02, 0.005) | np.isclose(cells, means, 0.02, 0.005)
    likely = 2 * near.sum(axis=0) > np.count_nonzero(~np.isnan(cells), axis=0)
    return [start + 1 + int(at) for at in np.flatnonzero(likely)[:_FOOTER_ROWS]]


def _is_exact(columns: list[Floats], row: int, block: slice) -> bool:
    """Whether every column adds up, with twice the digits that chance allows."""
    each = (_adds_up([numbers], row, block, "", 0) for numbers in columns)
    return all(each) and _adds_up(columns, row, block, "", 2 * _BEYOND_CHANCE)


def _adds_up(
    columns: list[Floats],
    row: int,
    others: Ints | slice,
    label: str,
    digits_needed: float,
    *,
    any_statistic: bool = False,
) -> bool:
    is_named, is_total = bool(_STATISTIC.fullmatch(label)), re.fullmatch(f"({_SUM}):?", label)
    tried: list[Callable[..., Any]] = [np.mean, *_OTHER_STATISTICS * (is_named or any_statistic)]
    pairs = [(float(numbers[row]), numbers) for numbers in columns if np.isfinite(numbers[row])]
    digits, sums, large, misses = 0.0, 0, 0, 0
    for value, numbers in pairs:
        values = numbers[others]
        if not np.isfinite(total := values.sum()):
            total = (values := values[np.isfinite(values)]).sum()
        if len(values) < (1 if is_total and len(pairs) > 1 else 2):
            return False
        slack = _last_digit(value) * 0.501  # a half may have been rounded either way
        rounding = _last_digit(*values[:20]) % 1 * np.sqrt(len(values)) / 2  # of the terms
        is_sum = abs(value - total) <= slack + rounding
        statistics = [f(values) for f in tried] if len(values) > 1 else []
        large += bool(len(values) > 1 and value > max(1.5 * values.max(), total / 2) > 0)
        if is_sum or np.any(np.abs(np.subtract(statistics, value)) <= slack):
            sums += bool(is_sum)
            spread = max(values.std(), abs(value - values.mean()))
            # A design's centre point is the mean of its other points, and midway between them.
            is_centre = len(values) > 2 and abs(value - values.min() - np.ptp(values) / 2) <= slack
            digits += 0 if is_centre else np.log10(max(spread / (slack + is_sum * rounding), 1))
        elif (misses := misses + 1) >= len(pairs) / 2 and not is_named:
            return False
    if is_total and 2 * large > len(pairs):
        return True  # a total that was not brought up to date
    agrees = bool(pairs) and (not misses or 2 * sums > len(pairs))  # a mean allows no misses
    return agrees and (is_named or digits >= digits_needed)


def _last_digit(*values: float) -> float:
    """The worth of the last digit that is written: 0.01 for 3.14."""
    written = (n for n in range(10) if all(round(float(value), n) == value for value in values))
    return max(10.0 ** -next(written, 12), 1e-9 * max(map(abs, values)))
