"""Where figures are made and saved, in one style and in fonts that can draw the users' text."""

import logging
import unicodedata
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import matplotlib
from matplotlib.figure import Figure

from psorbf.config.settings import Plots
from psorbf.output.figures.fonts import choose_families, undrawable
from psorbf.output.figures.png import BORDER, write_png
from psorbf.output.figures.style import STYLE, colors
from psorbf.output.files import whole_file

__all__ = ["Canvas", "colors", "text_width"]

LONGEST_LABEL = 32  # in Latin letters; a Chinese character counts as two
FONT_HINT = (
    "No installed font can draw some of the names, so the figures number them in order. "
    "For Chinese, Japanese or Korean, add the cjk extra's font: pip install noto-cjk-sans-otc"
)
UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Canvas:
    """Make and save figures inside `with`. `texts` is all the users' text that will be drawn.

    Mathtext is off, so a logarithmic axis needs `ticks.log_axis`. Give a legend its handles and
    labels explicitly, or it skips a label that begins with an underscore.
    """

    def __init__(self, folder: Path, plots: Plots, texts: Iterable[str]) -> None:
        self.folder, self.plots = folder, plots
        self.hints: list[str] = []
        self._characters = set(_one_line("".join(texts)))
        self._families: list[str] = []
        self._restore = ExitStack()

    def __enter__(self) -> Self:
        # A font without a regular weight is logged once for each size of text.
        log = logging.getLogger("matplotlib.font_manager")
        self._restore.callback(log.setLevel, log.level)
        log.setLevel(logging.ERROR)
        # From matplotlib's defaults, since a user's own settings may ask for LaTeX or a layout.
        defaults: Any = matplotlib.rcParamsDefault
        style: Any = {key: defaults[key] for key in defaults if key != "backend"} | STYLE
        self._restore.enter_context(matplotlib.rc_context(style))
        self._families = choose_families(self._characters)
        matplotlib.rcParams["font.family"] = self._families
        # Journals want type 42, but it cannot hold the PostScript outlines of many CJK fonts.
        matplotlib.rcParams["pdf.fonttype"] = 42 if len(self._families) == 1 else 3
        return self

    def __exit__(self, *_: object) -> None:
        self._restore.close()

    def figure(self, width: float, height: float) -> Figure:
        """In inches. Saving trims blank margins, so they may be generous."""
        return Figure(figsize=(width, height), dpi=self.plots.dpi)

    def save(self, figure: Figure, stem: str) -> None:
        with whole_file(self.folder / f"{stem}.png") as stream:
            write_png(figure, stream)
        for kind in self.plots.also:
            with whole_file(self.folder / f"{stem}.{kind}") as stream:
                figure.savefig(
                    stream,
                    format=kind,
                    bbox_inches="tight",
                    pad_inches=BORDER,
                    metadata=UNDATED[kind],
                )

    def label(self, text: str, fallback: str) -> str:
        """The text on one line and of a sane length, or `fallback` if no font can draw it."""
        text = _shortened(_one_line(text))
        if undrawable(set(text), self._families):
            if FONT_HINT not in self.hints:
                self.hints.append(FONT_HINT)
            return fallback
        return text or fallback


def text_width(text: str) -> int:
    """In Latin letters."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _shortened(text: str) -> str:
    """Loses the middle, since names of a series differ at the end, which also holds the unit."""
    if text_width(text) <= LONGEST_LABEL:
        return text
    head, tail = text[:LONGEST_LABEL], text[-LONGEST_LABEL:]
    while text_width(head) > LONGEST_LABEL * 0.6:
        head = head[:-1]
    while text_width(head + tail) >= LONGEST_LABEL:
        tail = tail[1:]
    return f"{head.rstrip()}…{tail.lstrip()}"
