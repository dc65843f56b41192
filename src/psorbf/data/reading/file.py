"""The table of a file: opening it, and choosing among its sheets."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import file_digest, sha256
from pathlib import Path

import numpy as np

from psorbf.config.settings import DataSettings
from psorbf.data import examples
from psorbf.data.dataset import Schema
from psorbf.data.reading.delimited import read_text
from psorbf.data.reading.layout import find_table
from psorbf.data.reading.mat_file import Variable, is_mat, read_variables
from psorbf.data.reading.orientation import FEW_VARIABLES, grid_is_transposed, transposed
from psorbf.data.reading.variables import (
    counterpart,
    for_model,
    named_variable,
    only_choice,
    readings,
    refuse_labels_beside,
    table_of,
)
from psorbf.data.table import Grid, Table, columns_of, listed
from psorbf.data.words import MARKER, NUMBER, UNSAVED
from psorbf.errors import UserError, did_you_mean

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TEST_SHEET = re.compile(r"(?<![a-z])test|测试", re.IGNORECASE)


def read_file(
    source: str, settings: DataSettings, schema: Schema | None, training: Table | None = None
) -> Table:
    """`training` is given with a test file."""
    try:
        path = _existing_file(source)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            digest = pool.submit(file_digest, stream, "sha256")  # as slow as parsing a long file
            table = _read_by_format(path, source, settings, schema, training)
            whole = digest.result()
            whole.update(table.sha256.encode())  # of the other files that it draws on
            return replace(table, sha256=whole.hexdigest())
    except OSError as error:
        raise UserError(
            f"Cannot read {source}: {error.strerror or error}. If another program has it open, "
            "close it there."
        ) from error


def read_test_file(source: str, settings: DataSettings, schema: Schema, training: Table) -> Table:
    """The settings were written for the training file, so apply only where they fit."""
    unset = {"header": "auto", "transpose": "auto", "encoding": None}
    settings = settings.model_copy(update=unset | {"variables": settings.test_variables or "auto"})
    test = read_file(source, settings, schema, training)
    if len({(each.sha256, each.sheet, each.form.variables) for each in (test, training)}) == 1:
        return test.with_note("The test rows are the training rows, so their score is too good.")
    return test


def _read_by_format(
    path: Path, source: str, settings: DataSettings, schema: Schema | None, training: Table | None
) -> Table:
    """Judged by content, since many an .xls is really an .xlsx or plain text."""
    with path.open("rb") as stream:
        start = stream.read(128)
    key = "test_variables" if training else "variables"
    if is_mat(path, start):
        return _read_mat(path, source, settings, schema, key)
    if settings.variables != "auto":
        raise UserError(f"{source} is no .mat file, so it has no `{key}`. Leave it out.")
    if not start.startswith(_WORKBOOK_SIGNATURES):
        return _read_text(path, source, settings, schema)
    from psorbf.data.reading.workbook import read_sheets

    sheets: Iterable[Grid]
    if training and training.sheet and path.samefile(_existing_file(training.source)):
        sheets = read_sheets(path.read_bytes(), source, None, must_exist=False)
        sheets = _test_sheet_first(list(sheets), settings, training)
    else:
        sheets = read_sheets(path.read_bytes(), source, settings.sheet, must_exist=not training)
    return _best_table(sheets, source, settings, schema)


def _read_text(path: Path, source: str, settings: DataSettings, schema: Schema | None) -> Table:
    encodings = [settings.encoding] if settings.encoding else None
    if not encodings and schema and schema.form.encoding:
        encodings = ["utf-8", schema.form.encoding]
    found = read_text(path, source, encodings)
    if isinstance(found, Table):
        table = _noting_idle(found, settings, ("sheet", "header", "decimal", "transpose"))
    else:
        table = _best_table([found], source, settings, schema)
    return replace(table, form=replace(table.form, encoding=settings.encoding))


def _noting_idle(table: Table, settings: DataSettings, keys: Sequence[str]) -> Table:
    for key in keys:
        if getattr(settings, key) not in (None, "auto"):
            table = table.with_note(f"`{key}` has no effect on {table.source}.")
    return table


def _test_sheet_first(sheets: list[Grid], settings: DataSettings, training: Table) -> list[Grid]:
    """Where one workbook is both `data` and `test`, another of its sheets is meant."""
    if len(sheets) > 1 and settings.sheet is None and _TEST_SHEET.search(training.sheet or ""):
        raise UserError(f"{training.where()} looks like the test rows. Set `sheet` to the others.")
    return sorted(
        sheets,
        key=lambda grid: (grid.sheet == training.sheet, not _TEST_SHEET.search(grid.sheet or "")),
    )


def _best_table(
    grids: Iterable[Grid], source: str, settings: DataSettings, schema: Schema | None
) -> Table:
    found = []
    for grid in (way for each in grids for way in _orientations(each, settings, schema)):
        if table := find_table(grid, source, settings, schema):
            found.append((table, grid))
            if all(_merit(table, schema)):
                break
    if not found:
        sheet = "" if settings.sheet is None else f" in sheet '{settings.sheet}'; check `sheet`"
        raise UserError(f"{source} has no data rows{sheet}. It needs a row for each sample.")
    table, grid = max(found, key=lambda each: _merit(each[0], schema))
    for column, cells in enumerate(table.columns if grid.sheet else ()):
        if UNSAVED in cells.distinct_words(MARKER).values():
            row = int(np.argmax(cells.codes == cells.words.index(UNSAVED)))
            raise UserError(
                f"{table.where(column, row)}: the formula has no stored value. Open the file in "
                "Excel or LibreOffice, and save it."
            )
    if grid.other_sheets and settings.sheet is None and settings.test is None:
        return table.with_note(f"Other sheets, not used: {listed(grid.other_sheets)}; see `sheet`.")
    return table


def _orientations(grid: Grid, settings: DataSettings, schema: Schema | None) -> Iterator[Grid]:
    """The ways round in which to try a grid. New samples are tried first as the old ones lay."""
    ways = [settings.transpose is True]
    if settings.transpose == "auto" and grid.columns:
        if schema is None:
            ways = [grid_is_transposed(grid.columns)]
        elif _starts_with_names(grid, schema):
            ways = [True]
        elif schema.form.transposed:
            # A file as long as this, or one with the model's names on top, is the usual way round.
            top = {cells.text(0) for cells in grid.columns}
            is_usual = len(grid.columns[0]) > schema.column_count + FEW_VARIABLES
            ways = [False] if is_usual or top >= set(schema.feature_names) else [True, False]
    for way in ways:
        yield (
            replace(grid, columns=transposed(grid.columns), transposed=True, ragged=False)
            if way
            else grid
        )


def _starts_with_names(grid: Grid, schema: Schema) -> bool:
    """Whether the model's features are named down the first column."""
    first, count = grid.columns[0], len(schema.features)
    top = range(min(len(first), schema.column_count + FEW_VARIABLES))
    return count > 1 and set(schema.feature_names) <= set(map(first.text, top))


