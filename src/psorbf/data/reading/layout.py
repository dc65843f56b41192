"""Finding the table in a grid of cells, whatever the format of the file."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Bools, Ints
from psorbf.config.settings import DataSettings
from psorbf.data.cells import Cells
from psorbf.data.dataset import Form, Schema
from psorbf.data.reading.decimals import settle_decimals
from psorbf.data.reading.header import Heading, find_heading
from psorbf.data.reading.totals import not_samples
from psorbf.data.table import SPACES, Grid, Table, counted, distinct_names, place
from psorbf.data.words import EMPTY, NUMBER, TEXT
from psorbf.errors import UserError

_FEW_ROWS = 5


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308
def find_table(
    grid: Grid, source: str, settings: DataSettings, schema: Schema | None
) -> Table | None:
    """None if the grid has no data rows. A schema tells which names and widths to expect."""
    header = None if settings.header == "auto" else settings.header
    decimal = None if settings.decimal == "auto" else settings.decimal
    if not grid.columns:
        return None
    filled = np.array([cells.kinds != EMPTY for cells in grid.columns])  # (columns, rows)
    if not filled.any():
        return None
    block, dense = _main_block(filled)
    rows = np.flatnonzero(filled[dense].any(axis=0))
    after_gap = np.diff(rows, prepend=-1) > 1
    heading = find_heading(_cut(grid, dense, rows), after_gap, header, schema)
    header_rows = rows[list(heading.rows)]
    named = filled[np.ix_(block, header_rows)].any(axis=1)
    if schema is None and len(rows) > 10:
        named &= ~_is_scribble(filled, block, dense, len(header_rows))
    columns = _first_of_twins(grid, np.union1d(dense, block[named]), header_rows)
    if heading.start == len(rows):
        return None
    first = rows[heading.start - 1] + 1 if heading.rows else rows[heading.start]
    body = np.flatnonzero(filled[columns, first:].any(axis=0)) + first
    if not heading.rows:
        # With no names to go by, a column is the table's if it is inside it or has many values.
        if not grid.ragged:
            values = np.count_nonzero(filled[block, first:], axis=1)
            columns = np.union1d(columns, block[values > max(3, len(body) / 5)])
        inner = np.arange(columns[0], columns[-1] + 1)
        columns = _expected_columns(inner[filled[inner, first:].any(axis=1)], grid, body, schema)
    body = _without_repeated_header(grid, columns, body, header_rows)
    if not len(body):
        return None
    labels = [[grid.columns[column].spelling(row) for column in columns] for row in header_rows]
    names = [next(filter(None, each), "") for each in zip(*labels, strict=True)]
    table = Table(
        source,
        distinct_names(names or [""] * len(columns)),
        _cut(grid, columns, body),
        has_header=bool(labels),
        file_rows=body + 1,
        sheet=grid.sheet,
        other_names=labels[1:],
        form=Form(transposed=grid.transposed),
    )
    trained = schema.form.decimal if schema else None
    table = settle_decimals(table, decimal, grid.separator, trained)
    is_sample = ~not_samples(table)
    skipped, table = table.file_rows[~is_sample], table.take(is_sample)
    _refuse_shifted_rows(table, grid, columns, body[is_sample])
    strays = int(np.count_nonzero(np.delete(filled, columns, axis=0)[:, first:]))
    notes = (_describe(table, grid, heading, rows, skipped, strays), *table.notes)
    return replace(table, notes=notes)


def _main_block(filled: Bools) -> tuple[Ints, Ints]:
    """The columns that may be the table's, and those of them that surely are."""
    counts = np.array([np.count_nonzero(column) for column in filled])
    runs = np.cumsum(counts == 0)  # neighbours with no empty column between them share a run
    is_dense = 2 * counts > counts.max()
    # A column that stands alone, and is filled for many of the samples, is the table's too.
    is_alone = np.bincount(runs, counts > 0)[runs] == 1
    is_kept = np.isin(runs, runs[is_dense]) | (is_alone & (counts > max(10, counts.max() / 5)))
    block = np.flatnonzero(is_kept & (counts > 0))
    return block, np.flatnonzero(is_dense)


