"""The table of a file: opening it, and choosing among its sheets."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

from psorbf.config.settings import DataSettings
from psorbf.data import examples
from psorbf.data.dataset import Schema
from psorbf.data.reading.decimals import settle_decimals
from psorbf.data.reading.delimited import read_text
from psorbf.data.reading.layout import find_table
from psorbf.data.reading.workbook import is_workbook, read_sheets
from psorbf.data.table import Grid, Table, listed
from psorbf.data.words import NUMBER
from psorbf.errors import UserError, did_you_mean

_TEST_SHEET = re.compile(r"(?<![a-z])test|测试", re.IGNORECASE)

_GridReader = Callable[[Path], Iterable[Grid]]


def read_file(source: str, settings: DataSettings, schema: Schema | None) -> Table:
    def grids(path: Path) -> Iterable[Grid]:
        if is_workbook(path):
            return read_sheets(path.read_bytes(), source, settings.sheet, must_exist=True)
        return [read_text(path, source, [settings.encoding] if settings.encoding else None)]

    return _read(source, grids, settings, schema)


def read_test_file(source: str, settings: DataSettings, schema: Schema, training: Table) -> Table:
    """The settings were written for the training file, so apply only where they fit."""

    def grids(path: Path) -> Iterable[Grid]:
        if not is_workbook(path):
            encodings = ["utf-8", settings.encoding] if settings.encoding else None
            return [read_text(path, source, encodings)]
        if training.sheet is not None and path.samefile(_existing_file(training.source)):
            return _test_sheet_first(path, source, settings, training)
        return read_sheets(path.read_bytes(), source, settings.sheet, must_exist=False)

    table = _read(source, grids, settings.model_copy(update={"header": "auto"}), schema)
    if (table.sha256, table.sheet) == (training.sha256, training.sheet):
        return table.with_note("The test rows are the training rows, so their score is too good.")
    return table


def _test_sheet_first(
    path: Path, source: str, settings: DataSettings, training: Table
) -> list[Grid]:
    """Where one workbook is both `data` and `test`, another of its sheets is meant."""
    sheets = list(read_sheets(path.read_bytes(), source, None, must_exist=False))
    if len(sheets) > 1 and settings.sheet is None and _TEST_SHEET.search(training.sheet or ""):
        raise UserError(f"{training.where()} looks like the test rows. Set `sheet` to the others.")
    return sorted(
        sheets,
        key=lambda grid: (grid.sheet == training.sheet, not _TEST_SHEET.search(grid.sheet or "")),
    )


def _read(source: str, grids: _GridReader, settings: DataSettings, schema: Schema | None) -> Table:
    try:
        path = _existing_file(source)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            digest = pool.submit(file_digest, stream, "sha256")  # as slow as parsing a long file
            table = _best_table(grids(path), source, settings, schema)
            return replace(table, sha256=digest.result().hexdigest())
    except OSError as error:
        raise UserError(
            f"Cannot read {source}: {error.strerror or error}. If another program has it open, "
            "close it there."
        ) from error


def _best_table(
    grids: Iterable[Grid], source: str, settings: DataSettings, schema: Schema | None
) -> Table:
    header = None if settings.header == "auto" else settings.header
    found = []
    for grid in grids:
        if table := find_table(grid, source, header, schema):
            found.append((table, grid))
            if all(_merit(table, schema)):
                break
    if not found:
        sheet = "" if settings.sheet is None else f" in sheet '{settings.sheet}'; check `sheet`"
        raise UserError(f"{source} has no data rows{sheet}. It needs a row for each sample.")
    table, grid = max(found, key=lambda each: _merit(each[0], schema))
    if grid.other_sheets and settings.sheet is None and settings.test is None:
        table = table.with_note(
            f"Other sheets, not used: {listed(grid.other_sheets)}; see `sheet`."
        )
    decimal = None if settings.decimal == "auto" else settings.decimal
    return settle_decimals(table, decimal, grid.separator)


def _merit(table: Table, schema: Schema | None) -> tuple[bool, bool, bool]:
    """How unlike a cover sheet or a page of notes a table is."""
    if schema is not None:
        by_name = table.has_header and schema.has_header
        named = not by_name or all(table.find(name) is not None for name in schema.feature_names)
        return named, len(table.names) >= len(schema.features), True
    has_numbers = any(2 * cells.count(NUMBER) > len(cells) for cells in table.columns)
    return len(table.names) > 1, table.row_count >= 5, has_numbers or table.row_count >= 30


def _existing_file(source: str) -> Path:
    path = Path(source).expanduser() if source.startswith(("~/", "~\\")) else Path(source)
    if path.is_file():
        return path
    if path.exists():
        raise UserError(f"{source} is a folder or a device. Name a data file.")
    hint = did_you_mean(
        path.name, [*(each.name for each in path.parent.glob("*.*")), *examples.SOURCES]
    )
    raise UserError(f"There is no file {source} (looked for {path.absolute()}).{hint}")
