"""Catching up after a break, such as a jump to a new level or the end of a trend.

A filter with a long memory then errs on one side for many rows. While its latest one-step errors
are that large and that alike, the latest is expected to recur, and the forecast allows for it.
While repeating the last value does better than the filter, the forecast also gives way to that.

Sums are by einsum and convolve, which round each row alike however many there are. BLAS does not.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from psorbf.arrays import Floats

MEMORY = 0.8 ** np.arange(12)  # the weights of the latest errors
INERTIA = 15  # as many usual errors count against any recurrence
# The errors' correlation at which they begin to be carried on, and at which they are in full.
BEGINS, IS_FULL = 0.25, 0.8
# One error is enough if it passes all in training, and 4 times the mean of the earlier ones. These
# are their weights, without the error just before, which may be of the same break.
EARLIER = 4 * np.append(0, MEMORY[:-1]) / MEMORY[:-1].sum()
SURPRISE = 0.5  # it is carried on in full if it passes them by this share
FADING = 2.0  # times the largest correction in training, at which none of one is left


@dataclass(frozen=True)
class Contest:
    """The filter against persistence. At each row the filter has a loss from -1 to 1."""

    steps: int  # the forecasts of a row from up to so many rows before it are pooled
    memory: Floats  # the weights of the latest rows
    margin: float  # in usual error variances: rows with errors this small are near a draw
    begins: float  # the mean loss at which persistence begins to count
    is_full: float  # and at which only persistence is left

    def terms(self, impulse: Floats, usual_variance: float) -> tuple[Floats, Floats, float]:
        """Two matrices and the margin. The first takes the latest one-step errors, newest first,
        to the errors from each step. The second does so for the changes."""
        theirs = np.triu(np.ones((self.steps, self.steps)))
        ours = theirs * impulse[: self.steps, None]
        return ours, theirs, self.margin * usual_variance * float(np.sum(ours**2))

    def share(
        self, errors: Floats, changes: Floats, impulse: Floats, usual_variance: float
    ) -> Floats:
        """Of persistence, from 0 to 1 at each row."""

        def squares(one_step: Floats, matrix: Floats) -> Floats:
            latest = sliding_window_view(np.pad(one_step, (self.steps - 1, 0)), self.steps)
            return np.sum(np.einsum("rk,kh->rh", latest[:, ::-1], matrix) ** 2, axis=1)

        of_errors, of_changes, margin = self.terms(impulse, usual_variance)
        ours, theirs = squares(errors, of_errors), squares(changes, of_changes)
        loss = _remembered((ours - theirs) / (ours + theirs + margin), self.memory)
        return _ramp(loss, self.begins, self.is_full)


QUICK = Contest(1, 0.5 * 0.5 ** np.arange(8), margin=4, begins=0.08, is_full=0.35)
# A slope that is lost in the noise of one step still adds up over several.
PATIENT = Contest(6, 0.15 * 0.85 ** np.arange(24), margin=8, begins=0, is_full=0.08)


def recurrence(errors: Floats, usual_variance: float, largest_error: float) -> Floats:
    """From 0 to 1 at each row: the share of its error that the next row is expected to repeat."""
    before = np.append(0, errors[:-1])
    size = _remembered((errors**2 + before**2) / 2, MEMORY) + INERTIA * usual_variance
    lately = _remembered(np.abs(before), EARLIER)
    return np.maximum(
        _ramp(_remembered(errors * before, MEMORY) / size, BEGINS, IS_FULL),
        _ramp(np.abs(errors) / np.maximum(largest_error, lately), 1, 1 + SURPRISE),
    )


def responses(impulse: Floats, horizon: int) -> Floats:
    """(horizon, horizon): how an error at one step moves the value at each, under this filter.

    A filter that follows the latest value catches up by itself, so only the rest counts.
    """
    steps = np.arange(horizon)
    return np.clip(1 - impulse[1], 0, 1) * np.triu(impulse[steps - steps[:, None]])


def corrections(errors: Floats, shares: Floats, responses: Floats) -> Floats:
    """(rows, horizon), for errors that recur by these shares."""
    rows, result = np.flatnonzero(shares), np.zeros((len(errors), len(responses)))
    expected = errors[rows, None] * shares[rows, None] ** np.arange(1, len(responses) + 1)
    result[rows] = np.einsum("rk,kh->rh", expected, responses)
    return result


def faded(correction: Floats, largest: Floats) -> Floats:
    """A correction far past any in training comes from inputs that it was never fitted on."""
    return correction * _ramp(np.abs(correction) / largest, FADING, 1)


def _remembered(values: Floats, memory: Floats) -> Floats:
    return np.convolve(values, memory)[: len(values)]


def _ramp(values: Floats, at_zero: float, at_one: float) -> Floats:
    return np.clip((values - at_zero) / (at_one - at_zero), 0, 1)
