"""Scoring a basis by exact cross-validation, and improving it locally."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.folds import Folds
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.kernel_ridge import KernelRidge
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.adaptive.sample import Sample

# First steps in log spread, shape and log ridge. The ridge matters most, so it goes first.
STEPS = np.array([[0, 0, -1.2], [-0.5, 0, 0], [0, 0.3, 0]])
MOST_ROUNDS = 4
# A step must gain this share of the error, and a round that much to earn another.
STEP_GAIN, ROUND_GAIN = 0.01, 0.05


class CrossValidator:
    def __init__(self, sample: Sample, folds: Folds, spreads: tuple[float, float]) -> None:
        self.sample, self.folds, self.spreads = sample, folds, spreads
        self.ridge = KernelRidge(sample)

    def at(self, x: Floats) -> "CrossValidator":
        return CrossValidator(self.sample.at(x), self.folds, self.spreads)

    def held_out(self, basis: KernelParams) -> Floats:
        return self.ridge.solve(basis).held_out(self.folds)

    def loss(self, held_out: Floats) -> float:
        losses = [
            row_losses(outputs[rows], self.sample.take(rows))
            for outputs, rows in zip(
                held_out, map(np.flatnonzero, self.folds.is_held_out), strict=True
            )
        ]
        return float(np.concatenate(losses).mean())

    def improve(self, basis: KernelParams) -> KernelParams:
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

    def _walk(self, basis: KernelParams, least: float, step: Floats) -> tuple[KernelParams, float]:
        while (trial := basis.moved(step).within(self.spreads)) != basis:
            loss = self.loss(self.held_out(trial))
            if not loss < (1 - STEP_GAIN) * least:
                break
            basis, least, step = trial, loss, 1.5 * step
        return basis, least
