"""Learning a distance and its basis by gradient steps on small batches of rows."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.gradient import gradient
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.adaptive.sample import Sample

STEPS, BATCH_ROWS, RATE = 18, 256, 0.18
# Past this many rows the steps and batches grow, since more rows bear and repay them.
SMALL_DATA_ROWS = 800
MOMENTUM, MEMORY = 0.7, 0.9
# An extreme basis gives poor gradients, so learning starts from a moderate one.
FIRST_SPREADS, LEAST_FIRST_RIDGE = (0.3, 3.0), 0.01


@dataclass(frozen=True)
class Pace:
    """A parameter's step relative to the learning rate, and a gradient too small to trust."""

    size: Floats | float
    noise: float = 0.3


PACES = {
    "basis": Pace(np.array([0.6, 0.4, 2.0])),
    "width": Pace(1.0),
    "shared_ranking": Pace(0.5),
    "ranking": Pace(0.5),
    "piece": Pace(1.0, noise=2.0),
    "mix": Pace(0.7, noise=1e-9),
}


def learn(
    ruler: LearnedMetric, sample: Sample, rows: Ints, basis: KernelParams, rng: np.random.Generator
) -> tuple[Parameters, KernelParams]:
    """Only `rows` are looked at. Stopping early is part of the regularisation."""
    parameters, adam = ruler.start(), _Adam()
    basis = replace(basis.within(FIRST_SPREADS), ridge=max(basis.ridge, LEAST_FIRST_RIDGE))
    growth = float(np.clip(np.sqrt(len(rows) / SMALL_DATA_ROWS), 1, 3))
    steps, size = round(STEPS * growth), round(BATCH_ROWS * np.sqrt(growth))
    for step in range(steps):
        batch = sample.take(rng.choice(rows, size, replace=False) if len(rows) > size else rows)
        x, parts = ruler.forward(parameters, batch.x)
        found = gradient(batch.at(x), basis)
        if found is None:
            basis = basis.moved(np.array([0, 0, 3.0]))
            continue
        batches = len(rows) / len(x)
        gradients = ruler.backward(parameters, parts, batches * found.x)
        rate = RATE * (1.6 - 1.3 * (step + 1) / steps)
        moves = adam.moves(gradients | {"basis": batches * found.basis}, rate)
        basis = basis.moved_by_penalty(moves.pop("basis"))
        parameters = {name: parameters[name] + moves[name] for name in parameters}
    return parameters, basis


class _Adam:
    def __init__(self) -> None:
        self.mean: Parameters = {}
        self.square: Parameters = {}
        self.steps = 0

    def moves(self, gradients: Parameters, rate: float) -> Parameters:
        self.steps += 1
        moves = {}
        for name, slope in gradients.items():
            # The rotation moves as one: a step of its own for each entry would be mostly noise.
            square = (slope**2).mean() * len(slope) if name == "mix" else slope**2
            self.mean[name] = MOMENTUM * self.mean.get(name, 0) + (1 - MOMENTUM) * slope
            self.square[name] = MEMORY * self.square.get(name, 0) + (1 - MEMORY) * square
            mean = self.mean[name] / (1 - MOMENTUM**self.steps)
            typical = np.sqrt(self.square[name] / (1 - MEMORY**self.steps))
            moves[name] = -rate * PACES[name].size * mean / (typical + PACES[name].noise)
        return moves
