"""The smooth errors by which metrics, blends and settings are judged (eq. 10)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive import constants as c
from psorbf.networks.classes import per_class
from psorbf.networks.problem import Problem


@dataclass(frozen=True)
class Calibration:
    """Platt scaling for any number of classes: softmax(slope · outputs + intercepts).

    Without the intercepts, a network that ranks a rare class well would look no better than
    one that never predicts it.
    """

    slope: float
    intercepts: Floats  # (classes,)

    @classmethod
    def start(cls, problem: Problem) -> Self:
        """An output at its class's share of the rows gives that share as the probability."""
        shares = per_class(problem.row_weights @ problem.targets / problem.row_weights.sum())
        logs = np.log(shares + 1 / problem.rows)
        return cls(c.FIRST_SLOPE, logs - logs.mean() - c.FIRST_SLOPE * (shares - shares.mean()))

    @classmethod
    def fit(cls, outputs: Floats, problem: Problem) -> Self:
        calibration = cls.start(problem)
        for _ in range(c.NEWTON_STEPS):
            before, calibration = calibration, calibration.improved(outputs, problem)
            if abs(calibration.slope - before.slope) < c.SETTLED * before.slope:
                break
        return calibration

    @property
    def shift(self) -> Floats:
        """What to add to the outputs in place of the intercepts."""
        shift = self.intercepts / self.slope
        return np.diff(shift) / 2 if len(shift) == 2 else shift

    def logits(self, outputs: Floats) -> Floats:
        """(classes, rows), since NumPy reduces slowly over a short last axis."""
        return self.slope * _by_class(outputs) + self.intercepts[:, None]

    def improved(self, outputs: Floats, problem: Problem) -> Self:
        """A Newton step on the log loss, with a Gaussian prior on intercepts / slope.

        The labels are softened by one row's worth of doubt, as in Platt's method.
        """
        scores, weights, doubt = _by_class(outputs), problem.row_weights, 1 / problem.rows
        p = softmax(self.slope * scores + self.intercepts[:, None])
        errors = (p - (1 - doubt) * _by_class(problem.targets) - doubt / len(p)) * weights
        mean = scores.mean(axis=1)
        deviation = np.sqrt(np.square(scores - mean[:, None]).sum() / problem.rows)
        scores -= (p * scores).sum(axis=0)
        weighted, prior = p * weights, c.SHIFT_PRIOR / self.slope**2
        shifts = self.intercepts / self.slope

        # The intercepts are eliminated: they move by `alone`, and `following` times the slope's
        # step. They can then follow a slope that is held back.
        hessian = np.diag(weighted.sum(axis=1) + prior) - weighted @ p.T
        by_intercepts = errors.sum(axis=1) + prior * self.intercepts
        coupling = (weighted * scores).sum(axis=1) - prior * shifts
        alone, following = np.linalg.solve(hessian, -np.array([by_intercepts, coupling]).T).T
        by_slope = np.vdot(errors, scores) - prior * shifts @ self.intercepts + coupling @ alone
        curvature = np.vdot(weighted * scores, scores) + prior * shifts @ shifts
        slope = self.slope - by_slope / max(curvature + coupling @ following, 1e-12)

        # Far from the optimum a full step overshoots, so limit it, at the mean outputs.
        steepest = c.STEEPEST * np.cbrt(problem.rows) / (deviation + 1e-3)
        slope = min(max(slope, self.slope / 3), self.slope * 3, steepest)
        step = max(float(slope), c.FLATTEST) - self.slope
        drift = step * (mean - mean.mean())
        move = np.clip(alone + following * step + drift, -1.5, 1.5) - drift
        return type(self)(self.slope + step, self.intercepts + move)


def softmax(logits: Floats) -> Floats:
    """Of (..., classes, rows)."""
    odds = np.exp(logits - logits.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


def row_losses(outputs: Floats, problem: Problem) -> Floats:
    """Each row's weighted squared error: of the outputs, or of calibrated probabilities.

    The squared error of class outputs would punish being more than right.
    """
    if problem.labels is None:
        errors = (problem.floored(outputs) - problem.targets).T
    else:
        p = softmax(Calibration.fit(outputs, problem).logits(outputs))
        errors = p - _by_class(problem.targets)
    return np.square(errors).sum(axis=0) * problem.row_weights


def _by_class(outputs: Floats) -> Floats:
    return np.array(per_class(outputs).T, order="C")
