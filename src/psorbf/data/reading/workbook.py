"""Workbooks (xlsx, xlsm, xlsb, xls, ods) to grids."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from psorbf.data.reading.sheet_xml import ods_merges, refuse_far_cell, sheet_xml, unsaved_formulas
from psorbf.data.table import Grid, columns_of, place
from psorbf.data.words import UNSAVED
from psorbf.errors import UserError, did_you_mean

_UNNAMED = re.compile(r"(Sheet|工作表|Tabelle|Feuil|Hoja)\d+|WpsReserved_.*")


def read_sheets(
    raw: bytes, source: str, sheet: int | str | None, *, must_exist: bool
) -> Iterator[Grid]:
    """The chosen sheet, or else every sheet in turn, the hidden ones last."""
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(raw))
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets]
        chosen = None if sheet is None else _find_sheet(names, sheet)
        if sheet is not None and chosen is None and must_exist:
            raise UserError(
                f"{source} has no sheet '{sheet}'.{did_you_mean(str(sheet), names)} "
                f"Set `sheet` to one of: {', '.join(names)}."
            )
        sheets.sort(key=lambda each: each.visible != SheetVisibleEnum.Visible)
        for name in [chosen] if chosen else [each.name for each in sheets]:
            others = [each for each in names if each != name and not _UNNAMED.fullmatch(each)]
            yield Grid(columns_of(_rows(book, name, raw, source)), sheet=name, other_sheets=others)
    except (CalamineError, OSError, BadZipFile, ParseError, zlib.error) as error:
        raise UserError(
            f"{source} cannot be read as a workbook ({error}). It may be damaged or protected by "
            "a password: open it in a spreadsheet program and save it again as .xlsx or .csv."
        ) from error


def _rows(book: CalamineWorkbook, name: str, raw: bytes, source: str) -> list[list[Any]]:
    where = place(source, name)
    xml = sheet_xml(raw, name, where)
    refuse_far_cell(xml, where)
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), ods_merges(raw, name)
    rows = sheet.to_python(skip_empty_area=False)
    for row, column in unsaved_formulas(xml, raw):
        if row < len(rows):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNSAVED
    # A label merged down a column belongs to each of its rows.
    for (top, left), (bottom, right) in merged:
        for cells in rows[top + 1 : bottom + 1]:
            if left == right < len(cells):
                cells[left] = rows[top][left]
    return rows


def _find_sheet(names: list[str], sheet: int | str) -> str | None:
    for name in names:
        if name.strip().casefold() == str(sheet).strip().casefold():
            return name
    number = int(sheet) if str(sheet).isdecimal() else 0
    return names[number - 1] if 1 <= number <= len(names) else None
