"""The array types that the whole package passes around, in which rows are samples."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def at_most(count: int, most: int) -> Ints:
    """Rising indices, at random since even steps could fall in with a pattern in the rows."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
