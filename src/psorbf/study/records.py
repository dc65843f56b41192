"""Finished runs: finding them, and as much of their reports as a summary needs."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from psorbf.data.dataset import Task
from psorbf.errors import UserError
from psorbf.output.report import REPORT_NAME, read_report
from psorbf.rivals.registry import RIVALS, used_keys

MANIFEST_NAME, RUNS_FOLDER = "study.json", "runs"
NOT_RUNS = {
    "scan": "a scan, which has no model to score",
    **dict.fromkeys(("compare", "summarize"), "the summary of a study"),
}


class Data(BaseModel):
    file: str
    sha256: str
    test_sha256: str | None
    rows: int
    train_rows: int
    test_rows: int
    targets: tuple[str, ...]
    split: str
    cv_split: str
    scaling: str
    folds: int
    notes: list[str]


class Search(BaseModel):
    objective: str
    score: float | None
    evaluations: int
    history: list[float | None]
    history_evaluations: list[int]


class Run(BaseModel):
    """Of any model. Only one that an optimiser tuned has a `search`."""

    version: str
    run_dir: Path
    model: str
    seed: int
    task: Task
    config: dict[str, Any]
    data: Data
    scan: dict[str, list[float | None]] | None = None
    search: Search | None = None
    tuning: dict[str, Any] | None = None  # a rival's grid search
    metrics: dict[str, dict[str, Any] | None]
    seconds: dict[str, float]

    @property
    def rival(self) -> str | None:
        return self.model if self.model in RIVALS else None

    @property
    def is_network(self) -> bool:
        return not self.rival or bool(RIVALS[self.rival].fixed)

    def uses(self, keys: Iterable[str]) -> list[str]:
        return used_keys(self.rival, keys)

    @property
    def came_to(self) -> dict[str, Hashable]:
        """For settings that may be `auto`: what they were in effect, which may go by the model."""
        return {
            "split": self.data.cv_split,
            "scaling": (self.model, self.data.scaling),
            "folds": (self.model, self.data.folds),
            "scan.points": (self.model, len(self.scan["spread"]) if self.scan else 0),
        }

    @property
    def evaluations(self) -> int:
        return self.search.evaluations if self.search else 0

    @property
    def training_seconds(self) -> float:
        """Without reading, writing and drawing, which say nothing of the method."""
        return sum(self.seconds.get(stage, 0) for stage in ("scan", "search", "fit"))

    def score(self, split: str, metric: str) -> float | None:
        return (self.metrics.get(split) or {}).get(metric)


def read_run(folder: Path) -> Run | str:
    """The run, or else what the folder is instead."""
    if _is_study(folder):
        return f"a study; name {folder / RUNS_FOLDER} to include its runs"
    try:
        report = read_report(folder)
        if report["command"] in NOT_RUNS:
            return NOT_RUNS[report["command"]]
        # The folder may have moved since it was written.
        here = {"run_dir": folder.absolute()}
        return Run.model_validate({"model": report["config"]["network"]} | report | here)
    except FileNotFoundError:
        return f"incomplete or not a run, having no {REPORT_NAME}"
    except OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return f"its {REPORT_NAME} is damaged, or from a newer psorbf"


def find_runs(paths: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """The runs in the folders that a user names, and a note for each folder that is skipped."""
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no folder {path}. Name run folders, or their parent.")
    # `runs/*` means the same as `runs`, so a study is opened only when nothing else is named.
    if all(map(_is_study, paths)):
        paths = [path / RUNS_FOLDER for path in paths]
    folders = {folder.resolve(): folder for path in paths for folder in _candidates(path)}
    found = {folder: read_run(folder) for folder in folders.values()}
    skipped = [f"Skipped {folder}: {why}." for folder, why in found.items() if isinstance(why, str)]
    return [run for run in found.values() if isinstance(run, Run)], skipped


def _is_study(folder: Path) -> bool:
    return (folder / MANIFEST_NAME).is_file()


def _candidates(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path.parent] if path.name == REPORT_NAME else []
    if _is_study(path) or (path / REPORT_NAME).exists():
        return [path]
    try:
        return sorted(child for child in path.iterdir() if child.is_dir()) or [path]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
