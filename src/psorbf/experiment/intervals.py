"""Giving a model its prediction intervals, and scoring them."""

from dataclasses import replace

import numpy as np

from psorbf.config.ignored import without_effect
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.experiment.metrics import Metrics
from psorbf.experiment.prepare import Prepared
from psorbf.intervals.conformal import fewest_rows, interval_metrics
from psorbf.intervals.fitting import fit_intervals
from psorbf.intervals.width import Bounds
from psorbf.model import Model
from psorbf.networks.trainer import Fitted


def with_intervals(
    model: Model, train: Dataset, prepared: Prepared, fitted: Fitted, settings: Settings
) -> tuple[Model, list[str]]:
    """The model with intervals if it is to have any, and notes on why not."""
    level, problem = settings.interval, prepared.problem
    if level is None:
        return model, []
    if train.schema.classes:
        return model, without_effect(settings, ["interval"], "on classes")
    held_out = model.network.floored(prepared.target_scaler.undo(fitted.held_out[0]))
    held_out += (fitted.optimism - 1) * (held_out - train.y)
    held_out[~problem.folds.is_held_out[0]] = np.nan
    count = np.isfinite(held_out).all(axis=1).sum()
    if count < fewest_rows(level):
        return model, [
            f"No prediction intervals: {100 * level:g}% needs {fewest_rows(level):,} held-out "
            f"rows, and cross-validation gives {count:,}. Add rows, or lower `interval`."
        ]
    neurons = model.network.neurons
    intervals = fit_intervals(problem.x, train.y, held_out, problem.folds, level, neurons)
    return replace(model, intervals=intervals), []


def with_interval_metrics(
    metrics: Metrics, truth: Dataset, bounds: Bounds, model: Model
) -> Metrics:
    """Like the other scores, these are means over the targets, and each has its own."""
    assert model.intervals
    level = model.intervals.level
    columns = interval_metrics(truth.y, *bounds, level)
    for index, scores in enumerate(metrics.get("per_target", {}).values()):
        scores |= {name: column[index] for name, column in columns.items()}
    return metrics | {"interval": level} | {name: each.mean() for name, each in columns.items()}
