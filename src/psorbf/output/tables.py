"""Writing columns as a .csv or .xlsx file in which text stays text."""

import re
from collections.abc import Iterator, Sequence
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from psorbf.data.words import FORMULA, is_bare_number, tidy
from psorbf.errors import UserError
from psorbf.output.files import whole_file

Column = tuple[str, Sequence[Any] | NDArray[Any]]

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
_BLOCK = 20_000  # rows that are Python objects at one time
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')
_ILLEGAL_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(path: Path, columns: Sequence[Column]) -> None:
    """The suffix chooses the format. None and NaN are written as empty cells."""
    (rows,) = {len(values) for _, values in columns}
    check_table_fits(path, rows, len(columns))
    write = _write_csv if path.suffix.lower() == ".csv" else _write_xlsx
    with whole_file(path) as stream:
        write(stream, _blocks(columns, rows))


def check_table_fits(path: Path, rows: int = 0, columns: int = 0) -> None:
    """Raise what `write_table` would, for a caller that wants to know before its work."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise UserError(f"Cannot write {path}: give a name that ends in .csv or .xlsx.")
    if suffix == ".xlsx" and (rows >= EXCEL_ROWS or columns > EXCEL_COLUMNS):
        raise UserError(
            f"Cannot write {path}: a sheet holds {EXCEL_ROWS - 1:,} rows by {EXCEL_COLUMNS:,} "
            f"columns, and this table has {rows:,} by {columns:,}. Give a name that ends in .csv."
        )


def _blocks(columns: Sequence[Column], rows: int) -> Iterator[list[Any]]:
    yield [[name] for name, _ in columns]
    for start in range(0, rows, _BLOCK):
        yield [values[start : start + _BLOCK] for _, values in columns]


def _plain(value: Any) -> str | int | float | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return tidy(value) if isfinite(value) else None if value != value else str(value)
    return value if value is None or isinstance(value, int) else str(value)


def _write_csv(stream: BinaryIO, blocks: Iterator[list[Any]]) -> None:
    stream.write("\ufeff".encode())  # without it, Excel takes UTF-8 for the local code page
    for block in blocks:
        rows = map(",".join, zip(*map(_fields, block), strict=True))
        stream.write(("\r\n".join(rows) + "\r\n").encode(errors="replace"))


def _fields(values: Any) -> list[str]:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu" and np.isfinite(values).all():
            return [repr(number).removesuffix(".0") for number in values.tolist()]
        values = values.tolist()
    texts = {value: _field(value) for value in set(values) if isinstance(value, str)}
    return [texts[value] if isinstance(value, str) else _field(value) for value in values]


def _field(value: Any) -> str:
    value = _plain(value)
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if FORMULA.match(value) and not is_bare_number(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value


def _write_xlsx(stream: BinaryIO, blocks: Iterator[list[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: Any) -> Any:
        value = _plain(value)
        if value is None or isinstance(value, bool):
            return value
        # Typed by hand: openpyxl would take =1+1 for a formula, and round to 16 digits.
        typed = WriteOnlyCell(sheet, _ILLEGAL_IN_XML.sub("\ufffd", str(value)))
        typed.data_type = "s" if isinstance(value, str) else "n"
        return typed

    try:
        for block in blocks:
            for row in zip(*block, strict=True):
                sheet.append([cell(value) for value in row])
    finally:
        sheet.close()
    book.save(stream)
