"""MQPSO-LQPSO (Wang and Zhou, 2007): QPSO, with a small QPSO around the best point."""

import numpy as np

from psorbf.config.settings import Lqpso, Qpso, SwarmSettings
from psorbf.swarm.qpso import QpsoRule
from psorbf.swarm.state import Box, Objective, Swarm, fly

# The paper's neighbourhood is a multiple of gbest, so a coordinate at zero could never move.
# Each coordinate therefore counts as at least this share of its range.
SMALLEST_MAGNITUDE = 0.05


class MqpsoLqpsoRule(QpsoRule):
    def __init__(self, settings: SwarmSettings, spare: int | None = None) -> None:
        super().__init__(settings)
        local = settings.lqpso
        if spare is not None and local == Lqpso():  # the paper's 5 by 6 would eat a small budget
            size = min(max(spare, 2), local.swarm_size)
            local = Lqpso(swarm_size=size, iterations=min(max(spare // size, 1), local.iterations))
        self.local = local
        self.local_rule = QpsoRule(SwarmSettings(qpso=Qpso(alpha=(local.alpha, local.alpha))))
        self.extra_evaluations = local.swarm_size * local.iterations

    def refine(self, swarm: Swarm, objective: Objective, rng: np.random.Generator) -> None:
        box = neighbourhood(swarm, self.local.radius)
        local = Swarm(box.sample(self.local.swarm_size, rng), box)
        local.offer(swarm.gbest, swarm.gbest_error)
        # Scoring the first positions is one of the local iterations: 5 by 6 is 30 evaluations.
        for _ in fly(local, self.local_rule, objective, self.local.iterations - 1, rng):
            pass
        swarm.offer(local.gbest, local.gbest_error)


def neighbourhood(swarm: Swarm, radius: float) -> Box:
    """Eq. 4, cut to the swarm's own box."""
    gbest, box = swarm.gbest, swarm.box
    reach = radius * np.maximum(np.abs(gbest), SMALLEST_MAGNITUDE * box.width)
    return Box(np.maximum(gbest - reach, box.lower), np.minimum(gbest + reach, box.upper))
