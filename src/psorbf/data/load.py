"""From a path or `example:NAME` to a table, and from the settings to datasets."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

from psorbf.config.settings import EXAMPLE_PREFIX, DataSettings
from psorbf.data import examples
from psorbf.data.columns.training import training_set
from psorbf.data.dataset import Dataset, Schema
from psorbf.data.match import Matched, match_table
from psorbf.data.reading.decimals import settle_decimals
from psorbf.data.reading.delimited import read_text
from psorbf.data.reading.grid import Grid
from psorbf.data.reading.layout import find_table
from psorbf.data.reading.workbook import is_workbook, read_sheets
from psorbf.data.table import Table, listed
from psorbf.data.words import NUMBER
from psorbf.errors import UserError, did_you_mean


def load_data(settings: DataSettings) -> tuple[Dataset, Dataset | None]:
    """The data, and the test data if there is any. The second has no influence on the first."""
    if settings.data is None:
        raise UserError("No data was given. Name a file or example:wine, or set `data`.")
    data = training_set(read_table(settings.data, settings), settings)
    if settings.test is not None:
        table = _read(settings.test, settings, data.schema, borrowed=True)
    elif (own := examples.test_table(settings.data)) is not None:
        table = own
    else:
        return data, None
    test = match_table(table, data.schema, target=True).labelled
    if test is None:
        raise UserError(
            f"{table.where()} has no values of the target {listed(data.schema.targets)}, so it "
            "cannot be the `test` file. Add them, or use `psorbf predict` on it after training."
        )
    return data, test


def read_table(source: str, settings: DataSettings) -> Table:
    return _read(source, settings, None)


def read_for_model(source: str, settings: DataSettings, schema: Schema) -> tuple[Table, Matched]:
    table = _read(source, settings, schema)
    return table, match_table(table, schema)


def _read(
    source: str, settings: DataSettings, schema: Schema | None, *, borrowed: bool = False
) -> Table:
    """`borrowed` settings were written for another file, so apply only where they fit."""
    if source.startswith(EXAMPLE_PREFIX):
        return examples.table(source)
    try:
        path = _existing_file(source)
        with path.open("rb") as stream, ThreadPoolExecutor(1) as pool:
            digest = pool.submit(file_digest, stream, "sha256")  # as slow as parsing a long file
            table = _best_table(path, source, settings, schema, borrowed)
            return replace(table, sha256=digest.result().hexdigest())
    except OSError as error:
        raise UserError(
            f"Cannot read {source}: {error.strerror or error}. If another program has it open, "
            "close it there."
        ) from error


def _best_table(
    path: Path, source: str, settings: DataSettings, schema: Schema | None, borrowed: bool
) -> Table:
    header = None if settings.header == "auto" or borrowed else settings.header
    found = []
    for grid in _grids(path, source, settings, borrowed):
        if table := find_table(grid, source, header, schema):
            found.append((table, grid.separator))
            if all(_merit(table, schema)):
                break
    if not found:
        sheet = "" if settings.sheet is None else f" in sheet '{settings.sheet}'; check `sheet`"
        raise UserError(f"{source} has no data rows{sheet}. It needs a row for each sample.")
    table, separator = max(found, key=lambda each: _merit(each[0], schema))
    decimal = None if settings.decimal == "auto" else settings.decimal
    return settle_decimals(table, decimal, separator)


def _merit(table: Table, schema: Schema | None) -> tuple[bool, bool, bool]:
    """How unlike a cover sheet or a page of notes a table is."""
    if schema is not None:
        by_name = table.has_header and schema.has_header
        named = not by_name or all(table.find(name) is not None for name in schema.feature_names)
        return named, len(table.names) >= len(schema.features), True
    has_numbers = any(2 * cells.count(NUMBER) > len(cells) for cells in table.columns)
    return len(table.names) > 1, table.row_count >= 5, has_numbers or table.row_count >= 30


def _grids(path: Path, source: str, settings: DataSettings, borrowed: bool) -> Iterable[Grid]:
    if is_workbook(path):
        return read_sheets(path.read_bytes(), source, settings.sheet, must_exist=not borrowed)
    encodings = None
    if settings.encoding:
        encodings = ["utf-8", settings.encoding] if borrowed else [settings.encoding]
    return [read_text(path, source, encodings)]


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
