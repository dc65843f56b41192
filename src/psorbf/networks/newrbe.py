"""MATLAB's newrbe: every training row is a centre."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from psorbf.arrays import Floats, Ints
from psorbf.networks.matlab import EPSILON, MatlabTrainer, backslash, basic_solution

# At wide spreads, where searches mostly end, one factorisation of the kernel serves every fold.
FEWEST_ROWS = 200  # with fewer it saves next to nothing
LOW_RANK = 0.55  # of the rows; past it the rotation costs what it saves
ROUNDING = 8 * EPSILON  # of a response, after the factorisation's sums
# With no smaller pivot, repeated rows alone lower the rank. Their columns may then tie exactly,
# and the factor's rounding would change which of them the solve drops.
SMALL_PIVOT = 0.1


class NewrbeTrainer(MatlabTrainer):
    row_limit = 5_000
    # An evaluation can cost a pivoted QR per fold, and the score is too jagged to repay more.
    swarm_size = 10
    iterations = 8
    patience = 3

    def scan_range(self) -> tuple[float, float]:
        # The score has a second peak at huge spreads, where rank truncation regularises.
        distance = self.problem.typical_distance
        return distance / 50, 1000 * max(distance, 1)

    def choose_centers(self, spread: float) -> Ints:
        return np.arange(self.problem.rows)

    def cross_validate(self, spreads: Floats) -> Floats:
        problem = self.problem

        def held_out(spread: float) -> Floats:
            kernel = self.kernels(np.array([spread]))[0]
            root = low_rank_root(kernel)
            outputs = np.zeros((problem.folds.repeats, *problem.targets.shape))
            for repeat, train, inside in problem.folds:
                targets, weights = problem.targets[train], problem.row_weights[train]
                if root is None:
                    hidden = kernel.compress(train, axis=1)
                    solved = basic_solution(hidden[train].T, targets, weights)
                else:
                    hidden, solved = root, low_rank_solution(root[train], targets, weights)
                outputs[repeat, inside] = hidden[inside] @ solved[:-1] + solved[-1]
            return outputs

        memory = 5 * self.squared_distances.nbytes
        return np.array(self.context.workers.map(held_out, spreads, memory))


def low_rank_root(kernel: Floats) -> Floats | None:
    """A narrow matrix whose product with its transpose is the kernel, to rounding; or None."""
    if len(kernel) < FEWEST_ROWS:
        return None
    factor, order, rank, _ = dpstrf(kernel.T, ROUNDING, lower=True)
    if rank >= LOW_RANK * len(kernel) or factor[rank - 1, rank - 1] > SMALL_PIVOT:
        return None
    return np.tril(factor[:, :rank])[order.argsort()]


def low_rank_solution(root: Floats, targets: Floats, row_weights: Floats) -> Floats:
    """`basic_solution` for the hidden layer `root @ root.T`, as weights of `root` and a bias.

    With more unknowns than its rank, the result depends on which columns pivoting keeps.
    Rotating the rows changes none of those choices, and leaves only as many rows as the rank.
    """
    rank = root.shape[1]
    rows = np.column_stack([root, np.ones(len(root)), targets]) * np.sqrt(row_weights)[:, None]
    rotated = np.linalg.qr(rows, mode="r")[: rank + 1]
    design = np.vstack([root @ rotated[:, :rank].T, rotated[:, rank]]).T
    weights = backslash(design, rotated[:, rank + 1 :])
    return np.vstack([root.T @ weights[:-1], weights[-1]])
