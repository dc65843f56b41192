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
    """The text and its encoding, or two empty texts. A byte-order mark overrules `encodings`.

    The library's own ranking is for prose: it takes some UTF-8 tables for GBK, and GBK for cp1252.
    """
    from charset_normalizer import from_bytes, utils

    encodings = [_ALIASES.get(codecs.lookup(name).name, name) for name in encodings]
    marked = utils.identify_sig_or_bom(raw)[0]
    allowed = [codecs.lookup(name).name for name in ([marked] if marked else encodings)]
    matches = from_bytes(raw, cp_isolation=allowed, threshold=inf, preemptive_behaviour=False)
    fits = {codecs.lookup(name).name: m for m in matches for name in m.could_be_from_charset}
    return next(((str(fits[name]), name) for name in allowed if name in fits), ("", ""))
