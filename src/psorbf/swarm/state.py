"""What a swarm knows, the interface of the rules that move it, and the loop they all run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import SwarmSettings

Objective = Callable[[Floats], Floats]  # (particles, dimensions) -> (particles,), lower is better


@dataclass(frozen=True)
class Box:
    lower: Floats
    upper: Floats

    @property
    def width(self) -> Floats:
        return self.upper - self.lower

    def clip(self, x: Floats) -> Floats:
        return np.minimum(np.maximum(x, self.lower), self.upper)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        points = self.lower + self.width * rng.random((count, len(self.lower)))
        return np.minimum(points, self.upper)  # rounding can overshoot


class Swarm:
    """Positions `x` with their `errors`, each particle's best `pbest`, and the best `gbest`."""

    def __init__(self, x: Floats, box: Box) -> None:
        self.box = box
        # The box with a row per particle, which clips in half the time that broadcasting takes.
        self.walls = Box(box.lower[None].repeat(len(x), 0), box.upper[None].repeat(len(x), 0))
        self.x, self.errors = x, np.full(len(x), np.inf)
        self.pbest = x.copy()
        self.pbest_error = np.full(len(x), np.inf)
        self.gbest = x[0].copy()
        self.gbest_error = np.inf

    def record(self, errors: Floats) -> None:
        """Update the bests from the errors at the current positions."""
        self.errors = errors
        improved = errors < self.pbest_error
        np.copyto(self.pbest, self.x, where=improved[:, None])
        np.copyto(self.pbest_error, errors, where=improved)
        leader = errors.argmin()
        self.offer(self.x[leader], errors.item(leader))

    def offer(self, position: Floats, error: float) -> None:
        if error < self.gbest_error:
            self.gbest, self.gbest_error = position.copy(), error


class Rule:
    """One optimiser's way of moving a swarm. An instance serves one search."""

    extra_evaluations = 0  # that `refine` spends in each iteration

    def __init__(self, settings: SwarmSettings, spare: int | None = None) -> None:
        """`spare` is how many extra evaluations an iteration can afford, if the budget is fixed."""
        self.settings = settings

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        """The next positions, inside the box. `progress` runs from 0 to 1 over the search."""
        raise NotImplementedError

    def refine(self, swarm: Swarm, objective: Objective, rng: np.random.Generator) -> None:
        """Optionally improve `gbest` after the swarm has moved."""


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


def linear(ends: tuple[float, float], progress: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * progress
