"""From settings to a rule and a budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from psorbf.config.settings import SwarmSettings
from psorbf.swarm.lqpso import MqpsoLqpsoRule
from psorbf.swarm.pso import PsoRule
from psorbf.swarm.qpso import QpsoRule
from psorbf.swarm.state import Rule

RULES: dict[str, Callable[[SwarmSettings], Rule]] = {
    "pso": lambda settings: PsoRule(settings.pso),
    "qpso": lambda settings: QpsoRule(settings.qpso.alpha),
    "mqpso-lqpso": lambda settings: MqpsoLqpsoRule(settings.qpso.alpha, settings.lqpso),
}


@dataclass(frozen=True)
class Plan:
    swarm_size: int
    iterations: int
    evaluations: int
    patience: int | None


def make_rule(settings: SwarmSettings) -> Rule:
    return RULES[settings.optimizer](settings)


def make_plan(
    settings: SwarmSettings, swarm_size: int, iterations: int, patience: int | None
) -> Plan:
    """Resolve each `auto` in the settings, given what suits a plain swarm on the problem."""
    size = swarm_size if settings.swarm_size == "auto" else settings.swarm_size
    per_iteration = size + make_rule(settings).extra_evaluations
    if settings.iterations == "auto":
        evaluations = settings.max_evaluations or size * (iterations + 1)
    else:
        evaluations = size + per_iteration * settings.iterations
        evaluations = min(evaluations, settings.max_evaluations or evaluations)
    return Plan(
        swarm_size=size,
        iterations=max(math.ceil((evaluations - size) / per_iteration), 0),
        evaluations=evaluations,
        patience=patience if settings.patience == "auto" else settings.patience,
    )
