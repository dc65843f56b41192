"""Random search: the control that shows what the same budget gives with no strategy at all."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm


class RandomRule(Rule):
    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        return swarm.box.sample(len(swarm.x), rng)
