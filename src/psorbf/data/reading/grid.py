"""All the cells of a sheet or a text file, before anything is known about the table in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from psorbf.data.cells import Cells

SPACES = " "  # as a separator: any run of spaces and tabs


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Cells]
    sheet: str | None = None
    separator: str | None = None  # None for a workbook
    encoding: str | None = None
    ragged: bool = False  # some lines of text have more fields than most
    other_sheets: Sequence[str] = ()  # those that the user gave a name


def columns_of(rows: Sequence[Sequence[Any]]) -> list[Cells]:
    return [Cells.of(values) for values in zip_longest(*rows, fillvalue="")]
