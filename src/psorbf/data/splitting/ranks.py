"""Samples, ranks and measures of order, on which the evidence for a split is weighed."""

import numpy as np

from psorbf.arrays import Floats, Ints

MOST_COLUMNS = 60  # a sample of this size settles the question
UNORDERED = 0.3


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, spread over all of them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def centred_ranks(values: Floats) -> Floats:
    """Equal values share a rank, and a gap has the middle one, 0."""
    known, ranks = ~np.isnan(values), np.zeros(len(values))
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (np.cumsum(counts) - counts / 2)[level] - known.sum() / 2
    return ranks


def autocorrelation(values: Floats) -> float:
    """At lag 1, from the squares of the steps, which suits a short trend too."""
    variance = np.var(values)
    return float(1 - np.mean(np.diff(values) ** 2) / (2 * variance)) if variance > 1e-9 else 0.0


def are_unordered(groups: Ints, table: Floats) -> bool:
    """Whether groups with neighbouring numbers are no more alike than any others."""
    means = (np.bincount(groups, centred_ranks(each)) / np.bincount(groups) for each in table.T)
    return bool(table.size and np.median([autocorrelation(each) for each in means]) < UNORDERED)


def direction(values: Floats | Ints) -> float:
    """The share of the changes that go the commoner way."""
    steps = np.diff(values)
    ups, downs = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return max(ups, downs) / max(ups + downs, 1)
