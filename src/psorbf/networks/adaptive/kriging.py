"""An exact Gaussian kernel with a width for each input, at the peak of its likelihood.

On smooth data with little noise that peak lies at wide units and next to no ridge, along a
narrow valley that a few gradient steps never get through. Newton steps do, with the average
information of Gilmour, Thompson and Cullis (1995) for the curvature.
"""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import KernelParams, typical_size
from psorbf.networks.adaptive.kernel_ridge import cholesky, triangular_inverse
from psorbf.networks.adaptive.learning import Learned
from psorbf.networks.network import FARTHEST
from psorbf.networks.problem import Problem


@dataclass(frozen=True)
class Misfit:
    """The negative log posterior at a point, and its derivatives."""

    value: float
    slope: Floats
    curvature: Floats


class Likelihood:
    """A point has the logarithms of each input's scale, the penalty and the slopes' variance."""

    def __init__(self, problem: Problem) -> None:
        x, inputs = problem.x - problem.x.mean(axis=0), problem.x.shape[1]
        self.squares, self.products = np.square(x.T[:, :, None] - x.T[:, None]), x @ x.T
        self.targets = problem.targets - problem.targets.mean(axis=0)
        self.row_weights = problem.row_weights
        self.prior = np.pad(c.KRIGING_PRIOR * (np.eye(inputs) - 1 / inputs), (0, 2))

    def at(self, point: Floats) -> Misfit | None:
        """Restricted, and with each target's variance at its best. None if it is singular."""
        (rows, outputs), factors = self.targets.shape, np.exp(2 * point[:-2])
        penalties, linear = np.exp(point[-2]) / self.row_weights, np.exp(point[-1]) * self.products
        responses = np.exp(-np.tensordot(factors, self.squares, 1).clip(0, FARTHEST))
        if (factor := cholesky(responses + linear + np.diag(penalties))) is None:
            return None
        log_determinant = 2 * np.log(np.diag(factor)).sum()
        root = triangular_inverse(factor)
        ones = root.sum(axis=0)
        root = root - np.outer(root @ ones, ones / (ones @ ones))  # so that P = root rootᵀ
        whitened = root.T @ self.targets
        sizes = np.square(whitened).sum(axis=0) + 1e-300
        value = (rows - 1) * np.log(sizes).sum() + outputs * (log_determinant + np.log(ones @ ones))

        # How the matrix changes with each coordinate, and what that does to the fitted targets.
        changes = np.empty((len(point), rows, rows))
        np.multiply(self.squares, responses, out=changes[:-2])
        changes[-2], changes[-1] = np.diag(penalties), linear
        chain, whitened = np.append(-2 * factors, [1, 1]), whitened / np.sqrt(sizes)
        moved = root.T @ (changes @ (root @ whitened)) * chain[:, None, None]
        along = (moved * whitened).sum(axis=1)
        traces = chain * np.tensordot(changes, root @ root.T)
        information = np.tensordot(moved, moved, ((1, 2), (1, 2))) - along @ along.T
        return Misfit(
            (value + point @ self.prior @ point) / 2,
            (outputs * traces - (rows - 1) * along.sum(axis=1)) / 2 + self.prior @ point,
            (rows - 1) * information / 2 + self.prior,
        )


def most_likely(problem: Problem, start: Learned, rng: np.random.Generator) -> Learned:
    problem = problem.take(problem.draw(np.arange(problem.rows), c.KRIGING_ROWS, rng))
    # Exact repeats add nothing but rounding error, which would drown the likelihood's slope.
    _, distinct = np.unique(np.hstack([problem.x, problem.targets]), axis=0, return_index=True)
    problem = problem.take(distinct)
    likelihood, (parameters, params) = Likelihood(problem), start
    scales = parameters["width"] - np.log(_unit(problem, parameters["width"]) * params.spread)
    lowest = np.append(np.full(len(scales), -c.KRIGING_REACH), np.log(c.KRIGING_LEAST))
    highest = np.append(_highest_scales(problem.x), [c.KRIGING_REACH] * 2)
    point = np.append(scales, np.log([params.penalty, params.slope_variance])).clip(lowest, highest)
    while (best := likelihood.at(point)) is None:
        point[-2] += np.log(100)
    strides, damping = np.append(np.ones(len(scales)), c.KRIGING_STRIDES), 1.0
    for _ in range(c.KRIGING_STEPS):
        is_free = np.where(best.slope < 0, point < highest, point > lowest)
        # With this on the diagonal, a coordinate that has no curvature moves by about a stride.
        brakes = damping * (np.abs(best.slope) + c.KRIGING_SETTLED) / strides
        matrix = best.curvature * np.outer(is_free, is_free) + np.diag(brakes)
        step = np.linalg.solve(matrix, -best.slope * is_free)
        if -best.slope @ step < c.KRIGING_SETTLED:
            break
        step /= max(np.abs(step / strides).max() / c.MOST_STRIDES, 1)
        trial = (point + step).clip(lowest, highest)
        if (found := likelihood.at(trial)) and found.value < best.value:
            point, best, damping = trial, found, max(damping / 2, c.LEAST_DAMPING)
        else:
            damping *= 6

    spread, (penalty, slopes) = 1 / _unit(problem, point[:-2]), np.exp(point[-2:]).tolist()
    fall = KernelParams(spread, 2, 0, 0).fall
    params = KernelParams(spread, 2, penalty / fall, slopes / (fall + penalty))
    return {"width": point[:-2] - point[:-2].mean()}, params.moved(np.zeros(4))


def level_counts(x: Floats) -> Ints:
    return 1 + np.count_nonzero(np.diff(np.sort(x, axis=0), axis=0), axis=0)


def _highest_scales(x: Floats) -> Floats:
    """Narrower units would sag between an input's levels, where no row can show it."""
    levels = level_counts(x)
    gaps = np.where(levels > 2, np.ptp(x, axis=0) / np.maximum(levels - 1, 1), 0)
    return -np.log(np.maximum(gaps / c.LEVEL_GAP, np.exp(-c.KRIGING_REACH)))


def _unit(problem: Problem, scales: Floats) -> float:
    return typical_size(problem.x * np.exp(scales), 2)[0]
