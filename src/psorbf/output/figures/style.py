"""The look that all figures share."""

import colorsys
from typing import Any

from matplotlib.colors import to_hex

# Okabe and Ito's colours, then those of Paul Tol's that differ most from them.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#555555"),
)
BLUE, RED, GREEN = PALETTE[:3]
INK, GREY, PALE = "#222222", "#777777", "#e6e6e6"
MARKERS = "os^DvPX"
DASHES = ("-", "--", "-.", ":")
FONT_SIZE = 9

STYLE: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # quicker, and true to shape when a page scales the figure
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # an automatic height would lay out every tick once more
    "axes.labelsize": 10,
    "axes.linewidth": 0.8,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.3,
    "svg.hashsalt": "psorbf",  # the same figure gives the same file
}


def colors(count: int) -> list[str]:
    """Safe for colour-blind readers up to ten. No more can be, so vary the marker or dash too."""
    golden_turn = 0.381966
    further = (
        to_hex(colorsys.hls_to_rgb(number * golden_turn % 1, (0.62, 0.3, 0.46)[number % 3], 0.65))
        for number in range(count - len(PALETTE))
    )
    return [*PALETTE[:count], *further]
