"""MATLAB's newrb: centres are added one at a time from among the training rows."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.matlab import MatlabTrainer
from psorbf.networks.selection import Selection
from psorbf.networks.trainer import Fitted
from psorbf.workers import blocks

# Small kernels are batched up to this size, so that each NumPy call has enough to do.
BATCH_BYTES = 6 * 2**20
MOST_SPREADS_AT_ONCE = 10
MOST_FOLDS_AT_ONCE = 32


class NewrbTrainer(MatlabTrainer):
    row_limit = 20_000
    threaded_size = 100

    def scan_range(self) -> tuple[float, float]:
        return self.problem.typical_distance / 50, self.problem.typical_distance * 50

    def fit(self, position: Floats) -> Fitted:
        fitted, problem, settings = super().fit(position), self.problem, self.context.settings.newrb
        errors = np.square(fitted.network.outputs(problem.x) - problem.targets).mean(axis=1)
        mse, neurons = errors @ problem.row_weights / problem.rows, fitted.network.neurons
        if mse >= settings.goal or neurons >= (settings.final_max_neurons or settings.max_neurons):
            return fitted
        unexplained = mse / (problem.targets.var(axis=0).mean() or 1)
        note = (
            f"`newrb.goal` ({settings.goal:g}, an MSE in scaled units) stopped the network at "
            f"{neurons} neurons, with {unexplained:.0%} of the targets' variance unexplained. "
            "For a closer fit lower it, or set it to 0."
        )
        return replace(fitted, notes=(note,))

    def choose_centers(self, spread: float) -> Ints:
        problem, settings = self.problem, self.context.settings.newrb
        selection = Selection(
            self.kernels(np.array([spread])),
            problem.targets,
            problem.row_weights[None],
            settings.final_max_neurons or settings.max_neurons,
        )
        selection.grow(settings.goal)
        # Among identical rows MATLAB takes the first, where rounding may favour another.
        return self.squared_distances[selection.centers(0, 0)].argmin(axis=1)

    def cross_validate(self, spreads: Floats) -> Floats:
        kernel_bytes = self.squared_distances.nbytes
        size = min(BATCH_BYTES // kernel_bytes, MOST_SPREADS_AT_ONCE)
        batches = [spreads[block] for block in blocks(len(spreads), size)]
        return np.concatenate(self.context.workers.map(self._batch, batches, kernel_bytes))

    def _batch(self, spreads: Floats) -> Floats:
        problem, settings = self.problem, self.context.settings.newrb
        kernels = self.kernels(spreads)
        held_out = np.zeros((len(spreads), problem.folds.repeats, *problem.targets.shape))
        folds = list(problem.folds)
        for block in blocks(len(folds), MOST_FOLDS_AT_ONCE):
            repeats, train, inside = map(np.array, zip(*folds[block], strict=True))
            weights = train * problem.row_weights
            selection = Selection(kernels, problem.targets, weights, settings.max_neurons)
            selection.grow(settings.goal)
            network, row = np.nonzero(inside)
            held_out[:, repeats[network], row] = selection.outputs()[:, network, row]
        return held_out
