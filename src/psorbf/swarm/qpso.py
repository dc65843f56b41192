"""Quantum-behaved particle swarm optimisation (Sun, Feng and Xu, 2004)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm, linear


class QpsoRule(Rule):
    def __init__(self, alpha: tuple[float, float]) -> None:
        self.alpha = alpha

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        phi, sign = rng.random((2, *swarm.x.shape))
        p = swarm.gbest + phi * (swarm.pbest - swarm.gbest)  # eq. 2
        mbest = swarm.pbest.sum(axis=0) / len(swarm.x)
        # ln(1/u) of a uniform u is an exponential variate.
        step = (mbest - swarm.x) * rng.standard_exponential(swarm.x.shape)
        alpha = linear(self.alpha, progress)
        return swarm.box.clip(p + alpha * np.copysign(step, sign - 0.5))  # eq. 3
