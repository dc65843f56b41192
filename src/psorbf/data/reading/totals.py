"""Rows that are no samples: totals and other statistics, and remarks below the table.

A total is a row that adds up. Its label, in whatever language, only lowers the bar.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from psorbf.arrays import Bools, Floats
from psorbf.data.table import Table
from psorbf.data.words import EMPTY, NUMBER, TEXT, folded

_SUM = r"(grand|sub-?)?totals?|sum|[合总小]计|总和|求和"
_STATISTIC = re.compile(
    rf"({_SUM}|mean|average|avg|median|std(ev|\.?dev)?|sd|var(iance)?|(min|max)(imum)?|count"
    r"|平均值?|均值|中位数|标准偏?差|方差|最[大小]值?)[:.]?"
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
    columns = numeric[:: -(-len(numeric) // _COLUMNS_JUDGED) or 1]
    skipped = np.zeros(table.row_count, bool)
    skipped[_subtotals(table, columns, 0) or _subtotals(table, columns, 1)] = True
    for row in _footer(table):
        above = ~skipped & (np.arange(table.row_count) < row)
        is_remark, is_apart, label = _look(table, row)
        if row < table.row_count - _UNNAMED_ROWS and not (is_apart or _STATISTIC.fullmatch(label)):
            continue
        follows = skipped[row - 1] and is_apart
        needed = 1 if is_apart else _BEYOND_CHANCE
        if (label and (is_remark or follows)) or _adds_up(columns, row, above, label, needed):
            skipped[row] = True
    if table.row_count > 5:  # yearbooks put the whole country first
        skipped[0] = True
        skipped[0] = _adds_up(columns, 0, ~skipped, "", _BEYOND_CHANCE)
    return skipped


def _footer(table: Table) -> range:
    """The last rows that have labels of their own, and the one above them."""
    row = table.row_count - 1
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


def _subtotals(table: Table, columns: list[Floats], start: int) -> list[int]:
    """Rows that each sum or average those since the one before."""
    found: list[int] = []
    size = _FIRST_BLOCK
    while columns and start + 3 < table.row_count:
        block = np.array([numbers[start : start + size] for numbers in columns])
        block[np.isinf(block)] = np.nan
        sums = np.nancumsum(block, axis=1)[:, :-1]
        means = sums / np.maximum(np.cumsum(~np.isnan(block), axis=1)[:, :-1], 1)
        cells = block[:, 1:]
        near = np.isclose(cells, sums, 0.02, 0.005) | np.isclose(cells, means, 0.02, 0.005)
        likely = 2 * near.sum(axis=0) > np.count_nonzero(~np.isnan(cells), axis=0)
        for row in (np.flatnonzero(likely[1:])[:_FOOTER_ROWS] + start + 2).tolist():
            words = [folded(c.text(row)) for c in table.columns[:3] if c.kinds[row] == TEXT]
            label = next(filter(_STATISTIC.fullmatch, words), "")
            # The more rows are tried, the more digits must agree.
            needed = _BEYOND_CHANCE + np.log10(row - start) if len(columns) > 1 else np.inf
            if _adds_up(columns, row, slice(start, row), label, needed):
                found.append(row)
                start, size = row + 1, max(200, 20 * (row - start))
                break
        else:
            break
    return [] if found in ([2], [3], [4]) else found  # 0 + 1 + 2 = 3 holds along any line


def _adds_up(
    columns: list[Floats], row: int, others: Bools | slice, label: str, digits_needed: float
) -> bool:
    is_named = bool(_STATISTIC.fullmatch(label))
    pairs = [(float(numbers[row]), numbers) for numbers in columns if np.isfinite(numbers[row])]
    digits, sums, large, misses = 0.0, 0, 0, 0
    for value, numbers in pairs:
        values = numbers[others]
        values = values[np.isfinite(values)]
        if len(values) < 2:
            return False
        total = values.sum()
        slack = _last_digit(value) / 2
        rounding = _last_digit(*values[:20]) % 1 * np.sqrt(len(values)) / 2  # of the terms
        is_sum = abs(value - total) <= slack + rounding
        statistics = [total / len(values), *(f(values) for f in _OTHER_STATISTICS if is_named)]
        large += value > 1.5 * values.max() > 0
        if is_sum or np.any(np.abs(np.subtract(statistics, value)) <= slack):
            sums += is_sum
            spread = max(values.std(), abs(value - values.mean()))
            digits += np.log10(max(spread / (slack + is_sum * rounding), 1))
        elif (misses := misses + 1) >= len(pairs) / 2 and not is_named:
            return False
    if re.fullmatch(_SUM, label.rstrip(":")) and 2 * large > len(pairs):
        return True  # a total that was not brought up to date
    # A design's centre point is the mean of all but the target, so a mean allows no misses.
    agrees = bool(pairs) and (not misses or 2 * sums > len(pairs))
    return agrees and (is_named or digits >= digits_needed)


def _last_digit(*values: float) -> float:
    """The worth of the last digit that is written: 0.01 for 3.14."""
    written = (n for n in range(10) if all(round(float(value), n) == value for value in values))
    return max(10.0 ** -next(written, 12), 1e-9 * max(map(abs, values)))
