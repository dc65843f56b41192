"""A whole search: counting evaluations, keeping the history and deciding when to stop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import SwarmSettings
from psorbf.swarm.plan import Plan, make_rule
from psorbf.swarm.state import Box, Objective, Swarm, fly

# For patience, a smaller relative fall in the error is no gain.
LEAST_GAIN = 1e-4

Stop = Literal["iterations", "max_evaluations", "patience", "tolerance", "callback"]


@dataclass(frozen=True)
class Step:
    """The best point `x` and its value `fun` after an iteration; 0 is the first swarm."""

    iteration: int
    evaluations: int
    x: Floats
    fun: float


@dataclass(frozen=True)
class Optimum:
    """The best point `x` and its value `fun`, which is infinite if no point could be scored."""

    x: Floats
    fun: float
    evaluations: int
    history: list[float]  # the best value after each iteration
    history_evaluations: list[int]  # the evaluations spent by then
    stopped: Stop


class _Counted:
    """Scores a failed candidate worst, and evaluates nothing past the limit."""

    def __init__(self, objective: Objective, limit: int) -> None:
        self.objective, self.limit, self.spent = objective, limit, 0

    def __call__(self, x: Floats) -> Floats:
        allowed = self.limit - self.spent
        if len(x) <= allowed:
            self.spent += len(x)
            return np.fmin(self.objective(x), np.inf)
        errors = np.full(len(x), np.inf)
        if allowed:
            errors[:allowed] = self(x[:allowed])
        return errors


def search(
    objective: Objective,
    box: Box,
    settings: SwarmSettings,
    plan: Plan,
    rng: np.random.Generator,
    start: Floats | None = None,
    on_step: Callable[[Step], object] | None = None,
) -> Optimum:
    """Minimise `objective` inside `box`. One particle begins at `start`, if that is given."""
    positions = box.sample(plan.swarm_size, rng)
    if start is not None:
        positions[0] = box.clip(start)
    swarm, counted = Swarm(positions, box), _Counted(objective, plan.evaluations)
    history: list[float] = []
    spent: list[int] = []
    stopped: Stop = "max_evaluations"
    for iteration in fly(swarm, make_rule(settings, plan.spare), counted, plan.iterations, rng):
        history.append(swarm.gbest_error)
        spent.append(counted.spent)
        if on_step:
            try:
                on_step(Step(iteration, counted.spent, swarm.gbest.copy(), swarm.gbest_error))
            except StopIteration:  # SciPy's way for a callback to end a search
                stopped = "callback"
                break
        if settings.tolerance is not None and swarm.gbest_error < settings.tolerance:
            stopped = "tolerance"
            break
        if iteration < plan.iterations and _stalled(history, plan.patience):
            stopped = "patience"
            break
    else:
        if counted.spent != settings.max_evaluations:
            stopped = "iterations"
    return Optimum(swarm.gbest, swarm.gbest_error, counted.spent, history, spent, stopped)


def _stalled(history: list[float], patience: int | None) -> bool:
    if patience is None or len(history) <= patience:
        return False
    return history[-1 - patience] - history[-1] <= LEAST_GAIN * abs(history[-1])
