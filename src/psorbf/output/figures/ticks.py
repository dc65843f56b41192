"""Ticks and numbers, written without mathtext, whose parser is slow to start."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator

from psorbf.arrays import Floats
from psorbf.output.figures.panels import room_for

MOST_TICKS = 8
LINE = 0.14  # inches that a line of text needs
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 4, *, keep_zeros: bool = False) -> str:
    if not math.isfinite(value):
        return "n/a"
    mantissa, _, exponent = f"{value:{'#' * keep_zeros}.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 6:
        mantissa = f"{value:.0f}"
    elif exponent:
        power = power_of_ten(int(exponent))
        mantissa = power if mantissa == "1" else f"{mantissa}×{power}"
    return mantissa.removesuffix(".").replace("-", "−")


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(SUPERSCRIPTS)


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "n/a"
    return "100%" if share == 1 else f"{share:.1%}"


def spans_decades(values: Floats) -> bool:
    """Whether these errors are better read on a logarithmic axis."""
    positive = values[np.isfinite(values) & (values > 0)]
    return bool(len(positive) and positive.max() > 30 * positive.min() and not (values < 0).any())


def padded_range(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Limits that differ, even for values that are constant or undefined."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    is_constant = high - low <= 1e-12 * abs(high)
    pad = share * (abs(high) or 1) if is_constant else share * (high - low)
    return low - pad, high + pad


def name_ticks(axis: Axis, names: Sequence[str]) -> None:
    """Name 0, 1, 2... once the limits are set: all that fit, slanted where they must be."""
    axes = axis.axes
    pixels = axes.bbox.width if axis is axes.xaxis else axes.bbox.height
    inches_each = pixels / axes.figure.dpi / np.ptp(axis.get_view_interval())
    step = 1 if inches_each >= LINE else math.ceil(2 * LINE / inches_each)
    axis.set_ticks(range(0, len(names), step), names[::step])
    spacing = step * inches_each
    if axis is axes.xaxis and room_for(names) + 0.04 > spacing:
        upright = spacing < 1.4 * LINE
        for label in axis.get_ticklabels():
            label.set(rotation=90 if upright else 45, rotation_mode="anchor", ha="right")
            label.set(va="center" if upright else "top")


def log_axis(axis: Axis) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic. Call it after plotting."""
    axes = axis.axes
    is_x = axis is axes.xaxis
    (axes.set_xscale if is_x else axes.set_yscale)("log")
    low, high = axes.get_xlim() if is_x else axes.get_ylim()
    axis.set_minor_locator(NullLocator())
    ticks = _log_ticks(low, high)
    labels = [number(tick, 6) for tick in ticks]
    if high >= 1000 * low and (low < 1e-4 or high > 1e5):  # one notation for the whole axis
        labels = [power_of_ten(round(math.log10(tick))) for tick in ticks]
    axis.set_ticks(ticks, labels)


def _log_ticks(low: float, high: float) -> Floats:
    if high < 8 * low:
        ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        powers = powers[powers % math.ceil(len(powers) / MOST_TICKS) == 0]
        ticks = np.outer(10.0**powers, [1, 2, 5] if high < 1000 * low else [1]).ravel()
    return ticks[(low <= ticks) & (ticks <= high)]
