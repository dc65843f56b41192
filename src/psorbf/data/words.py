"""What the text of one cell means: a number, a date, a mark for "no value", or just text."""

import re
import unicodedata
from math import nan
from typing import Literal

from psorbf.data.dates import LETTERS_OF_A_DATE, readings

# Kinds of cell. Plain integers, since they fill arrays.
EMPTY, NUMBER, DATE, MARKER, TEXT = range(5)

DecimalMark = Literal["point", "comma"]

UNSAVED = "#formula!"  # stands for a formula whose value the workbook does not hold

# Markers are gaps among numbers. Among text, fewer are: "None" is a fine category, "NA" a class.
GAPS_IN_LABELS = frozenset(
    {"?", "？", "nan", "nat", "<na>", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
    | {"#null!", "#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"}
    | {"#getting_data", "#python!", "<missing>", "<undefined>", UNSAVED}
)
GAPS_IN_CATEGORIES = GAPS_IN_LABELS | {"na", "n/a", "n.a.", "null"}
_MARKERS = GAPS_IN_CATEGORIES | {"none", "missing", "-", "--", "---", "–", "—", "——", "/", "\\"}
_MARKERS |= {".", "..", "...", "…", "无", "空", "缺", "缺失", "缺测", "－", "／"}
_MARKERS |= {"-nan", "nan(ind)", "-nan(ind)", "1.#qnan", "-1.#ind", "#na", "n.a", "\\n"}  # C, SQL

# Spreadsheets run text that starts like this, unless an apostrophe comes first.
FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)

_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_CODE = re.compile(r"0\d+|\d{16,}")  # a float would lose digits of 007, or of an identity number
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–。’\xa0\u202f\u2009", "--.'   "
)
_DRESSED = re.compile(
    r"'?(?P<sign>[-+]?)[$€£¥￥]? ?(?P<digits>-?[\d.,][\d.,' ]*?)"
    r"(?:(?:[eE]|[dD](?=[-+]))(?P<power>[-+]?\d+))? ?(?P<unit>[%€元年秒℃°]?|°C)"
)
_DIGITS = {
    "point": re.compile(r"(-?(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+))(?:\.(\d*))?"),
    "comma": re.compile(r"(-?(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+))(?:,(\d+))?"),
}
_BARE_PAIR = re.compile(r"\d\d?[-/ ,]+\d\d?")  # a range or a fraction as often as a date
_LONGEST_DATE = 48


def meaning(word: str) -> tuple[int, float]:
    """The kind of a stripped word and its value: days for a date, NaN where there is none."""
    if _PLAIN.fullmatch(word):
        return NUMBER, float(word)
    if not word:
        return EMPTY, nan
    lower = word.lower()
    if lower in _MARKERS:
        return MARKER, nan
    if lower.lstrip("+-") in ("inf", "infinity"):
        return NUMBER, -float("inf") if word[0] == "-" else float("inf")
    if word[0].isalpha() and not LETTERS_OF_A_DATE.match(lower):
        return TEXT, nan
    for mark in ("point", "comma"):
        if (number := number_of(word, mark)) is not None:
            return NUMBER, number
    found = readings(word) if len(word) <= _LONGEST_DATE and not _BARE_PAIR.fullmatch(word) else {}
    if not found:
        return TEXT, nan
    days = set(found.values())
    return DATE, days.pop() if len(days) == 1 else nan  # 01/02/2024 does not say which it is


def number_of(word: str, mark: DecimalMark) -> float | None:
    """Read a number as people write it: 1,234.5 or 1.234,5, 12%, $3, full-width digits."""
    dressed = _DRESSED.fullmatch(word.translate(_TO_ASCII))
    digits = dressed and _DIGITS[mark].fullmatch(dressed["digits"])
    if not dressed or not digits:
        return None
    whole = re.sub(r"[.,' ]", "", digits[1])
    power = int(dressed["power"] or 0) - 2 * (dressed["unit"] == "%")
    try:
        return float(f"{dressed['sign']}{whole}.{digits[2] or ''}e{power}")
    except ValueError:
        return None


def is_bare_number(word: str) -> bool:
    """Whether the number says all that the word does, unlike 007, 12% or $3."""
    return bool(_PLAIN.fullmatch(word.replace(",", "."))) and not _CODE.fullmatch(word)


def is_respelt(word: str) -> bool:
    """Whether a bare number would be written otherwise than as this word: 1.10, +86, 12E3."""
    return word != str(tidy(float(word.replace(",", "."))))


def tidy(number: float) -> int | float:
    """1.0 as 1."""
    return int(number) if number.is_integer() and abs(number) < 1e16 else number


def folded(word: str) -> str:
    """A name without the differences that nobody means: case, spaces, width, a final stop."""
    return "".join(unicodedata.normalize("NFKC", word).casefold().split()).removesuffix(".")
