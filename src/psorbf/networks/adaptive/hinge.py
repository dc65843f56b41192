"""The squared hinge loss, by least squares on targets that give way (eq. 9).

An output beyond a class's 0 or 1 is no error, and nor is one below a floor that the target
lies on. Least squares wastes the network's freedom on pulling such outputs back.
"""

import numpy as np
from scipy.linalg import solve_triangular

from psorbf.arrays import Floats
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel_ridge import solve
from psorbf.networks.problem import Problem


def relaxed_targets(factor: Floats, problem: Problem, rows: int) -> Floats:
    """All the targets, with the first `rows` moved as suits a fit to those rows alone.

    The least penalised error for targets t is tᵀw, with w the weights that they give. It is
    lowered by projected gradient steps, each with an exact line search.
    """
    targets, sides = problem.targets.copy(), _free_sides(problem)[:rows]
    if not sides.any():
        return targets
    factor, slack = np.asfortranarray(factor[:rows, :rows]), np.zeros(sides.shape)
    weights, _ = solve(factor, targets[:rows])
    # A weight over the inverse's diagonal is a leave-one-out residual, and so the natural
    # step. A rough diagonal will do, from a few random probes.
    probes = np.random.default_rng(0).standard_normal((rows, c.PROBES)).astype(factor.dtype)
    diagonal = np.square(solve_triangular(factor, probes, check_finite=False)).mean(axis=1)
    for _ in range(c.MARGIN_STEPS):
        step = sides * np.maximum(sides * (slack - weights / diagonal[:, None]), 0) - slack
        change, _ = solve(factor, step)
        gain, curvature = -(weights * step).sum(axis=0), (change * step).sum(axis=0)
        length = np.clip(gain / np.maximum(curvature, 1e-300), 0, 1)
        slack += length * step
        weights += length * change
    targets[:rows] += slack
    return targets


def _free_sides(problem: Problem) -> Floats:
    """(rows, outputs): 1 where a target may rise, -1 where it may fall, and otherwise 0."""
    if problem.labels is not None:
        return 2 * problem.targets - 1
    return -1.0 * (problem.targets <= (-np.inf if problem.floor is None else problem.floor))
