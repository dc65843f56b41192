"""Numbers that stand for a missing value, such as -999.

A code must look like one and stand apart from its column. Neither is enough alone: 999 may be a
pressure, and a flood stands apart, and taking either for a gap would flatter the scores.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import tidy

# Rows of nines, and the ends of the integer types.
_CONVENTIONAL = re.compile(
    r"-99|-?(99+\.?9+|999+[78]|999\.25|8888+|7777+|6999|3276[678]|65535|214748364[78])"
)
_SHORT = re.compile(r"-1|-9(?:\.9+)?|99|-\d0{2,}|-(\d)\1+|(\d)\2{2,}")  # codes only if they recur
_HUGE = 1e15
_COLDEST = -274  # above this, a low that recurs may be a freezer, or a floor in decibels
_MOST_CODES = 6  # at one end of a column
_DENSE = 10  # different values, among which a gap means something


def without_codes(
    table: Table, columns: Iterable[int], setting: Sequence[float] | Literal["auto"]
) -> Table:
    """The table with gaps for the codes in these columns, which it records and notes."""
    if setting == "auto":
        codes = find_codes({column: table.columns[column].numbers for column in columns})
    else:
        codes = dict.fromkeys(columns, tuple(setting))
    return with_gaps(table, codes)


def with_gaps(table: Table, codes: dict[int, tuple[float, ...]]) -> Table:
    columns, names, found, total = list(table.columns), [], set(), 0
    for column in filter(codes.get, codes):
        single = np.clip(codes[column], -3.4e38, 3.4e38).astype(
            np.float32
        )  # as a file may hold them
        is_code = np.isin(columns[column].numbers, [*codes[column], *single])
        if is_code.any():
            names.append(table.names[column])
            found.update(np.unique(columns[column].numbers[is_code]).tolist())
            total += int(is_code.sum())
            columns[column] = columns[column].emptied(is_code)
    table = replace(table, columns=columns, codes=table.codes | codes)
    if not total:
        return table
    return table.with_note(
        f"{', '.join(f'{code:.10g}' for code in sorted(found))} means missing: "
        f"{counted(total, 'value')} in {listed(names)} (`missing` overrules this)."
    )


def find_codes(
    columns: dict[int, Floats], *, only_sure: bool = False
) -> dict[int, tuple[float, ...]]:
    """By column. A code of one column holds for each other column that it stands apart from."""
    found: set[float] = set()
    for numbers in columns.values():
        for sign, extreme in ((1, np.fmin), (-1, np.fmax)):
            end = float(extreme.reduce(numbers))
            may_be = (end < 0 or (end % 1 == 0 and end >= 99)) and not only_sure
            if _is_sure(end) or (may_be and (end % 100 == 0 or np.sum(numbers == end) > 1)):
                found.update(_codes_at_end(sign * numbers, sign, only_sure))
    if not found:
        return {}
    codes = {}
    for column, numbers in columns.items():
        values = np.unique(numbers[np.isfinite(numbers)])
        # Loggers number their faults: -988, -989, -991.
        is_kin = np.isclose(values[:, None], list(found), rtol=0.02).any(axis=1)
        is_kin &= (values % 1 == 0) & (values < 0) | np.isin(values, list(found))
        rest = values[~is_kin]
        codes[column] = tuple(
            code for code in sorted({*found, *values[is_kin].tolist()}) if _is_foreign(code, rest)
        )
    return codes


def _codes_at_end(numbers: Floats, sign: int, only_sure: bool) -> list[float]:
    """The codes among the lowest of `numbers`, which are the column's times `sign`."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) > _DENSE and _is_sure(sign * float(values[-1])):
        values = values[:-1]  # a code at the other end would hide these
    codes: list[float] = []
    for size in range(1, min(_MOST_CODES + 1, len(values))):
        value, rest = sign * float(values[size - 1]), values[size:]
        gap, span = float(rest[0] - values[size - 1]), float(rest[-1] - rest[0])
        recurs = counts[size - 1] > 1 and not only_sure
        recurs = recurs and (len(rest) >= _DENSE or (len(rest) >= 4 and gap > 10 * span))
        is_vast = 0 < (1e4 if recurs else 1e9) * float(np.abs(rest).max()) < abs(value)
        if abs(value) >= _HUGE or (recurs and is_vast):
            is_apart = is_vast
        elif _is_sure(value) or (recurs and _SHORT.fullmatch(_spelt(value))):
            is_price = (
                value > 0 and np.mean([_spelt(-float(v))[-1] == "9" for v in rest[:20]]) > 0.5
            )
            is_apart = (value < 0 or (span > 0 and not is_price)) and _is_foreign(
                value, np.sort(sign * rest)
            )
        elif value < 0 and not only_sure:
            in_family = size > 1 and abs(values[size - 1] / values[size - 2] - 1) < 0.02
            if counts[size - 1] < 3 and value % 100 and not (in_family and counts[size - 2] >= 3):
                break
            is_apart = len(rest) >= _DENSE and gap > (3 if value < _COLDEST else 10) * span
        else:
            break
        if is_apart:
            codes = (sign * values[:size]).tolist()
    return codes


def _is_foreign(code: float, rest: Floats) -> bool:
    """Whether a number that is known as a code lies where a column with these values does not."""
    if not len(rest):
        return True
    is_far = max(rest[0] - code, code - rest[-1]) > rest[-1] - rest[0]
    is_below = code < 0 <= rest[0]
    if abs(code) >= 99:
        return bool(is_far or is_below)
    if len(rest) < _DENSE or not is_below:  # -1 may be a level of a factor, or a cold day
        return bool(is_far and len(rest) >= _DENSE)
    steps = (rest[0] - code) / np.median(np.diff(rest[:_DENSE]))
    return bool(steps > (3 if np.any(rest % 1) else 10) and (is_far or rest[-1] > 1))


def _is_sure(value: float) -> bool:
    return abs(value) >= _HUGE or bool(_CONVENTIONAL.fullmatch(_spelt(value)))


def _spelt(value: float) -> str:
    return str(tidy(value)) if value.is_integer() else f"{value:.7g}"
