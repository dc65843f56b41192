"""The one loop that every optimiser runs."""

from collections.abc import Iterator

import numpy as np

from psorbf.swarm.state import Objective, Rule, Swarm


def fly(
    swarm: Swarm, rule: Rule, objective: Objective, iterations: int, rng: np.random.Generator
) -> Iterator[int]:
    """Score the first positions, then move; yields after each, starting with iteration 0."""
    swarm.record(objective(swarm.x))
    yield 0
    for iteration in range(1, iterations + 1):
        swarm.x = rule.move(swarm, (iteration - 1) / max(iterations - 1, 1), rng)
        swarm.record(objective(swarm.x))
        rule.refine(swarm, objective, rng)
        yield iteration
