"""The tables of predictions that `optimize` and `predict` write."""

from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Dataset
from psorbf.experiment.run import Result
from psorbf.model import Model, label_array
from psorbf.networks.classes import decode

Columns = list[tuple[str, Any]]


def run_predictions(run: Result) -> Columns:
    """A line per data row in file order, followed by those of a separate test file."""
    parts = [run.train, run.test] if run.test else [run.train]
    outputs = run.train_outputs
    if run.test_outputs is not None:
        outputs = np.vstack([outputs, run.test_outputs])
    rows = np.concatenate([part.rows for part in parts])
    order = np.argsort(rows) if len(rows) == len(run.data.rows) else np.arange(len(rows))
    is_train = order < len(run.train.rows)
    fold = np.full(len(rows), None)
    fold[: len(run.train.rows)] = run.prepared.problem.folds.of_row[0] + 1

    truth = np.concatenate([_truth(part, parts[-1]) for part in parts])[order]
    ours = [("row", rows[order]), ("split", np.where(is_train, "train", "test"))]
    ours += [("fold", fold[order])]
    predicted = _predicted(run.model, outputs[order])
    targets = list(zip(run.data.schema.targets, truth.T, strict=True))
    return ours + _renamed_on_clash(targets, ours + predicted) + predicted


def with_predictions(columns: Columns, model: Model, outputs: Floats) -> Columns:
    ours = _predicted(model, outputs)
    if model.schema.classes:
        names = [f"p_{label}" for label in model.schema.classes]
        ours += zip(names, model.probabilities(outputs).T, strict=True)
    return _renamed_on_clash(columns, ours) + ours


def _truth(part: Dataset, with_all_classes: Dataset) -> Any:
    labels = with_all_classes.schema.classes
    return label_array(labels)[part.y, None] if labels else part.y


def _predicted(model: Model, outputs: Floats) -> Columns:
    if model.schema.classes:
        return [("predicted", model.classes[decode(outputs)])]
    targets = model.schema.targets
    names = [f"predicted_{name}" for name in targets] if len(targets) > 1 else ["predicted"]
    return list(zip(names, outputs.T, strict=True))


def _renamed_on_clash(theirs: Columns, ours: Columns) -> Columns:
    """Scripts look for our names, so it is the user's column that gives way."""
    reserved = {name for name, _ in ours}
    taken = reserved | {name for name, _ in theirs}
    renamed = []
    for name, values in theirs:
        if name in reserved:
            while name in taken:
                name += "_input"
        renamed.append((name, values))
    return renamed
