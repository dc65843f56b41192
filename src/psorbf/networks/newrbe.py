"""MATLAB's newrbe: every training row is a centre."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.matlab import MatlabTrainer, basic_solution


class NewrbeTrainer(MatlabTrainer):
    row_limit = 5_000
    # An evaluation costs a pivoted QR per fold, and the score is too jagged to repay more.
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
            outputs = np.zeros((problem.folds.repeats, *problem.targets.shape))
            for repeat, train, inside in problem.folds:
                hidden = kernel[:, train]
                weights = basic_solution(
                    hidden[train], problem.targets[train], problem.row_weights[train]
                )
                outputs[repeat, inside] = hidden[inside] @ weights[:-1] + weights[-1]
            return outputs

        memory = 5 * self.squared_distances.nbytes
        return np.array(self.context.workers.map(held_out, spreads, memory))
