"""Ticks and numbers, written without mathtext, whose parser is slow to start."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from psorbf.arrays import Floats

MOST_TICKS = 8
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "n/a"
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 6:
        mantissa = f"{value:.0f}"
    elif exponent:
        power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
        mantissa = power if mantissa == "1" else f"{mantissa}×{power}"
    return mantissa.replace("-", "−")


def percent(share: float) -> str:
    return f"{share:.1%}".replace("100.0", "100") if math.isfinite(share) else "n/a"


def spans_decades(values: Floats) -> bool:
    """Whether these errors are better read on a logarithmic axis."""
    finite = values[np.isfinite(values)]
    return bool(len(finite) and finite.min() > 0 and finite.max() > 30 * finite.min())


def log_axis(axis: Axis) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic. Call it after plotting."""
    axes = axis.axes
    is_x = axis is axes.xaxis
    (axes.set_xscale if is_x else axes.set_yscale)("log")
    low, high = axes.get_xlim() if is_x else axes.get_ylim()
    axis.set_minor_locator(NullLocator())
    axis.set_ticks(_log_ticks(low, high))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 6)))


def _log_ticks(low: float, high: float) -> Floats:
    if high < 8 * low:
        ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        powers = powers[powers % math.ceil(len(powers) / MOST_TICKS) == 0]
        ticks = np.outer(10.0**powers, [1, 2, 5] if high < 1000 * low else [1]).ravel()
    return ticks[(low <= ticks) & (ticks <= high)]
