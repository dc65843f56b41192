"""The bulk of a long text file, through pandas' parser, which is ten times faster than `csv`."""

import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from psorbf.data.cells import Cells
from psorbf.data.reading.decimals import vote
from psorbf.data.table import SPACES
from psorbf.data.words import DATE, MARKER, NUMBER, TEXT, DecimalMark, is_bare_number, is_respelt

_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3})?)?)?")
_IDS = re.compile(r"(?:(?:[A-PR-Za-pr-z]|[Ii][Dd]|[Ss]ample)[-_]?\d++\0)++")


def read_rest(
    top: Sequence[Cells], tail: Sequence[Cells], utf8: Path | BytesIO, skip: int, separator: str
) -> list[Cells] | None:
    """The columns `top`, continued from `utf8` after `skip` lines; None if that is too irregular.

    `tail` is the file's last rows. With `top`, it shows which columns must be kept as text.
    """
    import pandas as pd

    samples = [cells.take(slice(len(cells) // 4, None)) for cells in top]
    for column, cells in enumerate(tail[: len(top)]):
        samples[column] = samples[column].followed_by(cells)
    voted = "point" if separator == "," else vote(samples)
    mark = "," if voted == "comma" else "."
    numeric = {column for column, cells in enumerate(samples) if _only_numbers(cells, voted)}
    # Not "category", under which pandas reads 007 as 7 and 3.10 as 3.1.
    as_text = {column: object for column in range(len(top)) if column not in numeric}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # `Cells` takes mixed values
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns of lost cells
        try:
            frame = pd.read_csv(
                utf8,
                compression=None,
                skiprows=skip,
                sep=r"\s+" if separator == SPACES else separator,
                decimal=mark,
                names=range(len(top)),
                index_col=False,
                dtype=as_text or None,
                keep_default_na=False,
                na_values={c: ["", *samples[c].distinct_words(MARKER).values()] for c in numeric},
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except ValueError, pd.errors.ParserWarning:
            return None
    rest = [series for _, series in frame.items()]
    with ThreadPoolExecutor(2) as pool:  # copying long columns takes a third as long as parsing
        each = pool.map if len(frame) > len(top) else map
        return list(each(lambda cells, series: cells.followed_by(_cells(series)), top, rest))


def _only_numbers(cells: Cells, mark: DecimalMark | None) -> bool:
    """Whether nothing is lost with the words: 3.10 among few values may be a version."""
    other_marks = {"point": ",", "comma": ".", None: ",."}[mark]
    words = cells.distinct_words(NUMBER).values()
    bare = all(map(is_bare_number, words)) and not set(other_marks) & set("".join(words))
    if bare and (2 * len(words) < len(cells) or "+" in {word[0] for word in words}):
        bare = not any(is_respelt(word) and not word.endswith(".0") for word in words)
    return bare and cells.count(NUMBER) > 0 and not cells.count(TEXT) + cells.count(DATE)


def _cells(series: Any) -> Cells:
    if series.dtype.kind in "fi":
        return Cells.of_numbers(series.to_numpy(np.float64))
    codes, distinct = series.factorize(use_na_sentinel=False)
    words = distinct.tolist()
    return (_in_bulk(words) or Cells.of(words)).take(codes)


def _in_bulk(words: list[Any]) -> Cells | None:
    """A column with a word for each row, if all are timestamps or all are IDs such as S17."""
    count = len(words)
    try:
        if count and _ISO.fullmatch(words[0]) and len(set(map(len, words))) == 1:
            kind, numbers = DATE, np.array(words, "datetime64[ms]").astype(np.int64) / 86_400_000
        elif _IDS.fullmatch("\0".join(words) + "\0"):
            kind, numbers = TEXT, np.full(count, np.nan)
        else:
            return None
    except TypeError, ValueError:
        return None
    return Cells(np.full(count, kind, np.uint8), numbers, np.arange(count) + 1, ["", *words])
