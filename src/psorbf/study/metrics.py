"""Which of a run's metrics is its score in a study."""

from collections.abc import Iterable, Sequence

from psorbf.data.dataset import Task
from psorbf.errors import UserError
from psorbf.output.scores import CLASS_SCORES, REGRESSION_SCORES

# The first of each task is its default.
METRICS: dict[Task, tuple[str, ...]] = {
    "classification": tuple(CLASS_SCORES),
    "regression": ("rmse", "r2", "mae", "mape"),
}
ERRORS = ("rmse", "mae", "mape")  # for these, lower is better


def check_metrics(wanted: Iterable[str]) -> None:
    for name in wanted:
        if not any(name in names for names in METRICS.values()):
            choices = "; ".join(f"{', '.join(names)} for {task}" for task, names in METRICS.items())
            raise UserError(f"--metric cannot be '{name}'. The choices are {choices}.")


def metric_for(task: Task, wanted: Sequence[str]) -> str:
    return next((name for name in wanted if name in METRICS[task]), METRICS[task][0])


def metric_name(metric: str) -> str:
    """As written in the middle of a sentence."""
    abbreviations = REGRESSION_SCORES | {"auc": "AUC", "macro_f1": "macro F1"}
    return abbreviations.get(metric, metric.replace("_", " "))
