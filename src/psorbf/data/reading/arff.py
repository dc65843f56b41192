"""Weka's ARFF files, dense or sparse, to tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from psorbf.data.cells import Cells
from psorbf.data.table import MOST_VALUES, Table, counted
from psorbf.errors import UserError

_START = re.compile(r"(?:\s*%[^\r\n]*[\r\n])*\s*@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*"
    r"(?:\{(.*)\}|(?:numeric|real|integer|string|date)\b)",
    re.IGNORECASE,
)
_FIELD = re.compile(rf"(?:{_QUOTED}|[^,\t%])+|%.*")
_OUTPUTS = re.compile(r"^@outputs?\s(.*)", re.IGNORECASE | re.MULTILINE)  # KEEL's targets
_HEADER = 1_000_000  # characters
_NOT_PLAIN = re.compile(r"[\s'\"%<]|,,|,$")


def is_arff(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".arff" or bool(_START.match(text))


def read_arff(text: str, source: str) -> Table:
    lines = (
        (number, line)
        for number, line in enumerate(map(str.strip, re.split("\r\n?|\n", text)), 1)
        if line and line[0] != "%"
    )
    names: list[str] = []
    nominal: dict[int, list[str]] = {}
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            if attribute[2] is not None:
                nominal[len(names)] = list(map(_unquoted, _fields(attribute[2])))
            names.append(_unquoted(attribute[1]))
        elif not re.match(r"@(relation|inputs?|outputs?)\b", line, re.IGNORECASE):
            raise _fault(source, number, f"'{line[:60]}' declares no number, text, date or class")
    body = list(lines)
    if not names or not body:
        raise UserError(f"{source} has no data rows. It needs @attribute lines, @data and rows.")
    if len(body) * len(names) > MOST_VALUES:
        raise UserError(f"{source} holds more than {MOST_VALUES:,} values, which is the limit.")
    zeros = [next(iter(nominal.get(column, [])), "0") for column in range(len(names))]
    rows = [_row(line, zeros, source, number) for number, line in body]
    for column, declared in nominal.items():
        if strange := {row[column] for row in rows} - {"?", *declared}:
            at = next(at for at, row in enumerate(rows) if row[column] in strange)
            problem = f"'{rows[at][column][:60]}' is no value of '{names[column]}'"
            raise _fault(source, body[at][0], problem)
    by_column = enumerate(zip(*rows, strict=True))
    columns = [Cells.of(each) if at in nominal else _cells(each) for at, each in by_column]
    table = Table.of(source, columns, names)
    table = table.with_note(f"{source}: {counted(len(rows), 'row')} of {len(names)} attributes.")
    outputs = _fields(",".join(_OUTPUTS.findall(text, 0, _HEADER)))
    targets = tuple(column for column, name in enumerate(names) if name in outputs)
    file_rows = np.array([number for number, _ in body])
    return replace(table, file_rows=file_rows, categorical=tuple(nominal), targets=targets)


def _cells(words: Sequence[str]) -> Cells:
    try:
        return Cells.of_numbers(np.array([float("nan" if word == "?" else word) for word in words]))
    except ValueError:
        return Cells.of(words)


def _row(line: str, zeros: list[str], source: str, number: int) -> list[str]:
    if line[0] == "{" and line[-1] == "}":
        row = list(zeros)
        for field in _fields(line[1:-1]):
            index, _, value = field.partition(" ")
            if not index.isdecimal() or len(index) > 9 or int(index) >= len(row) or not value:
                raise _fault(source, number, f"'{field[:60]}' is no attribute's number and value")
            row[int(index)] = _unquoted(value.strip())
        return row
    row = line.split(",")
    if len(row) != len(zeros) or _NOT_PLAIN.search(line):
        fields = _fields(line)
        row = list(map(_unquoted, fields if len(fields) > 1 else line.split()))
    if len(row) != len(zeros) or line[0] == "{":
        raise _fault(source, number, f"{counted(len(row), 'value')} for {len(zeros)} attributes")
    return row


def _fields(text: str) -> list[str]:
    return [word for field in _FIELD.findall(text) if (word := field.strip()) and word[0] != "%"]


def _unquoted(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\([\\'\"%])", r"\1", field[1:-1])
    return "?" if field == "<null>" else field  # KEEL's gap


def _fault(source: str, number: int, problem: str) -> UserError:
    return UserError(
        f"{source}, line {number}: {problem}. Correct the line, or copy the file again if it was "
        "cut short."
    )
