"""Conditional permutation importance: what the error on held-out rows owes to each feature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psorbf.analysis.explain.swaps import Swaps
from psorbf.arrays import Floats

SMALLEST_SWAP = 0.005  # as a share of a plain shuffle


@dataclass(frozen=True)
class Importance:
    """Arrays are (features, responses), in the responses' squared units."""

    rise: Floats  # of the mean squared error
    standard_error: Floats
    overlap: Floats  # (features,): 0 if independent of the other features, near 1 if set by them


def importance(
    respond: Callable[[Floats], Floats], x: Floats, truth: Floats, swaps: Swaps, repeats: int
) -> Importance:
    """Swap a feature for values that fit the rest of the row, and see the squared error rise.

    Nothing rises for a feature that only goes along with one that matters. But a feature that
    goes along with others can move only a little, so its rise is divided by the size of its swaps.
    """
    errors = (respond(x) - truth) ** 2
    rise, standard_error = np.zeros((2, x.shape[1], truth.shape[1]))
    overlap, copies = np.zeros(x.shape[1]), np.tile(x, (repeats, 1))
    for feature in swaps.features:
        swapped = swaps.swapped(copies, feature)
        size = min(swaps.size(copies, swapped, feature), 1)
        overlap[feature] = 1 - size
        if size < SMALLEST_SWAP:
            # The others leave it no freedom. It should share their credit, and not seem idle.
            swapped[:, feature], size = swaps.rng.choice(swaps.donors[:, feature], len(copies)), 1
        after = (respond(swapped).reshape(repeats, *truth.shape) - truth) ** 2
        rises = (after.mean(axis=0) - errors) / size
        rise[feature] = rises.mean(axis=0)
        standard_error[feature] = rises.std(axis=0) / np.sqrt(max(len(x) - 1, 1))
    return Importance(rise, standard_error, overlap)
