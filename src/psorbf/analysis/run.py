"""A finished run, as `explain` and `design` see it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, reduce
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.sources import with_overrides
from psorbf.data.table import listed
from psorbf.data.words import folded
from psorbf.errors import UserError, did_you_mean
from psorbf.model import Model
from psorbf.output.figures.writing import Charts, check_fonts, write_charts
from psorbf.output.files import plain, write_json
from psorbf.output.folder import folder_beside
from psorbf.output.model_file import load
from psorbf.output.record import Record, Rows, open_record
from psorbf.version import __version__
from psorbf.workers import Workers, working

# A model has skill if it beats the mean on held-out rows by this many standard errors.
SKILL_EVIDENCE = 1.5
MOST_INPUTS = 2000

RunFolder = str | PathLike[str]


@dataclass(frozen=True)
class FinishedRun:
    """Its *responses* are the targets, or the probabilities of the classes."""

    record: Record
    workers: Workers

    @property
    def is_refitted(self) -> bool:
        return bool(self.record.report["network"]["refitted"])

    @cached_property
    def model(self) -> Model:
        """The delivered one. Only `record.model` is sure not to have seen the test rows."""
        return load(self.record.folder) if self.is_refitted else self.record.model

    @property
    def takes_logs(self) -> bool:
        """If so, which rows are near each other is judged in logarithms too."""
        return bool(self.model.encoder.log_floor.any())

    @cached_property
    def rows(self) -> Rows:
        """All that were measured, but for test rows of a category that the model does not know."""
        splits = self.record.splits
        rows = reduce(Rows.followed_by, splits.values())
        is_known = np.ones(len(rows.x), bool)
        for index, feature in enumerate(self.model.schema.features):
            if feature.categories and not self.is_refitted:
                column = rows.x[:, index]
                is_known &= np.isin(column, splits["train"].x[:, index]) | np.isnan(column)
        return rows.take(np.flatnonzero(is_known))

    @property
    def response_names(self) -> list[str]:
        schema = self.model.schema
        return [f"p_{label}" for label in schema.classes] or list(schema.targets)

    @cached_property
    def measured_responses(self) -> Floats:
        return self.truth(self.rows)

    def response(self, name: str) -> int:
        """The place of a target, or of a class given with or without its `p_`."""
        labels = [str(label) for label in self.model.schema.classes]
        if labels and name not in self.response_names:
            return place_of(name, labels, "class")
        return place_of(name, self.response_names, "target")

    def respond(self, x: Floats, model: Model | None = None) -> Floats:
        model = model or self.model
        return _responses(model, model.outputs(x, self.workers))

    def truth(self, rows: Rows) -> Floats:
        classes = np.arange(len(self.model.schema.classes))
        return (rows.y[:, None] == classes).astype(float) if len(classes) else rows.y

    def skill_notes(self) -> list[str]:
        """A warning if held-out rows show no skill, or there are none to show it."""
        schema, splits = self.model.schema, self.record.splits
        parts = [(splits["train"], splits["train"].held_out)]
        parts += [(splits["test"], splits["test"].outputs)] if "test" in splits else []
        outputs = np.vstack([outputs for _, outputs in parts])
        is_held_out = ~np.isnan(outputs).any(axis=1)
        if not is_held_out.any():
            return ["This run has no held-out score, so nothing shows that its model has skill."]
        truth = np.vstack([self.truth(rows) for rows, _ in parts])[is_held_out]
        predicted = _responses(self.record.model, outputs[is_held_out])
        gains = (truth - truth.mean(axis=0)) ** 2 - (truth - predicted) ** 2
        if schema.classes:
            gains = gains.sum(axis=1, keepdims=True)
        is_skilled = gains.mean(axis=0) > SKILL_EVIDENCE * gains.std(axis=0) / np.sqrt(len(gains))
        unskilled = [name for name, has in zip(schema.targets, is_skilled, strict=False) if not has]
        if not unskilled:
            return []
        return [
            f"The model has no skill for {listed(unskilled)}: on held-out rows it does not clearly "
            "beat a constant guess. Whatever it says of the features may be mere noise."
        ]


@dataclass(frozen=True, repr=False)
class Findings(ABC):
    """What a command found in a run."""

    command: ClassVar[str]
    run: FinishedRun
    notes: list[str]

    @abstractmethod
    def content(self) -> dict[str, Any]: ...

    @abstractmethod
    def charts(self) -> Charts: ...

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        folder = str(self.run.record.folder.absolute())
        about = {"version": __version__, "command": self.command, "run_dir": folder}
        return plain(about | self.content() | {"notes": self.notes})

    def save(self, out: RunFolder | None = None, changes: Mapping[str, Any] | None = None) -> Path:
        """Write the figures, workbook and JSON, with `changes` such as {"plots.language": "zh"}.

        Returns the folder: `out` if that is empty, or else a new one in it or in the run's.
        """
        record = self.run.record
        settings = with_overrides(record.settings, {"plots.enabled": True, **(changes or {})}).plots
        check_fonts(settings)
        with folder_beside(record.folder, Path(out) if out else None, self.command) as folder:
            self.notes.extend(write_charts(self.charts(), folder, settings))
            write_json(folder / f"{self.command}.json", self.as_dict())
        return folder


@contextmanager
def opened(folder: RunFolder, jobs: int | Literal["auto"] = "auto") -> Iterator[FinishedRun]:
    record = open_record(Path(folder))
    if (command := record.report["command"]) not in ("optimize", "forecast"):
        raise UserError(
            f"{record.folder} was written by `psorbf {command}`. Give the folder of a run of "
            "`psorbf optimize`."
        )
    if record.report["forecast"]:
        raise UserError(
            f"{record.folder} is a forecast, whose inputs are past values. Give the folder of a "
            "run of `psorbf optimize` without a horizon."
        )
    if (inputs := len(record.model.encoder.source)) > MOST_INPUTS:
        raise UserError(
            f"explain and design take at most {MOST_INPUTS:,} inputs (a category counts as one), "
            f"and this model has {inputs:,}. Train on fewer `features`."
        )
    with working(jobs) as workers:
        yield FinishedRun(record, workers)


def place_of(word: str, names: Sequence[str], kind: str) -> int:
    """Of this name, or of the only one that differs from it by case, width or spaces."""
    if word in names:
        return names.index(word)
    alike = [index for index, name in enumerate(names) if folded(name) == folded(word)]
    if len(alike) != 1:
        hint = did_you_mean(word, names) or f" There are: {listed(names, 20)}."
        raise UserError(f"There is no {kind} named '{word}'.{hint}")
    return alike[0]


def _responses(model: Model, outputs: Floats) -> Floats:
    return model.probabilities(outputs) if model.schema.classes else outputs
