"""What a figure is, and the look and notation that all figures share.

Modules of charts import matplotlib for annotations only: a run without plots needs their sheets.
"""

import colorsys
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.arrays import Floats, Ints, at_most
from psorbf.output.scores import SCORES, score_name
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from psorbf.output.figures.page import Page

# Okabe and Ito's colours, then those of Paul Tol's that differ most from them.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#555555"),
)
BLUE, RED = PALETTE[:2]
INK, GREY, PALE = "#222222", "#777777", "#e6e6e6"
MARKERS = "o^sDvPX<>*h"
DASHES = (
    *("-", "--", "-.", ":", (0, (7, 1.5)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 2.5))),
    *((0, (7, 1, 2, 1)), (0, (1, 1, 1, 3)), (0, (3, 1, 3, 4))),
)
MOST_POINTS = 5000  # more only pile up
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Look = dict[str, Any]  # keywords for `plot`
Entry = tuple[Any, str]  # an artist or a look, and its label in the legend

WHISKER: Look = {"ecolor": INK, "elinewidth": 0.7}


@dataclass(frozen=True)
class Chart:
    """A figure's numbers, in columns of any lengths, and a function that draws those numbers."""

    sheet: Sequence[Column]
    draw: Callable[[Page], None] | None = None  # without it, this is only a sheet


def color(index: int) -> str:
    """Safe for colour-blind readers up to ten. No more can be, so vary the marker or dash too."""
    if index < len(PALETTE):
        return PALETTE[index]
    golden_turn = 0.381966
    shares = colorsys.hls_to_rgb(index * golden_turn % 1, (0.62, 0.3, 0.46)[index % 3], 0.65)
    return "#" + bytes(round(255 * share) for share in shares).hex()


def line_look(index: int, **changes: Any) -> Look:
    """One of several lines, which stay distinct in greyscale."""
    return {"color": color(index), "linestyle": DASHES[index % len(DASHES)], **changes}


def point_look(index: int, points: int = 0, **changes: Any) -> Look:
    """One of several sets of points, sized for that many in the panel."""
    size = float(np.interp(np.log10(points + 1), [1.5, 3.7], [4.4, 1.6]))
    marker = MARKERS[index % len(MARKERS)]
    return {
        "color": color(index),
        "marker": marker,
        "ls": "",
        "ms": size,
        "mew": size / 6,
    } | changes


def headed(subject: str, *columns: Column) -> list[Column]:
    return [(labelled(subject, name), values) for name, values in columns]


def row_columns(places: Ints, numbers: Ints) -> list[Column]:
    return [(phrase("predictions.sample"), places + 1), (phrase("predictions.row"), numbers)]


def labelled(subject: str, text: str) -> str:
    return phrase("figure.labelled", subject=subject, text=text) if subject else text


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def thinned(count: int, most: int = MOST_POINTS) -> Ints:
    return at_most(count, most)


def with_count(text: str, shown: int, count: int) -> str:
    """Owns up to whatever was left out."""
    return text if shown == count else phrase("figure.some", text=text, shown=shown, count=count)


def padded_range(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Limits that differ, even for values that are constant or undefined."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    is_constant = high - low <= 1e-12 * abs(high)
    pad = share * (abs(high) or 1) if is_constant else share * (high - low)
    return low - pad, high + pad


def number(value: float | None, style: str = ".4g") -> str:
    """Typeset without mathtext, whose parser is slow to start."""
    if value is None or not math.isfinite(value):
        return "–"
    mantissa, _, exponent = format(value, style).partition("e")
    if exponent and 0 < int(exponent) < 6:
        mantissa = f"{value:.0f}"
    elif exponent and int(exponent):
        power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
        mantissa = power if mantissa == "1" else f"{mantissa}×{power}"
    return mantissa.replace("-", "−")


def scored(name: str, value: float | None) -> str:
    return f"{score_name(name)} {scored_value(name, value)}"


def scored_value(name: str, value: float | None) -> str:
    return number(value, SCORES[name].style)


def score_column(name: str, values: Any, label: str = "") -> tuple[str, Floats]:
    """An axis's label and values: shares are drawn as per cent, and what is undefined is NaN."""
    label, scores = label or score_name(name), np.array(values, dtype=float)
    scores[~np.isfinite(scores)] = np.nan
    if SCORES[name].is_percentage:
        return phrase("figure.percent", text=label), 100 * scores
    return label, scores
