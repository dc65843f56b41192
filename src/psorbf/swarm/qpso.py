"""Quantum-behaved particle swarm optimisation (Sun, Feng and Xu, 2004)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm, linear


class QpsoRule(Rule):
    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        x, pbest, gbest = swarm.x, swarm.pbest, swarm.gbest
        alpha = linear(self.settings.qpso.alpha, progress)
        phi, coin = rng.random((2, *x.shape))
        ln_1_over_u = rng.standard_exponential(x.shape)
        mbest = np.add.reduce(pbest) / len(x)
        p = gbest + phi * (pbest - gbest)  # eq. 2
        x = p + np.copysign(alpha * ((mbest - x) * ln_1_over_u), coin - 0.5)  # eq. 3
        return swarm.walls.clip(x)
