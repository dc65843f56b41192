"""The tables of predictions that `optimize` and `predict` write."""

from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Schema
from psorbf.data.table import counted, listed
from psorbf.intervals.width import Bounds
from psorbf.model import Model, label_array
from psorbf.networks.classes import decode, probabilities
from psorbf.workers import Workers

if TYPE_CHECKING:  # `predict` needs none of the training code
    from psorbf.experiment.run import Survey
    from psorbf.output.record import Rows

Columns = list[tuple[str, Any]]


def run_predictions(run: Survey, splits: dict[str, Rows], model: Model | None = None) -> Columns:
    """A line per data row in file order, followed by those of a separate test file.

    Without a `model`, as for a rival, the outputs for classes are logits.
    """
    rows, schema = splits["train"], run.train.schema
    if "test" in splits:
        rows = rows.followed_by(splits["test"])
    count = len(rows.numbers)
    order = np.argsort(rows.numbers) if count <= len(run.data.rows) else np.arange(count)
    rows, split = rows.take(order), np.where(order < len(run.train.rows), "train", "test")
    first = [("row", rows.numbers), ("split", split), ("fold", rows.folds)]

    last = _predicted(schema, rows.outputs, model.inverse_temperature if model else 1)
    last += _bounds(schema, model.bounds(rows.x, rows.outputs, Workers()) if model else None)
    if labels := (run.test or run.train).schema.classes:
        truth = label_array(labels)[rows.y, None]
        called = label_array(schema.classes).astype(object)[decode(rows.held_out)]
        called[np.isnan(rows.held_out[:, 0])] = None
        last.append(("cv_predicted", called))
    else:
        truth = rows.y
        last += _by_target("error", schema, rows.errors)
        last += _by_target("cv_predicted", schema, rows.held_out)
    targets = list(zip(run.data.schema.targets, truth.T, strict=True))
    return first + _renamed_on_clash(targets, first + last) + last


def with_predictions(
    columns: Columns, model: Model, x: Floats, outputs: Floats, bounds: Bounds | None
) -> Columns:
    ours = _predicted(model.schema, outputs, model.inverse_temperature)
    ours += _bounds(model.schema, bounds)
    if (outside := model.outside(x)) is not None:
        names, texts = np.array(model.schema.feature_names), np.full(len(x), None)
        for row in np.flatnonzero(outside.any(axis=1)):
            texts[row] = ", ".join(names[outside[row]])
        ours.append(("outside", texts))
    return _renamed_on_clash(columns, ours) + ours


def outside_notes(model: Model, x: Floats) -> list[str]:
    outside = model.outside(x)
    if outside is None or not outside.any():
        return []
    names = listed(np.array(model.schema.feature_names)[outside.any(axis=0)])
    return [
        f"{outside.any(axis=1).sum():,} of {counted(len(x), 'row')} lie far outside the training "
        f"range in {names}; see the column `outside`. Check their units before trusting them."
    ]


def _predicted(schema: Schema, outputs: Floats, inverse_temperature: float) -> Columns:
    if not schema.classes:
        return _by_target("predicted", schema, outputs)
    names = [f"p_{label}" for label in schema.classes]
    likelihoods = zip(names, probabilities(outputs, inverse_temperature).T, strict=True)
    return [("predicted", label_array(schema.classes)[decode(outputs)]), *likelihoods]


def _bounds(schema: Schema, bounds: Bounds | None) -> Columns:
    sides = bounds._asdict() if bounds else {}
    return [column for side, values in sides.items() for column in _by_target(side, schema, values)]


def _by_target(name: str, schema: Schema, values: Floats) -> Columns:
    targets = schema.targets
    names = [f"{name}_{target}" for target in targets] if len(targets) > 1 else [name]
    return list(zip(names, values.T, strict=True))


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
