"""The first lines of a text file: its separator, and the comments and titles above its table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from psorbf.data.cells import Cells
from psorbf.data.reading.separators import find_separator, split, usual_width
from psorbf.data.table import SPACES, Grid
from psorbf.data.words import NUMBER, TEXT, meaning

LINE = re.compile(r"[^\r\n]*(?:\r+\n|[\r\n])|[^\r\n]+")

_LINES = 120
_CHARACTERS = 100_000
_LINES_JUDGED = 30
_COMMENT = re.compile(r"\s*(?:[#%]+|//|```)\s*")
_DIRECTIVE = re.compile(r'"?sep=([^"\r\n])"?\s*$', re.IGNORECASE)


@dataclass(frozen=True)
class Opening:
    lines: list[str]  # as many as in the file, but rewritten so that they split as they should
    size: int  # in the file's characters
    separator: str
    width: int  # the usual number of fields
    is_a_row_a_line: bool  # so that any parser would skip the same text

    def grid(self, columns: Sequence[Cells], encoding: str) -> Grid:
        return Grid(columns, None, self.separator, encoding, ragged=len(columns) > self.width)


def read_opening(text: str) -> Opening:
    lines: list[str] = []
    rows: list[str] = []
    quotes = 0
    for match in LINE.finditer(text):
        lines.append(line := match[0])
        if line.strip() and not _COMMENT.match(line) and not _DIRECTIVE.match(line):
            rows.append(line)
            quotes += line.count('"')
        is_wide = match.end() > _CHARACTERS and len(rows) >= _LINES // 10
        if len(rows) >= _LINES * (1 + quotes % 2) or (is_wide and not quotes % 2):  # not in a cell
            break
    judged = (rows or lines)[-_LINES_JUDGED:]  # the last, which are past any title
    declared = _DIRECTIVE.match(text)
    separator = (declared and declared[1]) or find_separator(judged)
    width = usual_width(split(judged, separator))
    simple = all(
        each.count('"') % 2 == 0 and each.count("\r") == each.endswith("\r\n") for each in lines
    )
    return Opening(_tidied(lines, separator, width), sum(map(len, lines)), separator, width, simple)


def _tidied(lines: list[str], separator: str, width: int) -> list[str]:
    """Rewrite the lines above the first number."""
    lines = list(lines)
    preamble = _preamble_size(lines, separator, width)
    for index, line in enumerate(lines):
        fields = next(split([line], separator))
        if index < preamble or _DIRECTIVE.match(line):
            lines[index] = "\n"
        elif comment := _COMMENT.match(line):
            names = next(split([line[comment.end() :]], separator))
            is_header = len(names) == width and any(meaning(name)[0] == TEXT for name in names)
            # "# x,y" is how NumPy writes a header; "# of cycles" and "% water" are names.
            if is_header and (len(fields) != width or re.match("# (?!of )", line)):
                lines[index] = line[comment.end() :]
            elif len(fields) != width:
                lines[index] = "\n"
        elif len(fields) == width and any(meaning(field)[0] == NUMBER for field in fields):
            break
        elif separator == SPACES and len(fields) > width:
            if all(meaning(field)[0] == NUMBER for field in fields):
                break
            lines[index] = " ".join(f'"{name}"' for name in _spaced_names(line, width))
    return lines


def _preamble_size(lines: list[str], separator: str, width: int) -> int:
    """An instrument's settings: short lines such as "Rate,100", and then an empty one."""
    size, has_setting = 0, False
    for index, line in enumerate(lines):
        kinds = [meaning(field.strip())[0] for field in next(split([line], separator))]
        if len(kinds) >= width or kinds[:1] == [NUMBER]:
            break
        has_setting = has_setting or NUMBER in kinds
        if has_setting and not kinds:
            size = index
    return size


def _spaced_names(line: str, width: int) -> list[str]:
    """Names with spaces in them are set further apart, or end in a unit. All else is a title."""
    line = line.strip().replace('"', "")
    for gap in (r"\s{2,}|\t", r"\s+(?![(\[\s])"):
        if len(names := re.split(gap, line)) == width:
            return names
    return [line]
