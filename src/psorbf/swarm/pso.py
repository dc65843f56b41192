"""Particle swarm optimisation with falling inertia."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Pso
from psorbf.swarm.state import Rule, Swarm, linear


class PsoRule(Rule):
    def __init__(self, settings: Pso) -> None:
        self.settings = settings
        self.v: Floats | None = None

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        x, c1, c2 = swarm.x, self.settings.c1, self.settings.c2
        v_max = self.settings.max_velocity * swarm.box.width
        if self.v is None:
            self.v = v_max * rng.uniform(-1, 1, x.shape)
        w = linear(self.settings.inertia, progress)
        r1, r2 = rng.random((2, *x.shape))
        v = w * self.v + c1 * r1 * (swarm.pbest - x) + c2 * r2 * (swarm.gbest - x)  # eq. 1
        v = np.minimum(np.maximum(v, -v_max), v_max)
        free = x + v
        inside = swarm.walls.clip(free)
        self.v = v * (inside == free)  # a particle stops at the wall
        return inside
