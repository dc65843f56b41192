"""Text files (csv, tsv, txt, dat) to grids."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from psorbf.data.cells import Cells
from psorbf.data.reading.arff import is_arff, read_arff
from psorbf.data.reading.long_text import read_rest
from psorbf.data.reading.opening import LINE, Opening, read_opening
from psorbf.data.reading.separators import split, usual_width
from psorbf.data.table import SPACES, Grid, Table, columns_of
from psorbf.data.words import DATE, FORMULA, NUMBER, TEXT, meaning
from psorbf.errors import UserError
from psorbf.text import LIKELY_ENCODINGS, decode

LONG_TEXT = 1_000_000  # bytes; below this, importing pandas costs more than it saves
_TAIL = 5000
_COMMENT = re.compile(r"[#%]+(\s|$)")
_OTHER_FORMAT = re.compile(
    r"\s*(?:<[!?]|<html|<table|\{\s*\"|\[\s*[\[{])|# Created by Octave(?s:.*?# name:){2}", re.I
)
_GARBLED = re.compile("[^\0-\x7f]{4}")  # no Western word has so many accents in a row


def read_text(path: Path, source: str, encodings: Sequence[str] | None) -> Grid | Table:
    """A table, if the file declares its columns."""
    try:
        found = _read_in_place(path, source, encodings) or _read_whole(path, source, encodings)
    except csv.Error as error:
        raise UserError(
            f"{source} cannot be split into cells ({error}). Look for a quotation mark that is "
            "never closed."
        ) from error
    if isinstance(found, Table):
        return found
    return replace(found, columns=[_unguarded(cells) for cells in found.columns])


def _read_in_place(path: Path, source: str, encodings: Sequence[str] | None) -> Grid | None:
    """A long, regular UTF-8 file, which pandas reads on several cores without a copy in memory."""
    size = path.stat().st_size
    if size <= LONG_TEXT:
        return None
    with path.open("rb") as stream:
        start = stream.read(LONG_TEXT) + stream.readline()
        stream.seek(max(size - _TAIL, 0))
        ending = stream.read()
    if b"\0" in start:  # UTF-16 cannot be cut at a line feed
        return None
    text, encoding = _decode(start, source, encodings)
    if encoding != "utf-8" or is_arff(path, text):
        return None
    if not (head := read_opening(text)).is_a_row_a_line:
        return None
    # Absolute, since pandas would take a leading ~ for a home folder.
    columns = _long_columns(head, ending, path.absolute(), len(head.lines), source)
    return head.grid(columns, encoding) if columns else None


def _read_whole(path: Path, source: str, encodings: Sequence[str] | None) -> Grid | Table:
    text, encoding = _decode(path.read_bytes(), source, encodings)
    if is_arff(path, text):
        return read_arff(text, source)
    head = read_opening(text)
    columns = None
    if len(text) > max(LONG_TEXT, head.size):
        rest = text[head.size :].encode()
        columns = _long_columns(head, rest[-_TAIL:], BytesIO(rest), 0, source)
    if columns is None:
        columns = _columns(head.lines + LINE.findall(text, head.size), head.separator, source)
    return head.grid(columns, encoding)


def _long_columns(
    head: Opening, ending: bytes, utf8: Path | BytesIO, skip: int, source: str
) -> list[Cells] | None:
    last_lines = LINE.findall(ending.decode(errors="replace"))[1:]
    tail = columns_of(list(split(last_lines, head.separator)))
    return read_rest(_columns(head.lines, head.separator, source), tail, utf8, skip, head.separator)


def _decode(raw: bytes, source: str, wanted: Sequence[str] | None) -> tuple[str, str]:
    try:
        # One config may serve several files, and other text seldom passes for UTF-8.
        text, encoding = decode(raw, [*wanted, "utf-8"] if wanted else LIKELY_ENCODINGS)
    except LookupError as error:
        raise UserError(f"`encoding`: {error}. Try utf-8, gbk, big5, cp1252 or utf-16.") from error
    if "\0" in text[:4096] or _OTHER_FORMAT.match(text):
        raise UserError(
            f"{source} is neither a workbook nor a table of plain text. Save it as .xlsx or .csv "
            "(in MATLAB: writematrix), or, if it is UTF-16 text, set `encoding: utf-16-le`."
        )
    if wanted and not encoding:
        raise UserError(f"{source} is not {wanted[-1]} text. Correct `encoding`, or leave it out.")
    if not encoding or (not wanted and encoding == "cp1252" and _GARBLED.search(text)):
        raise UserError(
            f"{source} is not text in UTF-8, GBK or cp1252. Save it as .xlsx or as UTF-8 (in "
            "Excel: CSV UTF-8), or set `encoding`, such as big5, shift_jis or cp1251."
        )
    return text, encoding


def _columns(lines: list[str], separator: str, source: str) -> list[Cells]:
    rows = list(split(lines, separator))
    width = usual_width(rows)
    if len(rows) < len(lines):
        _refuse_swallowed_rows(rows, separator, width, source)
    if separator == "\t":
        rows = [row if len(row) == width else _realigned(row, width) for row in rows]
    _name_the_clock(rows, width)
    if _lacks_name_for_row_names(rows, width):
        rows[0].insert(0, "")
    return columns_of(_without_comments(rows, separator))


def _realigned(row: list[str], width: int) -> list[str]:
    """Numbers that were lined up by eye, with a doubled tab or with spaces for one."""
    fields = " ".join(row).split()
    fits = len(fields) == width and all(meaning(field)[0] == NUMBER for field in fields)
    return fields if fits and len(row) > 1 else row


def _without_comments(rows: list[list[str]], separator: str) -> list[list[str]]:
    """Those among and below the data. Above it, a comment may be the header."""
    with_number = (n for n, row in enumerate(rows) if any(meaning(f)[0] == NUMBER for f in row))
    start = next(with_number, len(rows)) + 1
    return rows[:start] + [
        [] if row and (len(row) == 1 or separator == SPACES) and _COMMENT.match(row[0]) else row
        for row in rows[start:]
    ]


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
    body = [row for row in rows[1:200] if len(row) == width and row[-1].strip()]
    names = {row[0] for row in body if row[0].isdecimal() or meaning(row[0])[0] == TEXT}
    return len(names) == len(body) > 0 and all(meaning(name)[0] == TEXT for name in rows[0])


def _name_the_clock(rows: list[list[str]], width: int) -> None:
    """A timestamp has one name, but its date and its time may be two fields."""
    filled = [row for row in rows[:300] if row]
    for names, row in pairwise(filled):
        if len(names) == width - 1 and len(row) == width:
            kinds = [meaning(field.strip())[0] for field in row]
            stamps = [at for at, pair in enumerate(pairwise(kinds)) if pair == (DATE, DATE)]
            if stamps and meaning(names[stamps[0]].strip())[0] == TEXT:
                for each in filled[: filled.index(row)]:  # units may follow the names
                    each[stamps[0] + 1 : stamps[0] + 1] = [""] * (len(each) == width - 1)
                return


def _unguarded(cells: Cells) -> Cells:
    """Drop the apostrophe that keeps a spreadsheet from running text such as =1+1."""
    if "'" not in "".join(cells.words):
        return cells
    words = [word[1:] if word[:1] == "'" and FORMULA.match(word) else word for word in cells.words]
    return replace(cells, words=words)