def _is_scribble(filled: Bools, block: Ints, dense: Ints, header_size: int) -> Bools:
    """For each column of the block: is it a label and a value or two beside the table?"""
    values = np.array([np.count_nonzero(filled[column]) for column in block]) - header_size
    return ((block < dense[0]) | (block > dense[-1])) & (values > 0) & (values <= 3)


def _first_of_twins(grid: Grid, columns: Ints, header_rows: Ints) -> Ints:
    """A second table under the same names, such as the test rows, adds no columns to the first."""
    first, *others = np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)
    if not others or not len(header_rows) or len(first) < 2:
        return columns
    names = [[grid.columns[c].text(header_rows[0]) for c in run] for run in (first, *others)]
    return first if all(each == names[0] for each in names) else columns


def _cut(grid: Grid, columns: Ints, rows: Ints) -> list[Cells]:
    unbroken = len(rows) > 0 and rows[-1] - rows[0] + 1 == len(rows)
    selection = slice(rows[0], rows[-1] + 1) if unbroken else rows  # a slice copies nothing
    return [grid.columns[column].take(selection) for column in columns]


def _expected_columns(columns: Ints, grid: Grid, body: Ints, schema: Schema | None) -> Ints:
    """Keep empty columns where they give the model's width: in a few rows, they are gaps."""
    if schema is None or len(columns) == schema.column_count:
        return columns
    widths = {len(kept) for kept in schema.arrangements()}
    choices = [np.arange(columns[0], columns[-1] + 1)]
    if len(body) <= _FEW_ROWS and grid.separator:
        choices.insert(0, np.arange(len(grid.columns)))
    return next((choice for choice in choices if len(choice) in widths), columns)


def _without_repeated_header(grid: Grid, columns: Ints, body: Ints, header_rows: Ints) -> Ints:
    for row in header_rows:
        repeats = body
        for column in columns:
            cells = grid.columns[column]
            if cells.kinds[row] == TEXT:
                repeats = repeats[cells.codes[repeats] == cells.codes[row]]
        texts = sum(grid.columns[column].kinds[row] == TEXT for column in columns)
        if len(repeats) and 2 * texts > len(columns):
            body = np.setdiff1d(body, repeats)
    return body


def _refuse_shifted_rows(table: Table, grid: Grid, columns: Ints, body: Ints) -> None:
    """In a text file, one separator too many or too few moves every later value."""
    last = table.columns[-1]
    if grid.separator == SPACES and last.count(EMPTY):
        raise UserError(
            f"{table.where(row=int((last.kinds == EMPTY).argmax()))}: there are fewer than "
            f"{len(columns)} values, and spaces cannot show which is missing. Write NaN for it."
        )
    if grid.ragged and columns[-1] + 1 < len(grid.columns):
        beyond = grid.columns[columns[-1] + 1].take(body)
        classes = set(last.distinct_words(TEXT).values())
        spilled = [code for code, word in beyond.distinct_words(TEXT).items() if word in classes]
        shifted = (beyond.kinds == NUMBER) | np.isin(beyond.codes, spilled)
        if shifted.any():
            raise UserError(
                f"{table.where(row=int(shifted.argmax()))}: there are more than {len(columns)} "
                f"values. Remove the extra one, or put quotes around a value that has "
                f"'{grid.separator}' in it."
            )


def _describe(
    table: Table, grid: Grid, heading: Heading, rows: Ints, skipped: Ints, strays: int
) -> str:
    parts = [f"{counted(table.row_count, 'row')} by {counted(len(table.names), 'column')}"]
    if grid.transposed:
        parts.append("once transposed (see `transpose`)")
    if grid.encoding not in (None, "utf-8"):
        parts.append(f"read as {grid.encoding} (see `encoding`)")
    parts.append(f"names in row {rows[heading.rows[0]] + 1}" if heading.rows else "no header")
    if heading.start > bool(heading.rows):
        parts.append(f"data from row {table.file_rows[0]}")
    if len(skipped):
        which = ", ".join(map(str, skipped[:6])) + ", ..." * (len(skipped) > 6)
        parts.append(f"ignored {counted(len(skipped), 'row')} of totals or remarks ({which})")
    if strays:
        parts.append(f"ignored {counted(strays, 'cell')} beside it")
    return f"{place(table.source, table.sheet)}: {', '.join(parts)}."
