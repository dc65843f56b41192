"""A file's cells: the whole grid, and the table of data rows and names that is found in it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Bools, Ints
from psorbf.data.cells import Cells
from psorbf.data.dataset import Form
from psorbf.data.words import folded

MOST_VALUES = 100_000_000  # in a file that is packed or sparse
SPACES = " "  # as a separator: any run of spaces and tabs


@dataclass(frozen=True)
class Grid:
    """All the cells of a sheet or a text file."""

    columns: Sequence[Cells]
    sheet: str | None = None
    separator: str | None = None  # None for a workbook
    encoding: str | None = None
    ragged: bool = False  # some lines of text have more fields than most
    other_sheets: Sequence[str] = ()  # those that the user gave a name
    transposed: bool = False  # the columns are the file's rows


@dataclass(frozen=True)
class Table:
    source: str
    names: tuple[str, ...]  # distinct; column_1, column_2, ... where the file has none
    columns: Sequence[Cells]
    has_header: bool
    file_rows: Ints  # 1-based, as a spreadsheet program shows them
    sheet: str | None = None
    sha256: str = ""
    notes: tuple[str, ...] = ()
    other_names: Sequence[Sequence[str]] = ()  # further header rows
    form: Form = field(default_factory=Form)
    targets: tuple[int, ...] = ()  # where the file itself says which they are
    categorical: tuple[int, ...] = ()  # likewise
    test_variables: tuple[str, ...] = ()  # of a .mat file that holds test samples too
    codes: dict[int, tuple[float, ...]] = field(default_factory=dict)  # see `columns.missing`

    @classmethod
    def of(cls, source: str, columns: Sequence[Cells], names: Sequence[str] | None) -> Self:
        """A table that comes from no file, so needs no finding."""
        rows = np.arange(1, len(columns[0]) + 1 if columns else 1)
        return cls(source, distinct_names(names or [""] * len(columns)), columns, bool(names), rows)

    @property
    def row_count(self) -> int:
        return len(self.file_rows)

    def as_columns(self, as_numbers: Collection[int] = ()) -> list[tuple[str, NDArray[Any]]]:
        """The columns as the user wrote them, in the form that `write_table` takes."""
        written = [c.as_written(exact=at not in as_numbers) for at, c in enumerate(self.columns)]
        return list(zip(self.names, written, strict=True))

    def take(self, rows: Bools) -> Self:
        if rows.all():
            return self
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, file_rows=self.file_rows[rows])

    def with_note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def find(self, name: str) -> int | None:
        """The column of this name, or the only one that differs from it by case or spaces."""
        if name in self.names:
            return self.names.index(name)
        for names in (self.names, *self.other_names):
            alike = [column for column, each in enumerate(names) if folded(each) == folded(name)]
            if len(alike) == 1:
                return alike[0]
        return None

    def describe_place(self) -> str:
        first, last = self.file_rows[[0, -1]]
        header = "under a header" if self.has_header else "without a header"
        return f"{self.where()}, rows {first:,} to {last:,}, {header}"

    def is_named(self, column: int) -> bool:
        return self.names[column] != _default_name(column)

    def where(self, column: int | None = None, row: int | None = None) -> str:
        """The start of a message about the table, a column or a cell."""
        parts = [place(self.source, self.sheet)]
        if row is not None:
            parts.append(f"{'sample' if self.form.transposed else 'row'} {self.file_rows[row]}")
        if column is not None:
            parts.append(f"column '{self.names[column]}'")
        return ", ".join(parts)


def columns_of(rows: Sequence[Sequence[Any]]) -> list[Cells]:
    return [Cells.of(values) for values in zip_longest(*rows, fillvalue="")]


def place(source: str, sheet: str | None) -> str:
    return source if sheet is None else f"{source}, sheet '{sheet}'"


def distinct_names(written: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    taken = set(written)
    for column, text in enumerate(written):
        name = base = " ".join(text.split()) or _default_name(column)
        copy = 1
        while name in names or (name != base and name in taken):
            copy += 1
            name = f"{base}_{copy}"
        names[name] = None
    return tuple(names)


def listed(items: Iterable[object], limit: int = 6) -> str:
    """Quoted for a message, and cut short."""
    quoted = [f"'{item}'" for item in items]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _default_name(column: int) -> str:
    return f"column_{column + 1}"
