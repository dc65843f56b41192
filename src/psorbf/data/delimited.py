"""Text files (csv, tsv, txt, dat) to grids."""

import codecs
import csv
import re
from collections.abc import Sequence
from dataclasses import replace

from psorbf.data.cells import Cells
from psorbf.data.grid import SPACES, Grid, columns_of
from psorbf.data.long_text import read_rest
from psorbf.data.separators import find_separator, split, usual_width
from psorbf.data.words import FORMULA, NUMBER, TEXT, meaning
from psorbf.errors import UserError
from psorbf.text import LIKELY_ENCODINGS, decode

LONG_TEXT = 1_000_000  # characters; below this, importing pandas costs more than it saves
_HEAD_LINES = 200
_LINE = re.compile(r"[^\r\n]*(?:\r+\n|[\r\n])|[^\r\n]+")
_COMMENT = re.compile(r"\s*(?:[#%@]+|//|```)\s*")
_OTHER_FORMAT = re.compile(r"\s*(?:<[!?]|<html|<table|\{\s*\"|\[\s*[\[{])", re.IGNORECASE)


def read_text(raw: bytes, source: str, encodings: Sequence[str] | None) -> Grid:
    text, encoding = _decode(raw, source, encodings)
    head = _head_lines(text)
    head_size = sum(map(len, head))
    try:
        separator = _declared_separator(head) or find_separator(head)
        head = _without_preamble(head, separator)
        columns = None
        if len(text) > max(LONG_TEXT, head_size):
            top = _columns(head, separator, source)
            utf8 = raw if encoding == "utf-8" else text.encode()
            start = utf8.index(text[:head_size].encode()) + len(text[:head_size].encode())
            tail = columns_of(list(split(_LINE.findall(text[-5000:])[1:], separator)))
            columns = read_rest(top, tail, utf8, start, separator)
        if columns is None:
            columns = _columns(head + _LINE.findall(text, head_size), separator, source)
    except csv.Error as error:
        raise UserError(
            f"{source} cannot be split into cells ({error}). Look for a quotation mark that is "
            "never closed."
        ) from error
    return Grid([_unguarded(cells) for cells in columns], separator=separator, encoding=encoding)


def _decode(raw: bytes, source: str, encodings: Sequence[str] | None) -> tuple[str, str]:
    try:
        wanted = [codecs.lookup(name).name.removesuffix("-sig") for name in encodings or ()]
    except LookupError as error:
        raise UserError(f"`encoding`: {error}. Try utf-8, gbk, big5, cp1252 or utf-16.") from error
    text, encoding = decode(raw, wanted or LIKELY_ENCODINGS)
    if "\0" in text[:4096] or _OTHER_FORMAT.match(text):
        raise UserError(
            f"{source} is neither a workbook nor a table of plain text. Save it as .xlsx or .csv "
            "(in MATLAB: writematrix), or, if it is UTF-16 text, set `encoding: utf-16-le`."
        )
    if wanted and codecs.lookup(encoding).name not in wanted and not encoding.startswith("utf"):
        raise UserError(f"{source} is not {wanted[-1]} text. Correct `encoding`, or leave it out.")
    return text, encoding


def _head_lines(text: str) -> list[str]:
    lines: list[str] = []
    quotes = 0
    for line in _LINE.finditer(text):
        lines.append(line[0])
        quotes += line[0].count('"')
        if len(lines) >= _HEAD_LINES * (1 + quotes % 2):  # not in the middle of a quoted cell
            break
    return lines


def _declared_separator(lines: list[str]) -> str | None:
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0]) if lines else None
    return declared[1] if declared else None


def _without_preamble(lines: list[str], separator: str) -> list[str]:
    """Rewrite the lines above the first number, so that titles and names split as they should."""
    width = usual_width(split([line for line in lines if line.strip()][-30:], separator))
    lines = ["\n", *lines[1:]] if _declared_separator(lines) else list(lines)
    for index, line in enumerate(lines):
        fields = next(split([line], separator))
        comment = _COMMENT.match(line)
        if comment:
            rest = line[comment.end() :]
            fits = len(next(split([rest], separator))) == width and comment[0].strip() != "@"
            if fits and (len(fields) != width or comment[0].endswith(" ")):
                lines[index] = rest  # "# x y", as NumPy writes a header
            elif len(fields) != width or line.startswith("@"):
                lines[index] = "\n"
        elif len(fields) == width and any(meaning(field)[0] == NUMBER for field in fields):
            break
        elif separator == SPACES and len(fields) > width:
            # Names with spaces in them are set further apart; anything else is a title.
            names = re.split(r"\s{2,}|\t", line.strip().replace('"', ""))
            names = names if len(names) == width else [" ".join(names)]
            lines[index] = " ".join(f'"{name}"' for name in names)
    return lines


def _columns(lines: list[str], separator: str, source: str) -> list[Cells]:
    rows = list(split(lines, separator))
    width = usual_width(rows)
    if len(rows) < len(lines):
        _refuse_swallowed_rows(rows, separator, width, source)
    if _lacks_name_for_row_names(rows, width):
        rows[0].insert(0, "")
    return columns_of(rows)


def _refuse_swallowed_rows(rows: list[list[str]], separator: str, width: int, source: str) -> None:
    for number, row in enumerate(rows, 1):
        for field in row:
            spans_lines = separator == SPACES or "\n" in field or "\r" in field
            if spans_lines and field.count(separator) >= max(width - 1, 2):
                raise UserError(
                    f"{source}, row {number}: a quotation mark opens a cell that runs on into "
                    "the next rows. Close it or remove it."
                )


def _lacks_name_for_row_names(rows: list[list[str]], width: int) -> bool:
    """R writes a name before each row, and nothing above those names."""
    if width < 3 or len(rows[0]) != width - 1:
        return False
    body = [row for row in rows[1:_HEAD_LINES] if len(row) == width and row[-1].strip()]
    names = {row[0] for row in body if row[0].isdecimal() or meaning(row[0])[0] == TEXT}
    return len(names) == len(body) > 0 and all(meaning(name)[0] == TEXT for name in rows[0])


def _unguarded(cells: Cells) -> Cells:
    """Drop the apostrophe that keeps a spreadsheet from running text such as =1+1."""
    words = [word[1:] if word[:1] == "'" and FORMULA.match(word) else word for word in cells.words]
    return replace(cells, words=words)
