"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis, 2014)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm


class GwoRule(Rule):
    """A wolf moves from its best place so far, so it keeps only the moves that gain."""

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        x = swarm.pbest
        leaders = x[swarm.pbest_error.argsort(kind="stable")[:3], None]  # alpha, beta and delta
        a = 2 * (1 - progress)
        r1, r2 = rng.random((2, len(leaders), *x.shape))
        A, C = a * (2 * r1 - 1), 2 * r2
        D = np.abs(C * leaders - x)
        return swarm.walls.clip((leaders - A * D).mean(axis=0))
