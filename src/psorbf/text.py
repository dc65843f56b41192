"""Bytes to text, for data files and configs alike."""

from bs4.dammit import UnicodeDammit

LIKELY_ENCODINGS = ["utf-8", "gb18030", "cp1252"]


def decode(raw: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
    decoded = UnicodeDammit(raw, user_encodings=LIKELY_ENCODINGS)
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
