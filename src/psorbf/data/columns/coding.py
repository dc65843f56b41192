"""Columns of cells to the arrays of a dataset."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.cells import Cells
from psorbf.data.columns.notation import days_in, notation_of, values_in
from psorbf.data.dataset import UNSEEN_CATEGORY, Column, Feature, Label, Reason
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import (
    DATE,
    EMPTY,
    GAPS_IN_CATEGORIES,
    GAPS_IN_LABELS,
    MARKER,
    NUMBER,
    TEXT,
    folded,
    is_bare_number,
    meaning,
    tidy,
)
from psorbf.errors import UserError

NO_VALUE = -1
UNSEEN = "categories not seen in training"
_FEW = 12
_WORDS_JUDGED = 2000
_TRUTH = {"false": 0.0, "true": 1.0}
_MORE_THAN_ITS_VALUE = re.compile(r"\d+\.\d*[1-9]0+|0\d+|\d{16,}|\+\d{5,}|\d+E\d+")
_WITH_FRACTION = re.compile(r"\W{0,2}\d+\.\d+(?![.\d]).{0,12}")
_WITH_UNIT = re.compile(
    r"[-+]?[\d,]+(?:\.\d*)? ?([^\d\s.,+#号-]\D{0,7}[23]?)"
)  # 3# and 3号 are names


def holds_text(cells: Cells) -> bool:
    """Whether a column is categories, rather than numbers with some cells to correct."""
    texts = cells.count(TEXT)
    if cells.count(DATE) > cells.count(NUMBER):
        return True  # labels that look like dates: real ones have a notation
    if not texts:
        return False
    if texts > _WORDS_JUDGED and not cells.count(NUMBER):
        cells = cells.take(np.flatnonzero(cells.kinds == TEXT)[:_WORDS_JUDGED])
    words = cells.distinct_words(TEXT).values()
    is_value = (cells.kinds == NUMBER) | (cells.kinds == DATE)
    values = int(is_value.sum())
    numbers = np.unique(cells.numbers[is_value & ~np.isinf(cells.numbers)])
    has_fractions = bool(np.any(numbers % 1 > 0))
    if _are_quantities(words, has_fractions):
        return False
    if not has_fractions and len(numbers) <= _FEW:
        # 2, 3, 4, "5 or more": the text is no slip if it is common.
        return texts >= min(max(3, len(cells) / 50), values)
    if not has_fractions and sum(word[0].isalpha() for word in words) > max(
        _FEW, len(numbers) / 10
    ):
        return True  # serial numbers, some of them with letters
    return texts > values and len(words) >= len(numbers)


def _are_quantities(words: Collection[str], among_fractions: bool) -> bool:
    """Numbers with something typed around them: 12 kg, <0.01, (1.5), 2.1±0.3."""
    if len(words) <= _FEW and not among_fractions:
        return False
    units = {match[1] if (match := _WITH_UNIT.fullmatch(word)) else None for word in words}
    one_unit = len(units) == 1 and None not in units
    return one_unit or 2 * sum(bool(_WITH_FRACTION.fullmatch(word)) for word in words) > len(words)


def numbers_in(table: Table, column: int, other_fix: str = "", notation: str = "") -> Floats:
    """A numeric column with NaN for its gaps. Any other cell is refused by name."""
    cells = table.columns[column]
    numbers = values_in(cells, notation)
    faults = [(np.isinf(numbers), "is not a finite number. Correct or empty the cell")]
    if cells.count(TEXT) or cells.count(DATE):
        for code, word in cells.distinct_words(TEXT).items():
            if word.lower() in _TRUTH:
                numbers = np.where(cells.codes == code, _TRUTH[word.lower()], numbers)
        is_date, unread = cells.kinds == DATE, np.isnan(numbers)
        faults += [
            ((cells.kinds == TEXT) & unread, "is not a number. Correct or empty the cell"),
            (
                is_date & (cells.count(DATE) < cells.count(NUMBER)),
                "is a date among numbers. Correct or empty the cell",
            ),
            (is_date & unread, "may have its day or its month first. Write it as 2024-12-31"),
        ]
    for is_bad, fault in faults:
        if is_bad.any():
            row, others = int(is_bad.argmax()), int(is_bad.sum()) - 1
            more = f" (and {others:,} more like it)" if others else ""
            header = " If this row is the header, set `header: true`."
            raise UserError(
                f"{table.where(column, row)}: '{cells.text(row)[:60]}' {fault}{more}{other_fix}."
                + (header if row == 0 and not table.has_header and table.sha256 else "")
            )
    return numbers


def is_gap(cells: Cells, gaps: Collection[str] | None, known: Collection[Label] = ()) -> Bools:
    """The cells without a value. `gaps` lists the markers that count; None counts them all.

    A marker that is `known` as a category is none.
    """
    if gaps is None:
        return (cells.kinds == EMPTY) | (cells.kinds == MARKER)
    markers = cells.distinct_words(MARKER).items()
    codes = [code for code, word in markers if word.lower() in gaps and word not in known]
    return (cells.kinds == EMPTY) | np.isin(cells.codes, codes)


def label_gaps(as_text: bool) -> Collection[str] | None:
    return GAPS_IN_LABELS if as_text else None


def _names_among(cells: Cells) -> set[str]:
    """Markers that are categories here: Na is sodium, and NA beside EU is a continent."""
    if not cells.count(MARKER):
        return set()
    words = cells.distinct_words(TEXT).values()
    symbols = words and max(map(len, words)) <= 2 and any(len(word) == 2 for word in words)
    symbols = symbols and all(map(str.isupper, words)) and not {"OK", "NO"} & set(words)
    return {"Na", "Nan", "Nat", *["NA"] * bool(symbols)} if words else set()


def levels_in(
    cells: Cells, gaps: Collection[str] | None, known: Collection[Label] = ()
) -> tuple[list[str], Ints]:
    """The distinct values, numbers first and all sorted, and each row's index or NO_VALUE.

    1 and 1.0 are one value, but 3.1 and 3.10 are two.
    """
    index = np.full(len(cells), NO_VALUE)
    is_number = cells.kinds == NUMBER
    numerals = cells.distinct_words(NUMBER).items()
    kept = [code for code, word in numerals if _MORE_THAN_ITS_VALUE.fullmatch(word)]
    is_number &= ~np.isin(cells.codes, kept)
    rows = np.flatnonzero(is_number)
    _, firsts, index[rows] = np.unique(cells.numbers[rows], return_index=True, return_inverse=True)
    levels = [cells.spelling(row) for row in rows[firsts].tolist()]
    rows = np.flatnonzero(~is_number & ~is_gap(cells, gaps, known))
    codes, inverse = np.unique(cells.codes[rows], return_inverse=True)
    words = [cells.words[code] for code in codes.tolist()]
    rank = {word: len(levels) + place for place, word in enumerate(sorted(set(words)))}
    index[rows] = np.array([rank[word] for word in words], np.intp)[inverse]
    levels += rank
    if kept:  # in order of value, among the other numbers
        order = np.argsort([_value(level) for level in levels], kind="stable")
        return [levels[at] for at in order], np.append(np.argsort(order), NO_VALUE)[index]
    return levels, index


def _value(level: str) -> float:
    kind, number = meaning(level)
    return number if kind == NUMBER else np.inf


def count_levels(cells: Cells) -> int:
    """About as many as `levels_in` gives, without sorting the words."""
    is_number = cells.kinds == NUMBER
    words = np.bincount(cells.codes[(cells.kinds == TEXT) | (cells.kinds == DATE)])
    return len(np.unique(cells.numbers[is_number])) + int(np.count_nonzero(words))


def as_labels(levels: Sequence[str]) -> list[Label]:
    """Numbers if all of them are, so that the labels of a model have one type."""
    if all(is_bare_number(each) and not _MORE_THAN_ITS_VALUE.fullmatch(each) for each in levels):
        return [tidy(float(level)) for level in levels]
    return list(levels)


def positions_among(levels: Sequence[str], known: Sequence[Label]) -> list[int | None]:
    """Where each level is in `known`: as written, or else as a number or in another case.

    True is 1, and False is 0.
    """

    def loosely(text: str) -> str | float:
        kind, number = meaning(text)
        return number if kind == NUMBER else _TRUTH.get(folded(text), folded(text))

    exact = {str(each): position for position, each in enumerate(known)}
    loose = {loosely(text): position for text, position in exact.items()}
    return [exact.get(level, loose.get(loosely(level))) for level in levels]


def feature_of(
    table: Table, column: int, *, categorical: bool, is_text: Callable[[Cells], bool] = holds_text
) -> Feature:
    cells, name = table.columns[column], table.names[column]
    missing = table.codes.get(column, ())
    notation = "" if categorical else notation_of(cells, name)
    if categorical or (not notation and is_text(cells)):
        gaps = GAPS_IN_LABELS if column in table.categorical else GAPS_IN_CATEGORIES  # if declared
        levels = levels_in(cells, gaps, _names_among(cells))[0]
        return Feature(name, column, tuple(sorted(levels)), missing=missing)
    return Feature(name, column, notation=notation, missing=missing)


def aside_of(table: Table, column: int, reason: Reason) -> Column:
    cells, name = table.columns[column], table.names[column]
    if (notation := notation_of(cells, name)) not in ("", "ratio"):
        return Column(name, column, "dates", days_in(cells, notation), reason)
    if not cells.count(TEXT) + cells.count(DATE):
        return Column(name, column, "numbers", cells.numbers, reason)
    codes = levels_in(cells, None)[1] if cells.count(NUMBER) else cells.codes
    return Column(name, column, "texts", np.where(is_gap(cells, None), np.nan, codes), reason)


def code_features(
    table: Table, features: Sequence[Feature], columns: Sequence[int], other_fix: str = ""
) -> tuple[Floats, list[str]]:
    """`Dataset.x` from these columns, and notes on its gaps and unseen categories."""
    coded, notes = [], []
    for feature, column in zip(features, columns, strict=True):
        if not feature.categories:
            coded.append(numbers_in(table, column, other_fix, feature.notation))
            continue
        levels, index = levels_in(table.columns[column], GAPS_IN_CATEGORIES, feature.categories)
        found = positions_among(levels, feature.categories)
        values = [UNSEEN_CATEGORY if position is None else position for position in found]
        coded.append(np.array([*values, np.nan])[index])
        if unseen := [level for level, at in zip(levels, found, strict=True) if at is None]:
            notes.append(f"'{feature.name}' has {UNSEEN}: {listed(unseen)}.")
    gaps = {f.name: np.count_nonzero(np.isnan(x)) for f, x in zip(features, coded, strict=True)}
    if total := sum(gaps.values()):
        names = listed(name for name, count in gaps.items() if count)
        notes.append(
            f"{counted(int(total), 'missing value')} in {names}, filled from training rows."
        )
    return _side_by_side(coded) if coded else np.empty((table.row_count, 0)), notes


def _side_by_side(columns: Sequence[Floats]) -> Floats:
    """`np.column_stack` in blocks that fit the cache, which halves its time."""
    x = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(x), 2048):
        x[start : start + 2048] = np.array([each[start : start + 2048] for each in columns]).T
    return x
