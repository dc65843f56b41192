"""Bytes to text, for data files and configs alike."""

import codecs
from collections.abc import Sequence
from locale import getencoding
from math import inf

# The first that fits wins. benchmarks/text_encodings.py compares this list with others.
LIKELY_ENCODINGS = ("utf-8", "gbk", "gb18030", "cp1252")

# Python's names that the library knows by another. "mbcs" is what Windows calls ANSI.
_ALIASES = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "mbcs": getencoding()}


def decode(raw: bytes, encodings: Sequence[str] = LIKELY_ENCODINGS) -> tuple[str, str]:
    """The text and its encoding, or two empty texts. A byte-order mark comes before `encodings`.

    The library's own ranking is for prose: it takes some UTF-8 tables for GBK, and GBK for cp1252.
    """
    from charset_normalizer import from_bytes, utils

    encodings = [_ALIASES.get(codecs.lookup(name).name, name) for name in encodings]
    marked, mark = utils.identify_sig_or_bom(raw)
    unmarked = raw.removeprefix(mark)  # some exporters put UTF-8's mark before text in GBK
    tries = [(marked, raw)] if marked else []
    for encoding, content in [*tries, *((name, unmarked) for name in encodings)]:
        name = codecs.lookup(encoding).name
        if fits := from_bytes(content, cp_isolation=[name], threshold=inf):
            return str(fits[0]), name
    return "", ""
