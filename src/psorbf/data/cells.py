"""A column of cells, the same for every file format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from functools import cached_property
from itertools import compress, repeat
from math import nan
from numbers import Real
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.words import (
    EMPTY,
    NUMBER,
    TEXT,
    is_bare_number,
    is_respelt,
    meaning,
    tidy,
)

_KINDS = range(TEXT + 1)
_PADDING = " \t\r\n\xa0\u3000\u200b\ufeff\x1a"


@dataclass(frozen=True)
class Cells:
    """Each distinct word is stored and understood once, so a long column stays a few arrays."""

    kinds: NDArray[np.uint8]
    numbers: Floats  # NaN where the cell has no numeric value
    codes: NDArray[np.integer]  # into `words`; 0 for an empty cell or one stored as a number
    words: Sequence[str] = ("",)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Self:
        kinds = (~np.isnan(numbers)).view(np.uint8)  # EMPTY is 0 and NUMBER is 1
        return cls(kinds, numbers, np.zeros(len(numbers), np.uint8))

    @classmethod
    def of(cls, values: Sequence[Any]) -> Self:
        numbers = np.array([value if type(value) is float else nan for value in values])
        others = np.isnan(numbers).nonzero()[0]
        code_of = {"": 0}
        codes = np.zeros(len(values), np.int32)
        codes[others] = [
            code_of.setdefault(_word(values[row]), len(code_of)) for row in others.tolist()
        ]
        word_kinds, word_numbers = zip(*map(meaning, code_of), strict=True)
        kinds = np.full(len(values), NUMBER, np.uint8)
        kinds[others] = np.array(word_kinds, np.uint8)[codes[others]]
        numbers[others] = np.array(word_numbers)[codes[others]]
        return cls(kinds, numbers, codes, list(code_of))

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.kinds[rows], self.numbers[rows], self.codes[rows], self.words)

    def followed_by(self, other: Self) -> Self:
        code_of = {word: code for code, word in enumerate(self.words)}
        recoded = np.fromiter(map(code_of.get, other.words, repeat(-1)), np.int32)
        is_new = recoded < 0
        words = [*self.words, *compress(other.words, is_new.tolist())]
        recoded[is_new] = np.arange(len(self.words), len(words))
        codes = np.zeros(len(self) + len(other), np.min_scalar_type(len(words)))
        codes[: len(self)] = self.codes
        if len(recoded) > 1:
            codes[len(self) :] = recoded[other.codes]
        return type(self)(
            np.concatenate([self.kinds, other.kinds]),
            np.concatenate([self.numbers, other.numbers]),
            codes,
            words,
        )

    def count(self, kind: int) -> int:
        return self._counts[kind]

    @cached_property
    def _counts(self) -> list[int]:
        """By kind. Every rule asks for some, and most columns are all numbers."""
        kinds = self.kinds.tobytes()  # searched far sooner than NumPy can be called
        counts = [kinds.count(kind) if kind != NUMBER and kind in kinds else 0 for kind in _KINDS]
        counts[NUMBER] = len(kinds) - sum(counts)
        return counts

    def distinct_words(self, kind: int) -> dict[int, str]:
        """The words of the cells of one kind, by their codes."""
        if len(self.words) == 1 or not self.count(kind):
            return {}
        used = np.bincount(self.codes[(self.codes != 0) & (self.kinds == kind)])
        return {code: self.words[code] for code in used.nonzero()[0].tolist()}

    def text(self, row: int) -> str:
        if self.codes[row] or self.kinds[row] == EMPTY:
            return self.words[self.codes[row]]
        return str(tidy(float(self.numbers[row])))

    def spelling(self, row: int) -> str:
        """The text, but with one spelling for each number: 1.0 is 1 in every format."""
        text = self.text(row)
        return str(tidy(float(self.numbers[row]))) if is_bare_number(text) else text

    def emptied(self, rows: Bools) -> Self:
        kept = ~rows
        numbers = np.where(rows, nan, self.numbers)
        return replace(self, kinds=self.kinds * kept, numbers=numbers, codes=self.codes * kept)

    def as_written(self, *, exact: bool = True) -> NDArray[Any]:
        """Numbers as numbers and all else as text, ready to be written to another file.

        If `exact`, a column with any number that would be spelt anew, such as 1.10, is all text.
        """
        if not self.codes.any():
            return self.numbers
        numerals = self.distinct_words(NUMBER).values() if exact else ()
        exact = any(is_bare_number(word) and is_respelt(word) for word in numerals)
        is_text = np.array([exact or not is_bare_number(word) for word in self.words])
        is_text[0] = False
        rows = is_text[self.codes]
        if not rows.any():
            return self.numbers
        values = self.numbers.astype(object)
        values[rows] = np.array(self.words, object)[self.codes[rows]]
        return values


def _word(value: Any) -> str:
    if isinstance(value, str):
        return normalize("NFC", value.strip(_PADDING))  # é is stored in two ways
    if value is None or (isinstance(value, Real) and value != value):
        return ""
    if isinstance(value, datetime) and value == value and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(total := round(value.total_seconds(), 3)), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (total < 0) + clock
    return str(value)
