"""The squared hinge loss, by least squares on targets that give way (eq. 9).

A class that leads the others by more than 1 is no error, and nor is an output below a floor that
the target lies on. Least squares wastes the network's freedom on pulling such outputs back.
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
    lowered by projected gradient steps with momentum, each with an exact line search.
    """
    targets, wanted = problem.targets.copy(), problem.targets[:rows]
    if problem.labels is None and (problem.floor is None or (wanted > problem.floor).all()):
        return targets
    factor, relaxed = np.asfortranarray(factor[:rows, :rows]), targets[:rows]
    weights, _ = solve(factor, wanted)
    # A weight over the inverse's diagonal is a leave-one-out residual, and so the natural
    # step. A rough diagonal will do, from a few random probes.
    probes = np.random.default_rng(0).standard_normal((rows, c.PROBES)).astype(factor.dtype)
    diagonal = np.square(solve_triangular(factor, probes, check_finite=False)).mean(axis=1)
    move = np.zeros(wanted.shape)
    for _ in range(c.MARGIN_STEPS):
        aim = relaxed - weights / diagonal[:, None] + c.MARGIN_MOMENTUM * move
        step = _nearest_allowed(aim, wanted, problem) - relaxed
        change, _ = solve(factor, step)
        gain, curvature = -np.vdot(weights, step), np.vdot(change, step)
        length = np.clip(gain / max(curvature, 1e-300), 0, 1)
        move = length * step
        relaxed += move
        weights += length * change
    return targets


def _nearest_allowed(aim: Floats, wanted: Floats, problem: Problem) -> Floats:
    if problem.floor is not None:
        return np.where(wanted <= problem.floor, np.minimum(aim, wanted), wanted)
    if wanted.shape[1] == 1:
        return np.where(wanted > 0, np.maximum(aim, 1), np.minimum(aim, 0))
    # The own class and the rivals that come too close meet at their mean, 1 apart.
    is_own = wanted > 0
    rivals = -np.sort(np.where(is_own, -np.inf, -aim - 1), axis=1)
    rivals[:, 0] = aim[is_own]
    level = (rivals.cumsum(axis=1) / np.arange(1, aim.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.where(is_own, level, np.minimum(aim, level - 1))
