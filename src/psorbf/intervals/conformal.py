"""The conformal quantile, and the scores of an interval."""

import math

import numpy as np

from psorbf.arrays import Floats

ROUNDING = 1e-9  # or 0.9 of 20 would be just over 18


def fewest_rows(level: float) -> int:
    """With fewer held-out rows, even their largest error is passed too often."""
    return math.ceil(level / (1 - level) - ROUNDING)


def conformal_quantile(scores: Floats, level: float) -> Floats:
    """Along the first axis: what a new score stays under with a chance of at least `level`.

    That is the ⌈(n + 1) level⌉-th smallest of n scores, and infinite below `fewest_rows`.
    """
    rank = math.ceil((len(scores) + 1) * level - ROUNDING)
    if rank > len(scores):
        return np.full(scores.shape[1:], np.inf)
    return np.partition(scores, rank - 1, axis=0)[rank - 1]


def interval_metrics(true: Floats, lower: Floats, upper: Floats, level: float) -> dict[str, Floats]:
    """Means along the first axis. Winkler's score is the width plus a charge for each miss."""
    miss = np.maximum(lower - true, 0) + np.maximum(true - upper, 0)
    return {
        "coverage": (miss == 0).mean(axis=0),
        "interval_width": (upper - lower).mean(axis=0),
        "interval_score": (upper - lower + 2 / (1 - level) * miss).mean(axis=0),
    }
