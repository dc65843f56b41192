"""Whether 1,234 is a little more than one or more than a thousand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from psorbf.data.cells import Cells
from psorbf.data.table import Table
from psorbf.data.words import NUMBER, DecimalMark, number_of
from psorbf.errors import UserError

_USUAL_WITH: dict[str | None, DecimalMark] = {",": "point", ";": "comma"}
_VOTERS = 2000


def vote(columns: Sequence[Cells]) -> DecimalMark | None:
    """The decimal mark of most of the numbers that can be read in only one way."""
    lead = 0
    for cells in columns:
        for word in list(cells.distinct_words(NUMBER).values())[: max(_VOTERS // len(columns), 5)]:
            lead += (number_of(word, "comma") is None) - (number_of(word, "point") is None)
    return None if lead == 0 else "point" if lead > 0 else "comma"


def settle_decimals(
    table: Table, setting: DecimalMark | None, separator: str | None, trained: DecimalMark | None
) -> Table:
    """Read the numbers that could go either way as the rest of the table is written, or failing
    that, as the training data was."""
    with_commas = [column for column, cells in enumerate(table.columns) if _with_comma(cells)]
    if not with_commas and not setting and separator == ",":
        return replace(table, form=replace(table.form, decimal="point"))
    usual = _USUAL_WITH.get(separator) if with_commas else None
    mark = setting or vote(table.columns) or usual or trained
    if mark is None and _has_thousands(table, separator):
        mark = "comma"
    table = replace(table, form=replace(table.form, decimal=mark))
    if mark == "comma":
        columns = [_read_with_comma(cells) for cells in table.columns]
        note = "Commas are decimal marks, so 1.234 is over a thousand (`decimal` overrules this)."
        return replace(table, columns=columns).with_note(note)
    if setting is None:
        for column in with_commas:
            _refuse_ambiguous(table, column, mark)
    return table


def _has_thousands(table: Table, separator: str | None) -> bool:
    """987 beside 1.234: with a decimal point, it would have three decimals too.

    But a 25 that was typed in among 24.125 and 26.250 shows nothing, nor does the code 999.
    """
    doubtful = None
    for column, cells in enumerate(table.columns):
        words = cells.distinct_words(NUMBER).values()
        dotted = [number_of(word, "point") or 0 for word in words if "." in word]
        whole = [int(word) for word in words if word.isdecimal() and 1 < len(word) < 4]
        if len(dotted) >= 3 and whole:
            above = {number for number in whole if number > 2 * max(dotted)} - {99, 999}
            if separator == ";" or len(above) >= 3:
                return True
            doubtful = (column, min(above), max(dotted)) if above else doubtful
    if doubtful:
        column, small, large = doubtful
        raise UserError(
            f"{table.where(column)} has {small} beside {large:.3f}. Set `decimal: point`, or "
            "`decimal: comma` if its points set off thousands."
        )
    return False


def _with_comma(cells: Cells) -> dict[int, str]:
    every_word = "".join(cells.words)
    words = cells.distinct_words(NUMBER) if "," in every_word or "，" in every_word else {}
    return {code: word for code, word in words.items() if "," in word or "，" in word}


def _read_with_comma(cells: Cells) -> Cells:
    by_code, words = np.full(len(cells.words), np.nan), list(cells.words)
    for code, word in cells.distinct_words(NUMBER).items():
        if (number := number_of(word, "comma")) is not None:
            by_code[code] = number
            words[code] = word.replace(".", "").replace(",", ".")  # our own files use points
    reread = by_code[cells.codes]
    return replace(cells, numbers=np.where(np.isnan(reread), cells.numbers, reread), words=words)


def _refuse_ambiguous(table: Table, column: int, mark: DecimalMark | None) -> None:
    cells = table.columns[column]
    words = _with_comma(cells)
    thousands = {code for code, word in words.items() if number_of(word, "point") is not None}
    ambiguous = [code for code in thousands if number_of(words[code], "comma") is not None]
    if not ambiguous or len(ambiguous) < len(thousands):  # 1,234.5 in the same column settles it
        return
    # Among fractions, 1,234 is as likely a slip of the finger as a whole number.
    if mark is None or np.any(cells.numbers[np.isfinite(cells.numbers)] % 1):
        row = int(np.isin(cells.codes, ambiguous).argmax())
        word = cells.text(row)
        raise UserError(
            f"{table.where(column, row)}: '{word}' could be {number_of(word, 'point'):g} or "
            f"{number_of(word, 'comma'):g}. Set `decimal: point` for the first, or "
            "`decimal: comma` for the second."
        )
