"""Conditions such as `a + 2*b <= 600`. Their text is parsed as arithmetic, and never run."""

import ast
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np

from psorbf.analysis.run import place_of
from psorbf.analysis.values import coded
from psorbf.arrays import Floats
from psorbf.data.dataset import Feature
from psorbf.errors import UserError

LONGEST = 2000  # characters
# In a condition's unit: how far inside an inequality a point is put, so that it holds despite
# rounding, and what an equation may be out by.
MARGIN, TOLERANCE = 1e-10, 1e-9

Relation = Literal["<=", "<", "==", "!="]
Formula = Callable[[Floats], Any]  # of (rows, columns)

_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "min": np.minimum,
    "max": np.maximum,
}
# Each comparison as a relation of `sign * (left - right)` to zero.
_COMPARISONS: dict[type, tuple[Relation, int]] = {
    ast.LtE: ("<=", 1),
    ast.Lt: ("<", 1),
    ast.GtE: ("<=", -1),
    ast.Gt: ("<", -1),
    ast.Eq: ("==", 1),
    ast.NotEq: ("!=", 1),
}
_SPELLINGS = {"=": "==", "^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "÷": "/", "−": "-"}
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_POWER = "⁻?[⁰¹²³⁴-⁹]+"
_QUOTED = r"`[^`]+`|'[^']+'|\"[^\"]+\"|“[^”]+”"


@dataclass(frozen=True)
class Condition:
    """Holds where `excess` stands in `relation` to zero."""

    text: str
    formula: Formula
    relation: Relation
    columns: tuple[int, ...]  # that it reads
    unit: float = 1.0

    def scaled_by(self, values: Floats) -> Self:
        """With its variation over these rows as its unit, so that conditions weigh alike."""
        excess = self.excess(values)
        known = excess[~np.isnan(excess)]
        spread = np.ptp(np.quantile(known, [0.1, 0.9])) if len(known) else 0
        return replace(self, unit=float(spread) or 1.0)

    def excess(self, values: Floats) -> Floats:
        """(rows,); NaN where the arithmetic is undefined."""
        with np.errstate(all="ignore"):
            excess = self.formula(values) / self.unit
        return np.where(np.isfinite(excess), excess, np.nan)

    def breach(self, values: Floats) -> Floats:
        """0 where it holds, and elsewhere more the farther it is from holding."""
        excess = self.excess(values)
        holds = {
            "<=": excess <= MARGIN / 1000,
            "<": excess < 0,
            "==": np.abs(excess) <= TOLERANCE,
            "!=": np.abs(excess) > TOLERANCE,
        }[self.relation]
        return np.where(holds, 0, np.fmin(np.abs(excess) + TOLERANCE, 1000))

    def correction(self, values: Floats) -> Floats:
        """What the excess must lose in order to hold, as far as a small move can help."""
        excess = self.excess(values)
        if self.relation != "==":
            excess = np.maximum(excess + MARGIN, 0) * (self.relation != "!=")
        return np.where(np.isnan(excess), 0, excess)


def breaches(conditions: Sequence[Condition], values: Floats) -> Floats:
    """(rows, conditions)"""
    return np.reshape([each.breach(values) for each in conditions], (-1, len(values))).T


def parse_conditions(text: str, columns: Sequence[Feature]) -> list[Condition]:
    """One for each comparison: `1 < a < 2 and b = 3` has three."""
    if len(text) > LONGEST:
        raise UserError(f"A condition may have {LONGEST:,} characters. Split it into several.")
    try:
        tree = ast.parse(_with_placeholders(text, columns), mode="eval").body
        is_joined = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
        parts = tree.values if isinstance(tree, ast.BoolOp) and is_joined else [tree]
        return [condition for part in parts for condition in _compared(part, text, columns)]
    except SyntaxError, RecursionError, MemoryError:
        raise UserError(
            f"Cannot read the condition '{text}'. Compare arithmetic on columns, as in "
            f"\"a + 2*b <= 600\". It may use + - * / ^, brackets, 'and', {', '.join(_FUNCTIONS)}."
        ) from None


def _with_placeholders(text: str, columns: Sequence[Feature]) -> str:
    """The same in Python's syntax, with column i as `_i` and a category or date as its code."""
    names = [column.name for column in columns]
    rest, tokens = _plain(text).strip(), list[str]()
    while rest:
        is_compared = len(tokens) > 1 and tokens[-1][0] in "<>=!" and tokens[-2][0] == "_"
        column = columns[int(tokens[-2][1:])] if is_compared else None
        if column and column.holds_dates:
            word, *after = re.split(r"(?i) (?=and\b)", rest, maxsplit=1)
            tokens.append(repr(coded(word.strip("`'\"“”"), column)))
            rest = "".join(after)
            continue
        categories = column.categories if column and tokens[-1] in ("==", "!=") else ()
        kind, word, rest = _next_token(rest, categories or names)
        if column and categories:
            tokens.append(str(_place(word, categories, f"category of '{column.name}'")))
        elif kind == "number":
            tokens.append(repr(float(word)) if float(word) < np.inf else "1e999")
        elif kind == "sign":
            tokens.append(_SPELLINGS.get(word, word))
        elif kind == "keyword":
            tokens.append(word.lower())
        else:
            tokens.append(f"_{_place(word, names, 'column')}")
    return " ".join(tokens)


def _place(word: str, names: Sequence[str], kind: str) -> int:
    spelled = list(map(_plain, names))
    return spelled.index(word) if spelled.count(word) == 1 else place_of(word, names, kind)


def _next_token(text: str, names: Sequence[str]) -> tuple[str, str, str]:
    """Its kind, its text and the rest. The longest name wins, so names need no quotes."""
    # Beside a column `kg/m³`, that may be typed as kg/m3 too.
    spellings = {_plain(n) for name in names for n in (name, unicodedata.normalize("NFKC", name))}
    unlike_numbers = (name for name in spellings if not re.fullmatch(_NUMBER, name))
    known = "|".join(map(re.escape, sorted(unlike_numbers, key=len, reverse=True))) or "(?!)"
    calls = "|".join(_FUNCTIONS)
    for kind, pattern in (
        ("quoted", _QUOTED),
        ("name", rf"(?:{known})(?![\w(])"),
        ("keyword", rf"(?:and|or|not)\b|(?:{calls})(?=\s*\()"),
        ("number", _NUMBER),
        ("name", r"\w+(?: (?!(?:and|or)\b)[^\W\d]\w*)*"),
        ("sign", r"(?s)[<>=!]=|\*\*|."),
    ):
        if found := re.match(pattern, text, re.IGNORECASE):
            word = found[0][1:-1] if kind == "quoted" else found[0]
            if kind == "sign" and word not in _SPELLINGS and word[0] not in "<>=!+-*/(),":
                break
            return kind, word, text[found.end() :].lstrip()
    raise SyntaxError


def _plain(text: str) -> str:
    """Full-width signs as ordinary ones, and single spaces. 10³ is 10^3, and not 103."""
    return " ".join(unicodedata.normalize("NFKC", re.sub(_POWER, r"^\g<0>", text)).split())


def _compared(node: ast.expr, text: str, columns: Sequence[Feature]) -> list[Condition]:
    if not isinstance(node, ast.Compare):
        raise SyntaxError
    conditions = []
    for (left, right), sign in zip(pairwise([node.left, *node.comparators]), node.ops, strict=True):
        if type(sign) not in _COMPARISONS:
            raise SyntaxError
        relation, direction = _COMPARISONS[type(sign)]
        difference = (
            ast.BinOp(left, ast.Sub(), right)
            if direction > 0
            else ast.BinOp(right, ast.Sub(), left)
        )
        names = [each.id for each in ast.walk(difference) if isinstance(each, ast.Name)]
        read = tuple(sorted({int(name[1:]) for name in names if name[0] == "_"}))
        if not read:
            raise UserError(f"The condition '{text}' names no column. Quote a name like `400`.")
        value = right.operand if isinstance(right, ast.UnaryOp) else right  # a date before 1970
        is_choice = isinstance(left, ast.Name) and isinstance(value, ast.Constant)
        for column in (columns[index] for index in read):
            if column.holds_dates and not is_choice:
                raise UserError(
                    f"'{column.name}' holds dates or times, so a condition can only compare it "
                    f'with one, as in "{column.name} <= VALUE".'
                )
            if column.categories and not (is_choice and relation in ("==", "!=")):
                raise UserError(
                    f"'{column.name}' holds categories, so a condition can only say "
                    f'"{column.name} == {column.categories[0]}" or the same with !=.'
                )
        conditions.append(Condition(text, _formula(difference), relation, read))
    return conditions


def _formula(node: ast.expr) -> Formula:
    match node:
        case ast.Constant(value=float() | int() as number):
            return lambda _: float(number)
        case ast.Name(id=name) if name[0] == "_":
            return lambda values: values[:, int(name[1:])]
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _applied(_OPERATORS[type(op)], [left, right])
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _applied(_OPERATORS[type(op)], [operand])
        case ast.Call(ast.Name(id=name), arguments, []) if name in _FUNCTIONS:
            return _applied(_FUNCTIONS[name], arguments)
    raise SyntaxError


def _applied(function: np.ufunc, arguments: list[ast.expr]) -> Formula:
    if len(arguments) != function.nin:
        raise SyntaxError
    formulas = [_formula(argument) for argument in arguments]
    return lambda values: function(*(formula(values) for formula in formulas))
