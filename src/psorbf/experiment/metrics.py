"""Scores of predictions against the truth. An undefined score is NaN."""

from typing import Any

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.dataset import Dataset, Label
from psorbf.data.splitting.copies import row_keys
from psorbf.networks.classes import decode, probabilities

Metrics = dict[str, Any]

Z_95 = 1.959963984540054


def measure(truth: Dataset, outputs: Floats, inverse_temperature: float) -> Metrics:
    schema = truth.schema
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if schema.classes:
            likelihoods = probabilities(outputs, inverse_temperature)
            metrics = class_metrics(truth.y, decode(outputs), likelihoods, schema.classes)
        else:
            metrics = regression_metrics(truth.y, outputs, schema.targets)
    return metrics | {"rows": len(outputs)}


def measure_test(truth: Dataset, outputs: Floats, inverse_temperature: float) -> Metrics:
    """As `measure`, for rows independent of the model, whose accuracy has an interval."""
    metrics = measure(truth, outputs, inverse_temperature)
    if truth.schema.classes:
        metrics["accuracy_interval"] = wilson_interval(metrics["accuracy"], len(outputs))
    return metrics


def without_repeats(
    train: Dataset, test: Dataset, outputs: Floats, inverse_temperature: float
) -> Metrics:
    """How many rows of a test file are training rows again, and the scores of the others."""
    new = np.flatnonzero(~np.isin(row_keys(test.x, test.y), row_keys(train.x, train.y)))
    is_mixed = 0 < len(new) < len(outputs)
    others = measure_test(test.take(new), outputs[new], inverse_temperature) if is_mixed else None
    return {"repeated_rows": len(outputs) - len(new), "new_rows": others}


def class_metrics(
    true: Ints, predicted: Ints, likelihoods: Floats, labels: tuple[Label, ...]
) -> Metrics:
    """The confusion matrix has a row per true class. Means skip classes that do not occur."""
    count = len(labels)
    confusion = np.bincount(true * count + predicted, minlength=count**2).reshape(count, count)
    right, support, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    precision, recall, f1 = right / called, right / support, 2 * right / (support + called)
    accuracy = right.sum() / len(true)
    by_chance = support @ (called / len(true)) / len(true)
    aucs = [auc(true == index, column) for index, column in enumerate(likelihoods.T)]
    return {
        "accuracy": accuracy,
        "balanced_accuracy": _mean_of_defined(recall),
        "macro_f1": _mean_of_defined(f1),
        "kappa": (accuracy - by_chance) / (1 - by_chance),
        "auc": _mean_of_defined(np.array(aucs)),
        "per_class": {
            str(label): {"precision": p, "recall": r, "f1": f, "support": n}
            for label, p, r, f, n in zip(labels, precision, recall, f1, support, strict=True)
        },
        "confusion_matrix": confusion.tolist(),
    }


def roc_curve(positive: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates as the threshold falls past each distinct score."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits = np.append(0, np.cumsum(positive[order])[ends])
    misses = np.append(0, ends + 1) - hits
    return misses / misses[-1], hits / hits[-1]


def auc(positive: Bools, scores: Floats) -> float:
    if positive.all() or not positive.any():
        return np.nan
    false_rate, true_rate = roc_curve(positive, scores)
    return float(np.trapezoid(true_rate, false_rate))


def wilson_interval(share: float, rows: int) -> list[float]:
    pull = Z_95**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return [max(middle - reach, 0.0), min(middle + reach, 1.0)]


def regression_metrics(true: Floats, predicted: Floats, targets: tuple[str, ...]) -> Metrics:
    """Over several targets, each score is the mean of theirs, and RMSE the root of that MSE."""
    errors = predicted - true
    mse = (errors**2).mean(axis=0)
    columns = {
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mae": np.abs(errors).mean(axis=0),
        "mbe": errors.mean(axis=0),
        "mape": np.where((true == 0).any(axis=0), np.nan, np.abs(errors / true).mean(axis=0)),
        "r2": np.where(np.ptp(true, axis=0) > 0, 1 - mse / true.var(axis=0), np.nan),
    }
    metrics: Metrics = {name: column.mean() for name, column in columns.items()}
    metrics["rmse"], metrics["r2"] = np.sqrt(metrics["mse"]), _mean_of_defined(columns["r2"])
    if len(targets) > 1:
        metrics["per_target"] = {
            target: {name: column[index] for name, column in columns.items()}
            for index, target in enumerate(targets)
        }
    return metrics


def _mean_of_defined(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan
