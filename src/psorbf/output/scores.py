"""The facts about each score, and how scores are rounded for people to read."""

from dataclasses import dataclass
from typing import Any, Literal

from psorbf.data.dataset import Task
from psorbf.networks.problem import Criterion
from psorbf.phrases import phrase


@dataclass(frozen=True)
class Score:
    task: Task | None  # whose short tables show it; None for details, and a search's objectives
    better: Literal["higher", "lower"] | None  # None if it cannot rank models
    style: Literal[".2%", ".4f", ".4g"]

    @property
    def is_percentage(self) -> bool:
        return self.style.endswith("%")


# By the identifiers in reports. Each has its name among the phrases, as `metric.<identifier>`.
SCORES = {
    "accuracy": Score("classification", "higher", ".2%"),
    "balanced_accuracy": Score("classification", "higher", ".2%"),
    "macro_f1": Score("classification", "higher", ".4f"),
    "kappa": Score("classification", "higher", ".4f"),
    "auc": Score("classification", "higher", ".4f"),
    "r2": Score("regression", "higher", ".4f"),
    "rmse": Score("regression", "lower", ".4g"),
    "mae": Score("regression", "lower", ".4g"),
    "mbe": Score("regression", None, ".4g"),
    "mape": Score("regression", "lower", ".2%"),
    "mase": Score(None, "lower", ".4g"),
    "mse": Score(None, "lower", ".4g"),
    "coverage": Score(None, None, ".2%"),
    "interval_width": Score(None, None, ".4g"),
    "interval_score": Score(None, "lower", ".4g"),
    "precision": Score(None, "higher", ".2%"),
    "recall": Score(None, "higher", ".2%"),
    "f1": Score(None, "higher", ".4f"),
    "cv_accuracy": Score(None, "higher", ".2%"),
    "cv_rmse": Score(None, "lower", ".4g"),
    "cv_brier": Score(None, "lower", ".4g"),
    "balanced_cv_mse": Score(None, "lower", ".4g"),
    "training_mse": Score(None, "lower", ".4g"),
    "penalised_cv_mse": Score(None, "lower", ".4g"),
}
MAIN_SCORE: dict[Task, str] = {"classification": "accuracy", "regression": "rmse"}


def scores_of(task: Task) -> list[str]:
    return [name for name, score in SCORES.items() if score.task == task]


def score_of(objective: str) -> str:
    """The identifier of a report's `search.objective`."""
    return Criterion(objective).name.lower()


def score_name(name: str) -> str:
    """As written in mid-sentence, in the current language."""
    return phrase(f"metric.{name}")


def format_score(name: str, value: float | None) -> str:
    return "-" if value is None else format(value, SCORES[name].style)


def format_number(value: Any, digits: int = 4) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)
