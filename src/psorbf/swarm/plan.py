"""From settings to a rule and a budget."""

import math
from dataclasses import dataclass
from pkgutil import resolve_name

from psorbf.config.optimizers import OPTIMIZERS
from psorbf.config.settings import SwarmSettings
from psorbf.swarm.state import Rule

FEWEST_ITERATIONS = 6  # that a rule should leave room for


@dataclass(frozen=True)
class Plan:
    swarm_size: int
    iterations: int
    evaluations: int
    patience: int | None
    spare: int | None  # see `Rule`


def make_rule(settings: SwarmSettings, spare: int | None) -> Rule:
    return resolve_name(OPTIMIZERS[settings.optimizer].rule)(settings, spare)


def make_plan(
    settings: SwarmSettings, swarm_size: int, iterations: int, patience: int | None
) -> Plan:
    """Resolve each `auto` in the settings, given what suits a plain swarm on the problem."""
    size = swarm_size if settings.swarm_size == "auto" else settings.swarm_size
    evaluations = settings.max_evaluations or size * (iterations + 1)
    is_fixed = settings.iterations == "auto"
    spare = (evaluations - size) // FEWEST_ITERATIONS - size if is_fixed else None
    per_iteration = size + make_rule(settings, spare).extra_evaluations
    if settings.iterations != "auto":
        evaluations = size + per_iteration * settings.iterations
        evaluations = min(evaluations, settings.max_evaluations or evaluations)
    return Plan(
        swarm_size=size,
        iterations=max(math.ceil((evaluations - size) / per_iteration), 0),
        evaluations=evaluations,
        patience=patience if settings.patience == "auto" else settings.patience,
        spare=spare,
    )
