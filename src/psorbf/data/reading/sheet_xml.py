"""What calamine does not tell of a sheet, read from the workbook's own XML."""

import re
from io import BytesIO
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from psorbf.data.table import MOST_VALUES
from psorbf.errors import UserError

_Cell = tuple[int, int]  # row and column, from 0

_FILLED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</c>)')
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"([^>]*)><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?'
)
_SMALL_AREA = 1_000_000
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _part(raw: bytes, name: str, where: str = "The workbook") -> bytes:
    if not raw.startswith(b"PK"):
        return b""
    with ZipFile(BytesIO(raw)) as archive:
        if name not in archive.namelist():
            return b""
        if archive.getinfo(name).file_size > 20 * MOST_VALUES:
            raise UserError(f"{where} would unpack to over 2 GB, the limit. Save it as .csv.")
        return archive.read(name)


def sheet_xml(raw: bytes, name: str, where: str) -> bytes:
    """Empty, unless the workbook is an .xlsx."""
    book, links = _part(raw, "xl/workbook.xml"), _part(raw, "xl/_rels/workbook.xml.rels")
    if not book or not links:
        return b""
    paths = {link.get("Id"): link.get("Target", "") for link in fromstring(links)}
    for sheet in fromstring(book).iterfind(".//{*}sheet"):
        for key, value in sheet.items():
            if sheet.get("name") == name and key.endswith("}id") and value in paths:
                return _part(raw, "xl/" + paths[value].removeprefix("/xl/"), where)
    return b""


def refuse_far_cell(xml: bytes, where: str) -> None:
    """Calamine fills the whole rectangle up to the farthest cell."""
    last = _FILLED.match(xml, max(xml.rfind(b"<c ", 0, xml.rfind(b"</c>")), 0))
    allowed = max(_SMALL_AREA, 60 * xml.count(b"</c>"))
    widest = 16_384 if re.search(rb'<c r="[A-Z]{3}', xml) else 702
    widest = widest if re.search(rb'<c r="[A-Z]{2}', xml) else 26
    if not last or widest * int(last[2]) <= allowed:
        return
    right = max(set(re.findall(rb'<c r="([A-Z]{1,3})\d+"[^>]*[^/]>', xml)) | {b"A"}, key=_column)
    width, height = _column(right) + 1, int(last[2])
    if width * height > allowed:
        is_low = height / 1_048_576 >= width / 16_384
        far = last if is_low else next(m for m in _FILLED.finditer(xml) if m[1] == right)
        raise UserError(
            f"{where}: cell {(far[1] + far[2]).decode()} lies far from the table. Delete it (in "
            "Excel, Ctrl+End goes there), or copy the table to a new sheet."
        )


def unsaved_formulas(xml: bytes, raw: bytes) -> list[_Cell]:
    """Programs that write formulas store no value for them, or a 0 to be computed on opening."""
    formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
    are_zeros = len(formulas) > 1 and all(value == b"0" for *_, value in formulas)
    are_zeros = are_zeros and b"fullCalcOnLoad" in _part(raw, "xl/workbook.xml")
    return [
        (int(row) - 1, _column(letters))
        for letters, row, attributes, value in formulas
        if are_zeros or (not value and b't="str"' not in attributes)
    ]


def ods_merges(raw: bytes, name: str) -> list[tuple[_Cell, _Cell]]:
    xml = _part(raw, "content.xml")
    merges = []
    for sheet in fromstring(xml).iter(f"{_TABLE}table") if b"rows-spanned" in xml else ():
        top = 0
        for row in sheet.iter(f"{_TABLE}table-row") if sheet.get(f"{_TABLE}name") == name else ():
            left = 0
            for cell in row:
                down, across = (
                    int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")
                )
                if down > 1:
                    merges.append(((top, left), (top + down - 1, left + across - 1)))
                left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
    return merges


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
