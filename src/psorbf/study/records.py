"""A finished run, as much of its report as a summary needs."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from psorbf.data.dataset import Task
from psorbf.output.report import REPORT_NAME, read_report
from psorbf.study.layout import MANIFEST_NAME, RUNS_FOLDER

STUDY_COMMANDS = ("compare", "summarize")


class NotARunError(Exception):
    """The message says what the folder is instead."""


class Data(BaseModel):
    file: str
    sha256: str
    test_sha256: str | None
    rows: int
    train_rows: int
    test_rows: int
    targets: tuple[str, ...]


class Search(BaseModel):
    objective: str
    score: float | None
    evaluations: int
    history: list[float | None]
    history_evaluations: list[int]


class Seconds(BaseModel):
    scan: float
    search: float
    fit: float


class Run(BaseModel):
    command: Literal["optimize"]
    version: str
    run_dir: Path
    seed: int
    task: Task
    config: dict[str, Any]
    data: Data
    search: Search
    metrics: dict[str, dict[str, Any] | None]
    seconds: Seconds

    @property
    def training_seconds(self) -> float:
        """Without reading, writing and drawing, which say nothing of the method."""
        return self.seconds.scan + self.seconds.search + self.seconds.fit

    def score(self, split: str, metric: str) -> float | None:
        return (self.metrics.get(split) or {}).get(metric)


def is_study(folder: Path) -> bool:
    return (folder / MANIFEST_NAME).is_file()


def read_run(folder: Path) -> Run:
    if is_study(folder):
        raise NotARunError(f"a study; name {folder / RUNS_FOLDER} to include its runs")
    try:
        report = read_report(folder)
        if report["command"] == "scan":
            raise NotARunError("a scan, which has no model to score")
        if report["command"] in STUDY_COMMANDS:
            raise NotARunError("the summary of a study")
        # The folder may have moved since it was written.
        return Run.model_validate(report | {"run_dir": folder.absolute()})
    except FileNotFoundError:
        raise NotARunError(f"incomplete or not a run, having no {REPORT_NAME}") from None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise NotARunError(f"its {REPORT_NAME} is damaged, or not from this psorbf") from None
