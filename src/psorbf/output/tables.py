"""Writing columns as a .csv, .xlsx or .mat file in which text stays text."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, zip_longest
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.data.words import FORMULA, is_bare_number, tidy
from psorbf.errors import UserError
from psorbf.output.files import whole_file, write_bytes

Column = tuple[str, Sequence[Any] | NDArray[Any]]

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_TEXT = 32_767
FIRST_EXCEL_DATE = datetime(1900, 3, 1)  # it shows earlier ones as ##### or a day out
_BLOCK = 20_000  # rows that are Python objects at one time
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')


def write_table(path: Path, columns: Sequence[Column]) -> None:
    """The suffix chooses the format. None and NaN are written as empty cells."""
    check_table_fits(path)
    if path.suffix.lower() == ".xlsx":
        write_workbook(path, {"Sheet1": columns})
        return
    if path.suffix.lower() == ".mat":
        _write_mat(path, columns)
        return
    with whole_file(path) as stream:
        stream.write("\ufeff".encode())  # without it, Excel takes UTF-8 for the local code page
        for block in _blocks(columns):
            rows = map(",".join, zip(*map(_fields, block), strict=True))
            stream.write(("\r\n".join(rows) + "\r\n").encode(errors="replace"))


def check_table_fits(path: Path, rows: int = 0, columns: int = 0) -> None:
    """Raise what `write_table` would, for a caller that wants to know before its work."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx", ".mat"):
        raise UserError(f"Cannot write {path}: give a name that ends in .csv, .xlsx or .mat.")
    for things, count, most in (
        ("rows", rows, EXCEL_ROWS - 1),
        ("columns", columns, EXCEL_COLUMNS),
    ):
        if suffix == ".xlsx" and count > most:
            raise UserError(
                f"Cannot write {path}: a sheet holds {most:,} {things}, and this table has "
                f"{count:,}. Give a name that ends in .csv."
            )


def _blocks(columns: Sequence[Column]) -> Iterator[list[Any]]:
    yield [[name] for name, _ in columns]
    for start in range(0, max(len(values) for _, values in columns), _BLOCK):
        yield [values[start : start + _BLOCK] for _, values in columns]


def _plain(value: Any) -> str | int | float | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return tidy(value) if isfinite(value) else None if value != value else str(value)
    return value if value is None or isinstance(value, int) else str(value)


def _fields(values: Any) -> list[str]:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "fiu":
            return [repr(n).removesuffix(".0") if n == n else "" for n in values.tolist()]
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


def _write_mat(path: Path, columns: Sequence[Column]) -> None:
    """A variable for each column, under a name that MATLAB allows, and the names as they were."""
    from scipy.io import savemat

    variables: dict[str, Any] = {"column_names": np.array([[name for name, _ in columns]], object)}
    # From the right, so that our own columns keep their names.
    for number, (name, values) in reversed(list(enumerate(columns, 1))):
        name = re.sub(r"\W", "_", name, flags=re.ASCII)[:60]
        name = name if name[:1].isalpha() else f"column_{number}"
        while name in variables:
            name += "_"
        cells = [_plain(value) for value in _listed(values)]
        if any(isinstance(cell, str) for cell in cells):
            variables[name] = np.array(
                ["" if cell is None else str(cell) for cell in cells], object
            )
        else:
            variables[name] = np.array(cells, float)
    with whole_file(path) as stream:
        savemat(stream, variables, oned_as="column", do_compression=True)


class _Exact(float):
    """XlsxWriter would round to 16 digits, one too few to give the same number back."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Column]]) -> None:
    """Each sheet is one row of headers above its columns, which may differ in length."""
    from xlsxwriter import Workbook

    for columns in sheets.values():
        check_table_fits(path, max(len(values) for _, values in columns), len(columns))
    content = io.BytesIO()
    # Rows go to a temporary file as they are written, unless there are few.
    is_small = all(len(values) <= _BLOCK for columns in sheets.values() for _, values in columns)
    options = {"in_memory" if is_small else "constant_memory": True, "use_zip64": True}
    with Workbook(content, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for at, (header, _) in enumerate(columns):
                sheet.set_column(at, at, min(max(len(header.encode(errors="replace")), 18), 40))
            blocks = (zip_longest(*map(_listed, block)) for block in _blocks(columns))
            for row, values in enumerate(chain.from_iterable(blocks)):
                for column, value in enumerate(values):
                    if value is not None and _write_cell(sheet, row, column, value):
                        raise UserError(
                            f"Cannot write {path}: a cell holds {EXCEL_TEXT:,} characters, and "
                            f"row {row + 1:,} has a longer text. Give a name that ends in .csv."
                        )
    write_bytes(path, content.getvalue())


def _listed(values: Any) -> Any:
    return values.tolist() if isinstance(values, np.ndarray) else values


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> bool:
    """By type, since `write` would take =1+1 for a formula. True if the text was too long."""
    if type(value) is float and isfinite(value):
        sheet.write_number(row, column, _Exact(value))
    elif isinstance(value, datetime) and value >= FIRST_EXCEL_DATE:
        sheet.write_datetime(row, column, value)
    elif isinstance(value := _plain(value), str):
        return bool(sheet.write_string(row, column, value.encode(errors="replace").decode()))
    elif value is not None:
        sheet.write(row, column, value if isinstance(value, bool) else _Exact(value))
    return False
