"""A table and the settings to the dataset that a model is trained on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.config.settings import DataSettings
from psorbf.data.columns.classes import (
    are_class_codes,
    one_hot_classes,
    one_hot_ending,
    one_hot_index,
)
from psorbf.data.columns.coding import (
    as_labels,
    aside_of,
    code_features,
    holds_text,
    is_gap,
    label_gaps,
    levels_in,
    numbers_in,
)
from psorbf.data.columns.identifiers import counts_rows
from psorbf.data.columns.missing import without_codes
from psorbf.data.columns.roles import (
    Inputs,
    choose_inputs,
    choose_targets,
    describe_ignored,
    find_columns,
    keep_only_input,
)
from psorbf.data.columns.warnings import warnings
from psorbf.data.dataset import Dataset, Label, Schema
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import DATE, NUMBER, TEXT
from psorbf.errors import UserError

_OTHER_TARGET = ", or set `target` to another column"


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308
def training_set(table: Table, settings: DataSettings) -> Dataset:
    if len(table.names) == 1:
        raise UserError(
            f"{table.where()} has one column, starting with '{table.columns[0].text(0)[:60]}', so "
            "no column to use as a feature. Give each value a cell of its own (in Excel: Text to "
            f"Columns), or, for a series, run: psorbf forecast {table.source} --horizon 1"
        )
    targets = choose_targets(table, settings)
    if settings.task == "auto" and len(targets) == 1 and targets[0] in table.categorical:
        settings = settings.model_copy(update={"task": "classification"})
    table = without_codes(table, _measurements(table, targets, settings), settings.missing)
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
    if settings.task != "regression" and one_hot_ending(labelled, targets) == targets:
        labels = one_hot_classes(table, targets)
        targets, classes, names = list(labels), list(labels.values()), ["class"]
        y = one_hot_index(labelled, targets)
    else:
        names = [table.names[column] for column in targets]
        classes, y = _read_targets(labelled, targets, settings, as_text)
    inputs = choose_inputs(table, labelled, settings, targets, classes=bool(classes))
    if not inputs.features:
        keep_only_input(table, inputs)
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
        tuple(names),
        tuple(targets),
        tuple(classes),
        len(table.names),
        table.has_header,
        tuple(column for column, reason in inputs.ignored.items() if reason == "id"),
        table.form,
        tuple(table.codes.get(column, ()) for column in targets),
        finds_missing=settings.missing == "auto",
        may_count_rows=counts_rows(table.columns[0].numbers),
    )
    notes = [
        *table.notes,
        _describe_task(table, schema, settings, as_text),
        *warnings(labelled, schema, x, default_target=settings.target is None),
        *_describe_inputs(table, inputs),
        *gap_notes,
        *describe_unlabelled(table, labelled.row_count, "training"),
        *_describe_target_gaps(table, targets),
    ]
    rows = np.flatnonzero(has_target) + 1
    unused = sorted(set(range(len(table.names))) - {*columns, *targets})
    aside = tuple(aside_of(labelled, each, inputs.ignored.get(each, "dropped")) for each in unused)
    return Dataset(schema, x, y, rows, table.source, table.sha256, tuple(notes), aside)


def _measurements(table: Table, targets: Sequence[int], settings: DataSettings) -> list[int]:
    """The columns in which a number may be a code for a gap, as a label never is unless set."""
    left_out = set(find_columns(table, settings.drop, "drop"))
    if settings.missing == "auto":
        left_out |= {*table.categorical, *find_columns(table, settings.categorical, "categorical")}
        labels = table.columns[targets[0]].numbers
        labels = labels[np.isfinite(labels)]
        guess = settings.task == "auto" and len(targets) == 1 and len(labels) > 0
        guess = guess and are_class_codes(labels, table.names[targets[0]])
        left_out |= set(targets) if guess or settings.task == "classification" else set()
    return [
        column
        for column, cells in enumerate(table.columns)
        if column not in left_out and cells.count(NUMBER) > cells.count(TEXT) + cells.count(DATE)
    ]


def _describe_target_gaps(table: Table, targets: Sequence[int]) -> list[str]:
    gaps = {table.names[each]: int(is_gap(table.columns[each], None).sum()) for each in targets}
    if len(set(gaps.values())) == 1:
        return []
    worst = max(gaps, key=gaps.__getitem__)
    return [f"'{worst}' is missing in {gaps[worst]:,} of them; without it in `target`, more stay."]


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
            f"{table.where()}: classification takes one column of labels, or columns of 0s with "
            f"one 1 in each row. `target` names {len(targets)} that are neither: name one, or set "
            "`task: regression`."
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


def _describe_task(table: Table, schema: Schema, settings: DataSettings, as_text: bool) -> str:
    task = f"classification, {len(schema.classes)} classes" if schema.classes else "regression"
    other = "regression" if schema.classes else "classification"
    open_choice = settings.task == "auto" and not as_text and len(schema.targets) == 1
    hint = f" (`task: {other}` overrules this)" if open_choice else ""
    features = counted(len(schema.features), "feature")
    names = listed(table.names[column] for column in schema.target_positions)
    return f"Target {names}{' (one-hot)' * schema.is_one_hot}, from {features}: {task}{hint}."


def _describe_inputs(table: Table, inputs: Inputs) -> list[str]:
    notes = []
    if categorical := [feature.name for feature in inputs.features if feature.categories]:
        notes.append(f"Categories: {listed(categorical)}.")
    if inputs.ignored:
        notes.append(f"Ignored {describe_ignored(table, inputs)}; `features` overrules this.")
    return notes
