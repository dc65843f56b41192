"""Scoring a basis by exact cross-validation, and improving it locally."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.basis import Basis
from psorbf.networks.adaptive.exact import Kernel
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.adaptive.sample import Sample

# First steps in log spread, shape and log ridge. The ridge matters most, so it goes first.
STEPS = np.array([[0, 0, -1.2], [-0.5, 0, 0], [0, 0.3, 0]])
MOST_ROUNDS = 4
# A step must gain this share of the error, and a round that much to earn another.
STEP_GAIN, ROUND_GAIN = 0.01, 0.05


class Judge:
    def __init__(self, sample: Sample, folds: Ints, spreads: tuple[float, float]) -> None:
        self.sample, self.folds, self.spreads = sample, folds, spreads
        self.kernel = Kernel(sample)

    def at(self, x: Floats) -> "Judge":
        return Judge(self.sample.at(x), self.folds, self.spreads)

    def held_out(self, basis: Basis) -> Floats:
        return self.kernel.solve(basis).held_out(self.folds)

    def loss(self, held_out: Floats) -> float:
        return float(np.mean([row_losses(outputs, self.sample) for outputs in held_out]))

    def improve(self, basis: Basis) -> Basis:
        """Walk along each setting in turn, in growing steps, for as long as that pays."""
        basis = basis.within(self.spreads)
        least = self.loss(self.held_out(basis))
        for _ in range(MOST_ROUNDS):
            before = least
            for step in STEPS:
                moved, least = self._walk(basis, least, step)
                basis, least = (moved, least) if moved != basis else self._walk(basis, least, -step)
            if least >= (1 - ROUND_GAIN) * before:
                break
        return basis

    def _walk(self, basis: Basis, least: float, step: Floats) -> tuple[Basis, float]:
        while (trial := basis.moved(step).within(self.spreads)) != basis:
            loss = self.loss(self.held_out(trial))
            if not loss < (1 - STEP_GAIN) * least:
                break
            basis, least, step = trial, loss, 1.5 * step
        return basis, least
