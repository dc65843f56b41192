"""newrb and its cross-validation the obvious way: the slow twin, and the yardstick for speed.

There is one network per fold. After each neuron every candidate column is orthogonalised
again and the weights are solved afresh.
"""

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.spatial.distance import cdist

from psorbf.arrays import Floats, Ints


def hidden_layer(x: Floats, centers: Floats, spread: float) -> Floats:
    return np.exp(-np.log(2) * cdist(x, centers, "sqeuclidean") / spread**2)


def with_bias(hidden: Floats) -> Floats:
    return np.column_stack([hidden, np.ones(len(hidden))])


def solve(design: Floats, targets: Floats) -> Floats:
    q, r, order = qr(design, mode="economic", pivoting=True)
    pivots = np.abs(np.diag(r))
    rank = int((pivots > max(design.shape) * np.finfo(float).eps * pivots[0]).sum())
    weights = np.zeros((design.shape[1], targets.shape[1]))
    weights[order[:rank]] = solve_triangular(r[:rank, :rank], q[:, :rank].T @ targets)
    return weights


def newrb(
    x: Floats, targets: Floats, spread: float, goal: float, max_neurons: int
) -> tuple[list[int], Floats]:
    """The rows chosen as centres, and the weights with the bias last."""
    hidden = hidden_layer(x, x, spread)
    candidates, target_norms = hidden.copy(), (targets**2).sum(axis=0)
    chosen: list[int] = []
    while True:
        with np.errstate(all="ignore"):
            norms = np.outer((candidates**2).sum(axis=0), target_norms)
            scores = (np.nan_to_num((candidates.T @ targets) ** 2 / norms) ** 2).sum(axis=1)
            scores[chosen] = -1
            chosen.append(int(scores.argmax()))
            column = candidates[:, chosen[-1]].copy()
            candidates -= np.outer(column, column @ candidates / (column @ column))
        design = with_bias(hidden[:, chosen])
        weights = solve(design, targets)
        reached = len(chosen) >= 2 and np.mean((design @ weights - targets) ** 2) < goal
        if reached or len(chosen) == min(max_neurons, len(x)):
            return chosen, weights


def held_out_outputs(
    x: Floats, targets: Floats, folds: Ints, spread: float, goal: float = 0, max_neurons: int = 40
) -> Floats:
    outputs = np.empty_like(targets)
    for fold in np.unique(folds):
        train = folds != fold
        chosen, weights = newrb(x[train], targets[train], spread, goal, max_neurons)
        outputs[~train] = with_bias(hidden_layer(x[~train], x[train][chosen], spread)) @ weights
    return outputs
