"""Quantum-behaved particle swarm optimisation (Sun, Feng and Xu, 2004)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm, linear


class QpsoRule(Rule):
    def __init__(self, alpha: tuple[float, float]) -> None:
        self.alpha = alpha

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        # A local swarm is so small that each NumPy call counts, hence the work in place.
        x, pbest, gbest = swarm.x, swarm.pbest, swarm.gbest[None].repeat(len(swarm.x), axis=0)
        uniform = rng.random((2, *x.shape))
        p = pbest - gbest  # eq. 2: gbest + phi (pbest - gbest)
        p *= uniform[0]
        p += gbest
        mbest = np.add.reduce(pbest) / len(x)
        step = mbest - x
        step *= rng.standard_exponential(x.shape)  # which is ln(1/u) of a uniform u
        step *= linear(self.alpha, progress)
        p += np.copysign(step, uniform[1] - 0.5, out=step)  # eq. 3
        return swarm.walls.clip(p)
