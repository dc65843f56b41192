"""From a user's request to the settings of every run."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from psorbf.config.settings import Plots, Settings
from psorbf.config.sources import as_stored, with_overrides
from psorbf.config.validation import validate
from psorbf.errors import UserError
from psorbf.output.folder import data_name, safe_name
from psorbf.study.axes import value_at, variant_name

NO_EARLY_STOP = (
    "Early stopping is off (patience: null), so that every optimiser spends the same number of "
    "evaluations. Give `patience` a number to turn it on."
)


@dataclass(frozen=True)
class PlannedRun:
    name: str  # of its folder
    cell: int
    settings: Settings


class Design(BaseModel):
    cells: list[Settings]  # each dataset with each variant, with absolute paths
    keys: list[str]  # the varied settings
    seeds: list[int]
    plots: Plots  # of the study's own figures
    notes: list[str]

    def runs(self) -> list[PlannedRun]:
        """Seed by seed, so that the part of a study that is done is balanced."""
        names = [self._name(cell) for cell in range(len(self.cells))]
        return [
            PlannedRun(f"{names[cell]}_seed{seed}", cell, each.model_copy(update={"seed": seed}))
            for seed in self.seeds
            for cell, each in enumerate(self.cells)
        ]

    def has_the_runs_of(self, other: "Design") -> bool:
        ours, theirs = (
            [cell.model_dump(exclude={"out", "jobs", "plots"}) for cell in design.cells]
            for design in (self, other)
        )
        return (ours, self.seeds) == (theirs, other.seeds)

    def _name(self, cell: int) -> str:
        # The number keeps apart files of one name, and variants whose names are cut short.
        settings = self.cells[cell]
        variant = variant_name(settings.model_dump(mode="json"), self.keys) or settings.optimizer
        return f"{cell + 1:02}_{data_name(str(settings.data))}_{safe_name(variant)}"


def make_design(
    base: Settings,
    sources: Sequence[str],
    varied: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    run_plots: bool = False,
) -> Design:
    if not sources and base.data is None:
        raise UserError(
            "No data given. Name files, as in `psorbf compare a.xlsx b.csv`, set `data` in a "
            "config, or try `psorbf compare example:wine --vary optimizer=pso,qpso`."
        )
    cells, notes = [], []
    for source, *values in itertools.product(sources or [str(base.data)], *varied.values()):
        overrides = dict(zip(varied, values, strict=True))
        cell = with_overrides(base, overrides | {"data": source, "plots.enabled": run_plots})
        if "optimizer" in varied and "patience" not in varied and _leaves_budget_to_us(cell):
            cell, notes = with_overrides(cell, {"patience": None}), [NO_EARLY_STOP]
        cells.append(validate(as_stored(cell)))
    for key in varied:
        if all(key.partition(".")[0] in cell.unused_sections() for cell in cells):
            raise UserError(
                f"--vary {key} would change nothing, since no run uses that network or optimiser. "
                "Choose it with --network or --optimizer."
            )
        if value_at(base.model_dump(exclude_defaults=True), key) is not None:
            notes.append(f"--vary {key} takes the place of the value that was set.")
    if base.seed:
        notes.append("The setting `seed` has no effect in a study, which takes --seeds.")
    return Design(
        cells=list(dict.fromkeys(cells)),
        keys=list(varied),
        seeds=list(seeds),
        plots=base.plots,
        notes=notes,
    )


def _leaves_budget_to_us(settings: Settings) -> bool:
    """Patience counts iterations, whose cost differs by optimiser, so it would skew the budgets."""
    counts_evaluations = settings.iterations == "auto" or settings.max_evaluations is not None
    return counts_evaluations and settings.patience == "auto"
