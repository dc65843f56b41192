"""Many short numbers as one artist. A `Text` each would cost about a millisecond apiece."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D

from psorbf.output.figures.fonts import BASE_FAMILY

DIGIT_HEIGHT = 0.73  # of the font's size
FONT = FontProperties(family=[BASE_FAMILY], style="normal", weight="normal", size=1)


def write_numbers(
    axes: Axes,
    places: Sequence[tuple[float, float]],
    texts: Sequence[str],
    colors: Sequence[str],
    size: float,
) -> None:
    """Each text is centred on its place, which is in the units of the data."""
    outlines = PathCollection(
        [_outline(text) for text in texts],
        offsets=places,
        offset_transform=axes.transData,
        transform=Affine2D().scale(size / 72) + axes.figure.dpi_scale_trans,
        facecolors=colors,
        linewidths=0,
        snap=False,
        zorder=3,
    )
    axes.add_collection(outlines, autolim=False)


def _outline(text: str) -> Path:
    glyphs = [_glyph(character) for character in text]
    x, placed = -sum(width for _, width in glyphs) / 2, []
    for path, width in glyphs:
        placed.append(Path(path.vertices + np.array([x, -DIGIT_HEIGHT / 2]), path.codes))
        x += width
    return Path.make_compound_path(*placed)


@cache
def _glyph(character: str) -> tuple[Path, float]:
    width, _, _ = text_to_path.get_text_width_height_descent(character, FONT, ismath=False)
    return TextPath((0, 0), character, prop=FONT), width
