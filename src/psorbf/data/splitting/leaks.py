"""Features that are the target again, and so would make any model look perfect."""

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.dataset import Dataset
from psorbf.data.splitting.ranks import evenly

FEWEST_ROWS, MOST_ROWS = 8, 2000
LEAST_CORRELATION = 0.9995
SINGLE_PRECISION = 1e-6


def target_copies(data: Dataset) -> list[int]:
    """The features that equal a target in other units, up to rounding, or rename its classes."""
    rows = evenly(len(data.x), MOST_ROWS)
    x, y = data.x[rows], data.y[rows]
    if data.schema.classes:
        # Few columns are the same in even the first rows of a class, and only those need a look.
        pair = np.flatnonzero(y == np.bincount(y).argmax())[:2]
        suspects = np.flatnonzero(~(np.ptp(x[pair], axis=0) > 0))
        return [int(at) for at in suspects if _renames(data.x[:, at], data.y)]
    with np.errstate(all="ignore"):
        return sorted({at for target in y.T for at in _converted(x, target)})


def _renames(values: Floats, labels: Ints) -> bool:
    known = ~np.isnan(values)
    levels, codes = np.unique(values[known], return_inverse=True)
    classes, labels = np.unique(labels[known], return_inverse=True)
    is_one_to_one = len(levels) == len(classes) == len(np.unique(codes * len(classes) + labels))
    return is_one_to_one and len(classes) > 1 and len(labels) >= FEWEST_ROWS + len(classes)


def _converted(x: Floats, y: Floats) -> list[int]:
    """Units differ by a factor and an offset, or by a logarithm, as decibels and pH do."""
    found = []
    for logs in ((False, False), (True, False), (False, True)):
        a, b = (np.log(each) if log else each for each, log in zip((x, y), logs, strict=True))
        known = np.isfinite(a) & np.isfinite(b)[:, None]
        a, b = (_centred(each, known) for each in (a, b[:, None]))
        slopes = (a * b).sum(axis=0) / (a * a).sum(axis=0)
        is_near = slopes * (a * b).sum(axis=0) > LEAST_CORRELATION**2 * (b * b).sum(axis=0)
        for at in np.flatnonzero(is_near & (known.sum(axis=0) >= max(FEWEST_ROWS, len(y) / 2))):
            rows = known[:, at]
            of_x, of_y = (
                _rounding(each) / (each if log else 1)
                for each, log in zip((x[rows, at], y[rows]), logs, strict=True)
            )
            errors = b[rows, at] - slopes[at] * a[rows, at]
            # An error of rounding is uniform within its unit, so has a twelfth of its square.
            if np.mean(errors**2) < 2 * np.mean((slopes[at] * of_x) ** 2 + of_y**2) / 12:
                found.append(int(at))
    return found


def _centred(values: Floats, known: Bools) -> Floats:
    values = np.where(known, values, 0)
    return known * (values - values.sum(axis=0) / known.sum(axis=0))


def _rounding(values: Floats) -> Floats:
    """The unit of each value's last digit, whether the column keeps decimals or digits."""
    sizes = 10 ** np.floor(np.log10(np.abs(values) + 1e-300))

    def unit(of: Floats, largest: float) -> float:
        units = (largest / 10**digits for digits in range(7))
        return next(
            (each for each in units if np.allclose(of / each, np.round(of / each), 0, 1e-4)), 0
        )

    return np.maximum(
        unit(values, float(sizes.max())), sizes * max(unit(values / sizes, 1), SINGLE_PRECISION)
    )