def _merit(table: Table, schema: Schema | None) -> tuple[bool, bool, bool]:
    """How unlike a cover sheet or a page of notes a table is."""
    if schema is not None:
        by_name = table.has_header and schema.has_header
        named = not by_name or all(table.find(name) is not None for name in schema.feature_names)
        fits = by_name or len(table.names) in map(len, schema.arrangements())
        return named, len(table.names) >= len(schema.features), fits or not table.form.transposed
    has_numbers = any(2 * cells.count(NUMBER) > len(cells) for cells in table.columns)
    return len(table.names) > 1, table.row_count >= 5, has_numbers or table.row_count >= 30


def _read_mat(
    path: Path, source: str, settings: DataSettings, schema: Schema | None, key: str
) -> Table:
    """`key` is the setting that names the variables."""
    variables = read_variables(path, source)
    digests: list[str] = []

    def named(name: str) -> Variable:
        file, _, name = (
            name.rpartition(":") if not name.lower().endswith(".mat") else (name, "", "")
        )
        if not file:
            return named_variable(name, variables, source, key)
        other = path.parent / file if (path.parent / file).is_file() else _existing_file(file)
        digests.append(sha256(other.read_bytes()).hexdigest())
        theirs = read_variables(other, file)
        name = name or only_choice([(each,) for each in theirs], theirs, file, key)[0].name
        return named_variable(name, theirs, file, key)

    if settings.variables != "auto":
        choice = tuple(map(named, settings.variables))
    else:
        choices = for_model(variables, schema) if schema else readings(variables)
        choice = only_choice(choices, variables, source, key)
        if len(choice) == 1 and (key != "variables" or not schema) and settings.target is None:
            refuse_labels_beside(path, source, choice[0], key)
    transpose = None if settings.transpose == "auto" else settings.transpose
    if len(choice) == 1 and choice[0].values.dtype == object and not choice[0].columns:
        table = _best_table([Grid(columns_of(choice[0].values.tolist()))], source, settings, schema)
        table = replace(table, form=replace(table.form, variables=(choice[0].name,)))
    else:
        table = table_of(choice, source, transpose, schema)
        if key == "variables":
            table = _noting_idle(table, settings, ("sheet", "header", "decimal", "encoding"))
    tests = () if schema else counterpart(choice, variables)
    if tests and settings.test is None and settings.test_variables == "auto":
        table = table.with_note(
            f"The test samples are {' and '.join(each.name for each in tests)}, whatever "
            "`test_size` says; `test_variables: []` overrules this."
        )
    return replace(
        table, sha256="".join(digests), test_variables=tuple(each.name for each in tests)
    )


def _existing_file(source: str) -> Path:
    # Unlike Path's, this leaves alone a ~ that names no home folder.
    path = Path(source if Path(source).exists() else os.path.expanduser(source))  # noqa: PTH111
    if path.is_file():
        return path
    if path.exists():
        raise UserError(f"{source} is a folder or a device. Name a data file.")
    hint = did_you_mean(
        path.name, [*(each.name for each in path.parent.glob("*.*")), *examples.SOURCES]
    )
    raise UserError(f"There is no file {source} (looked for {path.absolute()}).{hint}")
