"""Particle swarm optimisation with falling inertia."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm, linear


class PsoRule(Rule):
    v: Floats | None = None

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        x, pso = swarm.x, self.settings.pso
        v_max = pso.max_velocity * swarm.box.width
        if self.v is None:
            self.v = v_max * rng.uniform(-1, 1, x.shape)
        w = linear(pso.inertia, progress)
        r1, r2 = rng.random((2, *x.shape))
        v = w * self.v + pso.c1 * r1 * (swarm.pbest - x) + pso.c2 * r2 * (swarm.gbest - x)  # eq. 1
        v = np.minimum(np.maximum(v, -v_max), v_max)
        free = x + v
        inside = swarm.walls.clip(free)
        self.v = v * (inside == free)  # a particle stops at the wall
        return inside
