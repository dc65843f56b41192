"""What a run's folder keeps for later: its report, its model, and its rows with their outputs."""

import csv
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Floats, Ints
from psorbf.config.settings import Settings
from psorbf.config.validation import validate
from psorbf.data.dataset import Dataset
from psorbf.errors import UserError
from psorbf.experiment.forecast import ForecastResult
from psorbf.experiment.run import Result
from psorbf.model import Model, label_array
from psorbf.networks.classes import encode
from psorbf.output.container import damaged
from psorbf.output.files import whole_file
from psorbf.output.formats import current_format, migrated
from psorbf.output.model_file import MODEL_NAME, load
from psorbf.output.report import REPORT_NAME, Report, read_report

ROWS_NAME = "rows.npz"
SCORED_MODEL_NAME = "scored_model.pkl"  # only where model.pkl was fitted again on all rows
PREDICTIONS_NAME = "predictions.csv"


@dataclass(frozen=True)
class Rows:
    """The training or the test rows, in the order of training. Arrays have an entry for each."""

    numbers: Ints  # 1-based among the file's data rows
    x: Floats  # x and y are coded as in `Dataset`
    y: NDArray[Any]
    outputs: Floats  # (rows, outputs), of the model
    held_out: Floats  # likewise, cross-validated in the first repeat; NaN without an unbiased one
    folds: Floats  # 1-based, in the first repeat; NaN for a row that was never held out

    @classmethod
    def of(cls, data: Dataset, outputs: Floats) -> Self:
        """Rows that no fold held out."""
        unknown = np.full(outputs.shape, np.nan)
        return cls(data.rows, data.x, data.y, outputs, unknown, unknown[:, 0].copy())

    @property
    def errors(self) -> Floats:
        return self.outputs - self.y

    def take(self, indices: Ints) -> Self:
        return type(self)(**{name: array[indices] for name, array in vars(self).items()})

    def followed_by(self, others: Self) -> Self:
        pairs = zip(vars(self).values(), vars(others).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


def rows_of(run: Result) -> dict[str, Rows]:
    """`train`, and `test` if there is one."""
    if isinstance(run, ForecastResult):
        first_steps = run.table.first_steps(run.predictions["predicted"])
        return {split: Rows.of(*each) for split, each in first_steps.items()}
    train, folds = Rows.of(run.train, run.train_outputs), run.prepared.problem.folds
    held_out = folds.is_held_out[0]
    train.folds[held_out] = folds.of_row[0, held_out] + 1
    if run.fitted.is_unbiased:
        outputs = run.prepared.target_scaler.undo(run.fitted.held_out[0, held_out])
        train.held_out[held_out] = run.model.network.floored(outputs)
    if run.test is None or run.test_outputs is None:
        return {"train": train}
    return {"train": train, "test": Rows.of(run.test, run.test_outputs)}


def save_rows(splits: dict[str, Rows], folder: Path) -> None:
    arrays = {f"{split}_{k}": v for split, rows in splits.items() for k, v in vars(rows).items()}
    with whole_file(folder / ROWS_NAME) as stream:
        np.savez(stream, format=current_format("rows"), **arrays)


@dataclass(frozen=True)
class Record:
    """Each part is read when it is first asked for."""

    folder: Path
    report: Report

    @cached_property
    def settings(self) -> Settings:
        return validate(self.report["config"])

    @cached_property
    def model(self) -> Model:
        """The one that the scores describe, which has not seen the test rows."""
        is_refitted = self.report["network"]["refitted"]
        return load(self.folder / (SCORED_MODEL_NAME if is_refitted else MODEL_NAME))

    @property
    def split_names(self) -> list[str]:
        return ["train", "test"] if self.report["metrics"]["test"] else ["train"]

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The model's classes, then any that only the test rows have."""
        known = self.report["data"]["classes"]
        named = list(self.report["metrics"][self.split_names[-1]]["per_class"])
        return label_array((*known, *named[len(known) :]))

    @cached_property
    def splits(self) -> dict[str, Rows]:
        """`train`, and `test` if there is one."""
        file = self.folder / ROWS_NAME
        if not file.exists():
            raise UserError(
                f"The folder has no {ROWS_NAME}, as runs of 0.1.0 have none. "
                "`psorbf optimize --config` on its config.yaml makes one that has."
            )
        try:
            with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
                arrays = migrated("rows", dict(stored), int(stored["format"]), file)
            return {
                split: Rows(*(arrays[f"{split}_{field.name}"] for field in fields(Rows)))
                for split in self.split_names
            }
        except UserError:
            raise
        except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile:
            raise damaged(file) from None

    @cached_property
    def predictions(self) -> dict[str, Rows]:
        """As `splits`, for a reader that needs only `numbers`, `y` and what was predicted."""
        file = self.folder / PREDICTIONS_NAME
        if self.report["format"] > 1 or not file.exists():
            return self.splits
        try:
            with file.open(encoding="utf-8-sig", newline="") as stream:
                cells = np.array(list(csv.reader(stream))[1:])
            return {name: self._rows_1(cells[cells[:, 1] == name]) for name in self.split_names}
        except OSError, ValueError, LookupError:
            raise damaged(file) from None

    def _rows_1(self, cells: NDArray[Any]) -> Rows:
        """0.1.0 wrote row, split, fold, the targets and their predictions."""
        true, predicted = np.hsplit(cells[:, 3:], 2)
        if classes := self.report["data"]["classes"]:
            # A label that looks like a formula was written after an apostrophe.
            codes = {f"{mark}{name}": n for mark in ("'", "") for n, name in enumerate(self.labels)}
            true, called = (np.array([codes[c] for c in part.flat]) for part in (true, predicted))
            outputs = encode(called, len(classes))
        else:
            true, outputs = true.astype(float), predicted.astype(float)
        unknown = np.full(outputs.shape, np.nan)
        return Rows(cells[:, 0].astype(int), unknown, true, outputs, unknown, unknown[:, 0])


def open_record(path: Path) -> Record:
    """From the folder of a run or a study, or from any file in it."""
    folder = path.parent if path.is_file() else path
    try:
        return Record(folder, read_report(folder))
    except OSError as error:
        raise UserError(
            f"Cannot read {folder / REPORT_NAME}: {error.strerror}. Give the folder of a finished "
            "run, such as runs/2027-01-02_131500_wine_pso_seed0."
        ) from None
    except UserError:
        raise
    except ValueError, LookupError, TypeError:
        raise damaged(folder / REPORT_NAME) from None
