"""The style in which a page is drawn, and the files that it is saved as."""

import gc
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import Collection
from matplotlib.patches import Patch
from PIL.PngImagePlugin import PngImageFile

from psorbf.config.settings import Plots
from psorbf.output.figures.chart import PALE
from psorbf.output.figures.page import Page
from psorbf.output.files import whole_file, write_bytes

STYLE = {
    "text.parse_math": False,  # users' text stays text
    "text.hinting": "no_hinting",  # quicker, and as wide in every format
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # an automatic height would lay out every tick once more
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "date.autoformatter.hour": "%m-%d %H:%M",
    "date.autoformatter.minute": "%H:%M",
    **{f"{axis}tick.major.{key}": 2.5 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.labelspacing": 0.3,
    "legend.handlelength": 2.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "psorbf",  # the same figure gives the same file
}
UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@contextmanager
def styled(plots: Plots) -> Iterator[None]:
    # From matplotlib's defaults, since a user's own settings may ask for LaTeX or a layout.
    defaults: Any = matplotlib.rcParamsDefault
    style: Any = {key: defaults[key] for key in defaults if key != "backend"} | STYLE
    # It logs a font without a regular weight, and that EPS has no transparency.
    log = logging.getLogger("matplotlib")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with matplotlib.rc_context(style | {"font.size": plots.points}):
            yield
    finally:
        log.setLevel(level)


def save(page: Page, folder: Path, stem: str) -> None:
    figure, plots = page.figure, page.plots
    if plots.dpi > 300:
        gc.collect()  # the last figure's pixels, which reference cycles keep
    page.lay_out()
    figure.set_figwidth(round(plots.inches * plots.dpi) / plots.dpi)  # whole pixels
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=plots.dpi, pil_kwargs={"compress_level": 1})
    write_bytes(folder / f"{stem}.png", png.getvalue())
    figure.set_figwidth(plots.inches)
    # Journals want type 42, but it cannot hold PostScript outlines. Type 3 is embedded too.
    for key in ("pdf.fonttype", "ps.fonttype"):
        matplotlib.rcParams[key] = 42 if page.fonts.are_truetype else 3
    for kind in sorted(set(plots.also), key=lambda kind: kind == "eps"):
        with whole_file(folder / f"{stem}.{kind}") as stream:
            if kind == "tiff":  # journals refuse an alpha channel
                # `Image.open` would take a large figure for a decompression bomb.
                image = PngImageFile(io.BytesIO(png.getvalue())).convert("RGB")
                image.save(stream, "tiff", compression="tiff_lzw", dpi=(plots.dpi, plots.dpi))
                continue
            if kind == "eps":
                _make_opaque(page)
            figure.savefig(stream, format=kind, dpi=plots.dpi, metadata=UNDATED.get(kind))


def _make_opaque(page: Page) -> None:
    """EPS would paint a pale band in its full colour. This comes last, as it changes the figure."""
    shapes: list[Any] = page.figure.findobj(lambda each: isinstance(each, Patch | Collection))
    for shape in shapes:
        faces = np.atleast_2d(shape.get_facecolor())
        if faces.size and 0 < faces[:, 3].min() < 1:
            on_white = 1 - faces[:, 3:] * (1 - faces[:, :3])
            shape.set(alpha=None, facecolor=on_white.squeeze())
