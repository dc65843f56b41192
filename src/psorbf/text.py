"""Bytes to text, for data files and configs alike."""

import logging
from collections.abc import Sequence

# The first that fits wins. benchmarks/text_encodings.py compares this list with others.
LIKELY_ENCODINGS = ("utf-8", "gbk", "gb18030", "cp1252")

# The library logs a warning about every empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(raw: bytes, encodings: Sequence[str] = LIKELY_ENCODINGS) -> tuple[str, str]:
    """Return the text and the name of its encoding. A byte-order mark overrules `encodings`.

    Both are empty if none fits. Bytes are never replaced, and the library's own guesses are not
    taken, since they depend on whether a detector such as chardet happens to be installed.
    """
    from bs4.dammit import UnicodeDammit  # 90 ms that a run on a workbook need not pay

    decoded = UnicodeDammit(raw, user_encodings=encodings)
    encoding = decoded.original_encoding or "utf-8"
    allowed = (*encodings, "utf-8", decoded.detector.sniffed_encoding)
    if encoding not in allowed or (decoded.contains_replacement_characters and decoded.markup):
        return "", ""
    return decoded.unicode_markup or "", encoding
