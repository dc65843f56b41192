"""Splitting lines into fields, and finding the separator that does it best."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile

from psorbf.data.table import SPACES
from psorbf.data.words import TEXT, meaning

_CANDIDATES = ("\t", ";", "|", ",", "，", SPACES)  # the earlier wins a tie
_FIELDS_JUDGED = 12

csv.field_size_limit(2**31 - 1)  # under the wrong separator, a long line is one field


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == SPACES:
        # A matrix copied from a MATLAB script ends its rows in semicolons.
        lines = (
            line.replace("\t", " ").replace("\u3000", " ").strip().rstrip("; ") for line in lines
        )
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if row)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_separator(lines: list[str]) -> str:
    text = "".join(lines)
    present = [each for each in _CANDIDATES if each in text or each == SPACES]
    scores = {separator: _score(list(split(lines, separator))) for separator in present}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] > 0 else "\t"  # one column: a separator that splits nothing


def _is_title(row: list[str]) -> bool:
    words = [field for field in row if field]
    return len(words) == 1 and words[0][0].isalpha()


def _score(rows: list[list[str]]) -> float:
    """High when the rows are equally long and their fields are values, not runs of them."""
    width = usual_width(rows)
    if width < 2:
        return 0
    titles = takewhile(_is_title, rows[: len(rows) // 2])
    rows = rows[len(list(titles)) :]
    regular = [row for row in rows if len(row) == width]
    fields = [word for row in regular for field in row[:_FIELDS_JUDGED] if (word := field.strip())]
    texts = [field for field in fields if meaning(field)[0] == TEXT]
    unsplit = sum(any(mark in text for mark in ",;\t") for text in texts)
    return 2 * len(regular) / len(rows) + 1 - (len(texts) + 2 * unsplit) / max(len(fields), 1)
