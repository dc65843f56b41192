"""From a user's request to the settings of every run."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from psorbf.config.settings import Plots, Settings
from psorbf.config.sources import as_stored, with_overrides
from psorbf.config.validation import validate
from psorbf.errors import UserError
from psorbf.output.folder import data_name, safe_name
from psorbf.rivals.registry import ALL, RIVALS, settings_for, used_keys
from psorbf.study.axes import NOT_VARIANTS, value_at, variant_name

NO_EARLY_STOP = (
    "Early stopping is off (patience: null), so that every optimiser spends the same number of "
    "evaluations. Give `patience` a number to turn it on."
)


class Cell(BaseModel, frozen=True):
    """One model on one dataset."""

    settings: Settings  # with absolute paths
    rival: str | None = None

    @property
    def identity(self) -> str:
        """All that decides its results. As text, in which `pca` 1 and 1.0 differ."""
        return self.model_dump_json(exclude={"settings": {"out", "jobs", "plots"}})


@dataclass(frozen=True)
class PlannedRun:
    name: str  # of its folder
    place: int  # of its cell
    settings: Settings
    rival: str | None


class Design(BaseModel):
    cells: list[Cell]
    keys: list[str]  # the varied settings
    seeds: list[int]
    plots: Plots  # of the study's own figures
    notes: list[str]

    def runs(self) -> list[PlannedRun]:
        """Seed by seed, so that the part of a study that is done is balanced."""
        names = [self._name(place) for place in range(len(self.cells))]
        return [
            PlannedRun(f"{names[place]}_seed{seed}", place, settings, cell.rival)
            for seed in self.seeds
            for place, cell in enumerate(self.cells)
            for settings in [cell.settings.model_copy(update={"seed": seed})]
        ]

    def has_the_runs_of(self, other: Design) -> bool:
        ours, theirs = ([cell.identity for cell in each.cells] for each in (self, other))
        return (ours, self.seeds) == (theirs, other.seeds)

    def _name(self, place: int) -> str:
        # The number keeps apart files of one name, and variants whose names are cut short.
        settings, rival = self.cells[place].settings, self.cells[place].rival
        variant = variant_name(settings.model_dump(mode="json"), used_keys(rival, self.keys), rival)
        data = data_name(str(settings.data))
        return f"{place + 1:02}_{data}_{safe_name(variant or settings.optimizer)}"


def make_design(
    base: Settings,
    sources: Sequence[str],
    varied: Mapping[str, Sequence[Any]],
    seeds: Sequence[int],
    against: Sequence[str] = (),
    run_plots: bool = False,
) -> Design:
    if not sources and base.data is None:
        raise UserError(
            "No data given. Name files, as in `psorbf compare a.xlsx b.csv`, set `data` in a "
            "config, or try `psorbf compare example:wine --vary optimizer=pso,qpso`."
        )
    for key, values in varied.items():
        if advice := NOT_VARIANTS.get(key.partition(".")[0]) or (
            not values and "It has no values."
        ):
            raise UserError(f"--vary cannot take '{key}'. {advice}")
    ours, notes = [], []
    for source, *values in itertools.product(sources or [str(base.data)], *varied.values()):
        overrides = dict(zip(varied, values, strict=True))
        cell = with_overrides(base, overrides | {"data": source, "plots.enabled": run_plots})
        if "optimizer" in varied and "patience" not in varied and _leaves_budget_to_us(cell):
            cell, notes = with_overrides(cell, {"patience": None}), [NO_EARLY_STOP]
        ours.append(validate(as_stored(cell)))
    cells = [Cell(settings=each) for each in ours] + list(_rival_cells(ours, against, notes))
    for key in varied:
        users = [cell.settings for cell in cells if used_keys(cell.rival, [key])]
        if all(key.partition(".")[0] in settings.unused_sections() for settings in users):
            raise UserError(
                f"--vary {key} would change nothing, since no run uses that network or optimiser. "
                "Choose it with --network or --optimizer."
            )
        if value_at(base.model_dump(exclude_defaults=True), key) is not None:
            notes.append(f"--vary {key} takes the place of the value that was set.")
    if base.seed:
        notes.append("The setting `seed` has no effect in a study, which takes --seeds.")
    return Design(
        cells=list({cell.identity: cell for cell in cells}.values()),
        keys=list(varied),
        seeds=list(seeds),
        plots=base.plots,
        notes=notes,
    )


def _rival_cells(ours: list[Settings], against: Sequence[str], notes: list[str]) -> Iterator[Cell]:
    for name in RIVALS if ALL in against else against:
        suited = [each for each in ours if each.horizon or not RIVALS[name].needs_horizon]
        if name in against and not suited:
            raise UserError(f"The rival {name} is only for forecasts. Add --set horizon=1, say.")
        for settings in suited:
            theirs = settings_for(name, settings)
            if RIVALS[name].fixed and with_overrides(settings, RIVALS[name].fixed) == settings:
                notes.append(f"The rival {name} is your own model here, so it runs once.")
            elif not RIVALS[name].fixed or theirs not in ours:
                yield Cell(settings=theirs, rival=name)


def _leaves_budget_to_us(settings: Settings) -> bool:
    """Patience counts iterations, whose cost differs by optimiser, so it would skew the budgets."""
    counts_evaluations = settings.iterations == "auto" or settings.max_evaluations is not None
    return counts_evaluations and settings.patience == "auto"
