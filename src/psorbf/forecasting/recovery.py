"""Catching up after a break, such as a jump to a new level or the end of a trend.

A filter with a long memory then errs on one side for many rows. While the latest one-step errors
are that large and that alike, the latest is expected to recur, and the forecast allows for it.
While repeating the last value does better than the filter, the forecast also gives way to that.
"""

import numpy as np

from psorbf.arrays import Floats

MEMORY = 0.8 ** np.arange(12)  # the weights of the latest errors
INERTIA = 15  # as many usual errors count against any recurrence
# The errors' correlation at which they begin to be carried on, and at which they are in full.
BEGINS, IS_FULL = 0.25, 0.8

CONTEST = 0.3 * 0.7 ** np.arange(12)  # the weights of the latest rows' wins and losses
MARGIN = 4  # in usual error variances: rows with errors this small are near a draw
LOST = 0.25  # the mean loss, from -1 to 1, at which only persistence is left


def recurrence(errors: Floats, usual_variance: float) -> Floats:
    """From 0 to 1 at each row: the share of its error that the next row is expected to repeat."""
    before = np.append(0, errors[:-1])
    alike, size = (
        np.convolve(each, MEMORY)[: len(errors)]
        for each in (errors * before, (errors**2 + before**2) / 2)
    )
    correlation = alike / (size + INERTIA * usual_variance)
    return np.clip((correlation - BEGINS) / (IS_FULL - BEGINS), 0, 1)


def responses(weights: Floats) -> Floats:
    """(horizon, horizon): how an error at one step moves the value at each, under this filter.

    A filter that follows the latest value catches up by itself, so only the rest counts.
    """
    impulse, steps = np.append(1, weights[-1, :-1]), np.arange(weights.shape[1])
    return np.clip(1 - weights[-1, 0], 0, 1) * np.triu(impulse[steps - steps[:, None]])


def corrections(errors: Floats, usual_variance: float, weights: Floats) -> Floats:
    """(rows, horizon)."""
    shares, result = recurrence(errors, usual_variance), np.zeros((len(errors), weights.shape[1]))
    rows = np.flatnonzero(shares)
    expected = errors[rows, None] * shares[rows, None] ** np.arange(1, weights.shape[1] + 1)
    # einsum rounds each row alike however many there are, which BLAS does not.
    result[rows] = np.einsum("rk,kh->rh", expected, responses(weights))
    return result


def persistence_share(errors: Floats, changes: Floats, usual_variance: float) -> Floats:
    """From 0 to 1 at each row. No row counts for more than one loss, however large its error."""
    losses = (errors**2 - changes**2) / (errors**2 + changes**2 + MARGIN * usual_variance)
    return np.clip(np.convolve(losses, CONTEST)[: len(errors)] / LOST, 0, 1)
