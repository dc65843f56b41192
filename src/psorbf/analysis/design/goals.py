"""What the user wants of the responses: the most, the least, or a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from psorbf.analysis.run import FinishedRun
from psorbf.analysis.values import as_number
from psorbf.arrays import Floats
from psorbf.data.table import listed
from psorbf.errors import UserError

AIM_TOLERANCE = 0.002  # of the response's measured range

Names = str | Sequence[str] | bool  # True or "" is every target that has no other goal
Aims = float | Mapping[str, float | str] | None


@dataclass(frozen=True)
class Goal:
    kind: Literal["maximize", "minimize", "aim"]
    response: int
    name: str
    span: float  # of the measured values
    value: float | None = None

    def cost(self, responses: Floats) -> Floats:
        """Lower is better, and 1 is the measured range."""
        values = responses[:, self.response]
        if self.value is not None:
            return np.abs(values - self.value) / self.span
        return (-values if self.kind == "maximize" else values) / self.span


def read_goals(run: FinishedRun, maximize: Names, minimize: Names, aim: Aims) -> list[Goal]:
    aims = aim if isinstance(aim, Mapping) else {} if aim is None else {"": aim}
    wishes: list[tuple[Literal["maximize", "minimize", "aim"], str, float | None]] = [
        *(("maximize", name, None) for name in _names(maximize)),
        *(("minimize", name, None) for name in _names(minimize)),
        *(("aim", str(name), as_number(value, "An aim")) for name, value in aims.items()),
    ]
    if not wishes:
        raise UserError("Say what to search for: --maximize, --minimize or --aim VALUE.")
    names, spans = run.response_names, np.ptp(run.measured_responses, axis=0)
    named = [run.response(name) for _, name, _ in wishes if name]
    goals = []
    for kind, name, value in wishes:
        others = [index for index in range(len(names)) if index not in named]
        is_unclear = run.model.schema.classes or (kind == "aim" and len(others) > 1)
        if not name and (is_unclear or not others):
            raise UserError(f"--{kind} needs the name of one of these: {listed(names, 12)}.")
        for index in [run.response(name)] if name else others:
            goals.append(Goal(kind, index, names[index], float(spans[index]) or 1.0, value))
    wanted = [goal.name for goal in goals]
    if twice := [name for name in names if wanted.count(name) > 1]:
        raise UserError(f"There are two goals for {listed(twice)}. Give each target one.")
    return goals


def _names(names: Names) -> list[str]:
    if isinstance(names, bool):
        return [""] * names
    return list(map(str, names)) if isinstance(names, list | tuple) else [str(names)]
