"""A figure as a PNG file, trimmed to what is drawn on it."""

from typing import BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

BORDER = 0.06  # inches
RIM = 0.15  # with ink this near the edge, more may lie beyond it
WHITE = 0xFFFFFFFF


def write_png(figure: Figure, stream: BinaryIO) -> None:
    """Trims the pixels, since `bbox_inches="tight"` would lay the figure out three times."""
    agg = FigureCanvasAgg(figure)
    agg.draw()
    pixels = np.asarray(agg.buffer_rgba())
    inked = pixels.view(np.uint32)[..., 0] != WHITE
    rows, columns = inked.any(axis=1), inked.any(axis=0)
    rim = round(RIM * figure.dpi)
    if not rows.any() or any(ink[:rim].any() or ink[-rim:].any() for ink in (rows, columns)):
        figure.savefig(stream, format="png", bbox_inches="tight", pad_inches=BORDER)
        return
    border = round(BORDER * figure.dpi)
    top, bottom = np.flatnonzero(rows)[[0, -1]]
    left, right = np.flatnonzero(columns)[[0, -1]]
    kept = pixels[top - border : bottom + border, left - border : right + border]
    image = Image.fromarray(kept).convert("RGB")
    image.save(stream, format="png", dpi=(figure.dpi, figure.dpi), compress_level=1)
