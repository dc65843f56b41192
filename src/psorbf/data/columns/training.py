"""A table and the settings to the dataset that a model is trained on."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.config.settings import DataSettings
from psorbf.data.columns.coding import (
    as_labels,
    code_features,
    holds_text,
    is_gap,
    label_gaps,
    levels_in,
    numbers_in,
)
from psorbf.data.columns.roles import ID, Inputs, choose_inputs, choose_targets, describe_ignored
from psorbf.data.columns.task import are_class_codes
from psorbf.data.dataset import Dataset, Label, Schema
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import DATE, MARKER, NUMBER, TEXT, folded
from psorbf.errors import UserError

_TARGET_NAME = re.compile(r"target|class|label|类别|标签|输出", re.IGNORECASE)
_OTHER_TARGET = ", or set `target` to another column"


def training_set(table: Table, settings: DataSettings) -> Dataset:
    targets = choose_targets(table, settings)
    first = table.columns[targets[0]]
    as_text = len(targets) == 1 and settings.task != "regression" and holds_text(first)
    as_text = as_text or (settings.task == "classification" and first.count(TEXT) > 0)
    gaps = [is_gap(table.columns[column], label_gaps(as_text)) for column in targets]
    has_target = ~np.any(gaps, axis=0)
    labelled = table.take(has_target)
    if labelled.row_count < 2:
        raise UserError(
            f"{table.where(targets[0])}: only {counted(labelled.row_count, 'row')} with a target, "
            f"too few to train on. Add rows{_OTHER_TARGET}."
        )
    classes, y = _read_targets(labelled, targets, settings, as_text)
    inputs = choose_inputs(table, labelled, settings, targets, classes=bool(classes))
    columns = [feature.position for feature in inputs.features]
    fix = ", or list the column in `drop` or `categorical`"
    x, gap_notes = code_features(labelled, inputs.features, columns, fix)
    if not any(_varies(values[:100]) or _varies(values) for values in x.T):
        raise UserError(
            f"{table.where()}: every feature has the same value in all rows, so there is nothing "
            "to learn from. Check `features` and `drop`."
        )
    schema = Schema(
        tuple(inputs.features),
        tuple(table.names[column] for column in targets),
        tuple(targets),
        tuple(classes),
        len(table.names),
        table.has_header,
        tuple(column for column, reason in inputs.ignored.items() if reason == ID),
    )
    notes = [
        *table.notes,
        _describe_task(schema, settings, as_text),
        *_doubts(labelled, schema, settings),
        *_describe_inputs(table, inputs),
        *gap_notes,
        *describe_unlabelled(table, labelled.row_count, "training"),
    ]
    rows = np.flatnonzero(has_target) + 1
    return Dataset(schema, x, y, rows, table.source, table.sha256, tuple(notes))


def describe_unlabelled(table: Table, labelled: int, use: str) -> list[str]:
    count = table.row_count - labelled
    return [f"{counted(count, 'row')} without a target, left out of {use}."] if count else []


def _varies(values: NDArray[Any]) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _read_targets(
    table: Table, targets: Sequence[int], settings: DataSettings, as_text: bool
) -> tuple[list[Label], NDArray[Any]]:
    column = targets[0]
    cells = table.columns[column]
    if settings.task == "classification" and len(targets) > 1:
        raise UserError(
            f"{table.where()}: classification takes one column of labels, and `target` names "
            f"{len(targets)}. Name one, or set `task: regression`."
        )
    if settings.target is None and cells.count(DATE) > cells.count(NUMBER):
        raise UserError(
            f"{table.where(column)} holds dates. Set `target` to the column to predict."
        )
    if not as_text:
        fix = ", or set `task: classification` if it is a class" if len(targets) == 1 else ""
        y = np.column_stack([numbers_in(table, each, fix) for each in targets])
        if np.all(y == y[0]):
            raise _one_value(table, column)
        guess = len(targets) == 1 and are_class_codes(y[:, 0], table.names[column])
        if settings.task == "regression" or (settings.task == "auto" and not guess):
            return [], y
    levels, index = levels_in(cells, label_gaps(as_text))
    if len(levels) == 1:
        raise _one_value(table, column)
    if len(levels) > max(10, table.row_count / 2):
        fix = "Set `target` to the column to predict" if as_text else "Set `task: regression`"
        raise UserError(
            f"{table.where(column)} has {len(levels):,} different values in {table.row_count:,} "
            f"rows ({listed(levels, 3)}), too many to be classes. {fix}."
        )
    return as_labels(levels), index


def _one_value(table: Table, column: int) -> UserError:
    return UserError(
        f"{table.where(column)}: the target is '{table.columns[column].text(0)}' in every row, so "
        f"there is only one class or value to learn. Add other rows{_OTHER_TARGET}."
    )


def _describe_task(schema: Schema, settings: DataSettings, as_text: bool) -> str:
    task = f"classification, {len(schema.classes)} classes" if schema.classes else "regression"
    other = "regression" if schema.classes else "classification"
    open_choice = settings.task == "auto" and not as_text and len(schema.targets) == 1
    hint = f" (`task: {other}` overrules this)" if open_choice else ""
    features = counted(len(schema.features), "feature")
    return f"Target {listed(schema.targets)}, from {features}: {task}{hint}."


def _doubts(table: Table, schema: Schema, settings: DataSettings) -> list[str]:
    """What was read as written, though the user may have meant something else."""
    notes = []
    likelier = [name for name in schema.feature_names if _TARGET_NAME.fullmatch(name)]
    if likelier and settings.target is None and not _TARGET_NAME.fullmatch(schema.targets[0]):
        notes.append(f"'{likelier[0]}' is used as a feature; to predict it, set `target`.")
    if markers := table.columns[schema.target_positions[0]].distinct_words(MARKER).values():
        notes.append(f"{listed(markers)} counts as a class; empty the cells that have no label.")
    spellings = [folded(str(label)) for label in schema.classes]
    if alike := [c for c in schema.classes if spellings.count(folded(str(c))) > 1]:
        notes.append(f"{listed(alike)} count as different classes.")
    return notes


def _describe_inputs(table: Table, inputs: Inputs) -> list[str]:
    notes = []
    if categorical := [feature.name for feature in inputs.features if feature.categories]:
        notes.append(f"Categories: {listed(categorical)}.")
    if inputs.ignored:
        notes.append(f"Ignored {describe_ignored(table, inputs)}; `features` overrules this.")
    return notes
