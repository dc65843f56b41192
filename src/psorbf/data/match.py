"""Reading another table as a model's training table was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Bools, Floats
from psorbf.data.cells import Cells
from psorbf.data.columns.classes import one_hot_index
from psorbf.data.columns.coding import (
    NO_VALUE,
    as_labels,
    code_features,
    label_gaps,
    levels_in,
    numbers_in,
    positions_among,
)
from psorbf.data.columns.identifiers import counts_rows, is_named_identifier
from psorbf.data.columns.missing import find_codes, with_gaps
from psorbf.data.columns.training import describe_unlabelled
from psorbf.data.dataset import Dataset, Schema
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import NUMBER, TEXT, meaning
from psorbf.errors import UserError, did_you_mean

_ROWS_TO_FIND_CODES = 20
_Columns = dict[int, int]  # the table's column, by the position of the training column


@dataclass(frozen=True)
class Matched:
    x: Floats  # a line for every data row, coded as `Dataset.x`
    labelled: Dataset | None  # the rows that have a target, if any
    notes: tuple[str, ...]  # the table's own notes come first
    columns: tuple[int, ...]  # those of the table that the model takes as numbers


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308
def match_table(table: Table, schema: Schema, *, target: bool | None = None) -> Matched:
    """`target` says whether the table is meant to have the target, where that is known."""
    notes = list(table.notes)
    if table.has_header and schema.has_header:
        found = _by_name(table, schema)
    else:
        found = _by_position(table, schema, target)
        notes.append("Columns are matched to the training data's by position.")
    columns = [found[feature.position] for feature in schema.features]
    targets = [found[position] for position in schema.target_positions if position in found]
    table = _without_codes(table, schema, found)
    x, gap_notes = code_features(table, schema.features, columns)
    notes += [*table.notes, *gap_notes]
    labelled = None
    if len(targets) == len(schema.target_positions):
        try:
            labelled = _labelled(table, schema, targets, x, notes)
        except UserError as error:
            if target:
                raise
            notes.append(f"No scores, since the target cannot be read. {error}")
    numeric = [found[each.position] for each in schema.features if not each.categories]
    numeric += [] if schema.classes else targets
    return Matched(x, labelled, labelled.notes if labelled else tuple(notes), tuple(numeric))


def _without_codes(table: Table, schema: Schema, found: _Columns) -> Table:
    """Those of the training data, and in a file any other that leaves no doubt."""
    known = {each.position: each.missing for each in schema.features}
    known |= dict(zip(schema.target_positions, schema.target_missing, strict=False))
    codes = {found[position]: known[position] for position in known.keys() & found.keys()}
    if schema.finds_missing and table.sha256 and table.row_count >= _ROWS_TO_FIND_CODES:
        labels = {each.position for each in schema.features if each.categories}
        labels |= set(schema.target_positions if schema.classes else ())
        numbers = {at: table.columns[at].numbers for p, at in found.items() if p not in labels}
        for column, more in find_codes(numbers, only_sure=True).items():
            codes[column] = (*codes.get(column, ()), *more)
    return with_gaps(replace(table, notes=()), codes)


def _by_name(table: Table, schema: Schema) -> _Columns:
    wanted = {feature.position: feature.name for feature in schema.features}
    targets = map(str, schema.classes if schema.is_one_hot else schema.targets)
    wanted |= dict(zip(schema.target_positions, targets, strict=True))
    found: _Columns = {}
    for position, name in wanted.items():
        column = table.find(name)
        # "T" is no stand-in for a missing "t" when it is itself wanted.
        if column is not None and (
            table.names[column] == name or table.names[column] not in wanted.values()
        ):
            found[position] = column
    if missing := [each.name for each in schema.features if each.position not in found]:
        spare = [name for column, name in enumerate(table.names) if column not in found.values()]
        raise UserError(
            f"{table.where()} lacks {counted(len(missing), 'feature')} of the model: "
            f"{listed(missing, 12)}.{did_you_mean(missing[0], spare)} Its columns are "
            f"{listed(table.names, 12)}. Add or rename columns, or delete the header to match "
            "them by position."
        )
    return found


def _by_position(table: Table, schema: Schema, target: bool | None) -> _Columns:
    ours = _predictions(table, schema)
    columns = [column for column, name in enumerate(table.names) if name not in ours]
    if not schema.id_positions and len(columns) > len(schema.features):
        columns = [column for column in columns if not is_named_identifier(table, column)]
    choices = [
        dict(zip(kept, columns, strict=True))
        for kept in schema.arrangements()
        if len(kept) == len(columns)
    ]
    choices = [
        each for each in choices if (schema.target_positions[0] in each) == target
    ] or choices
    if not choices:
        raise UserError(
            f"{table.where()} has {counted(len(columns), 'column')}, to be matched by position. "
            f"The model needs {counted(len(schema.features), 'feature')} "
            f"({listed(schema.feature_names, 12)}), or all {schema.column_count} columns of its "
            "training data, in the same order."
        )
    _refuse_row_numbers(table, schema, columns)
    if len(choices) == 1:
        return choices[0]
    scores = [_fit(table, schema, found) for found in choices]
    if scores.count(max(scores)) > 1:
        raise UserError(
            f"{table.where()} has {counted(len(columns), 'column')} where the training data had "
            f"{schema.column_count}, and nothing shows which are absent. Give all of them, or "
            f"only the features ({listed(schema.feature_names, 12)})."
        )
    return choices[scores.index(max(scores))]


def _refuse_row_numbers(table: Table, schema: Schema, columns: Sequence[int]) -> None:
    """With row numbers first and no target, a table is as wide as the training data."""
    is_open = len(columns) > len(schema.features) > 1 and schema.features[0].position == 0
    is_new = not schema.may_count_rows and not schema.id_positions and not table.targets
    if is_open and is_new and counts_rows(table.columns[columns[0]].numbers):
        raise UserError(
            f"{table.where(columns[0])} may be row numbers or the first feature. Delete it if it "
            "is row numbers; if not, delete the target."
        )


def _predictions(table: Table, schema: Schema) -> set[str]:
    """The columns that `predict` added to this file, which must not pass for the target."""
    names = {"predicted", *(f"predicted_{name}" for name in schema.targets)}
    if "predicted" in table.names:
        names |= {f"p_{label}" for label in schema.classes}
    if names & set(table.names):
        ends = ["", *(f"_{name}" for name in schema.targets)]
        names |= {"outside", *(bound + end for bound in ("lower", "upper") for end in ends)}
    return {name for name in table.names if name.replace("_input", "") in names}


def _fit(table: Table, schema: Schema, found: _Columns) -> int:
    """Evidence for one way of lining up the columns, less the evidence against it."""
    at = {position: table.columns[column] for position, column in found.items()}
    score = -2 * sum(_misfits(at[each.position], each.categories) for each in schema.features)
    for position in at.keys() & schema.target_positions:
        score -= 2 * _misfits(at[position], (0, 1) if schema.is_one_hot else schema.classes)
    for position in at.keys() & schema.id_positions:
        cells = at[position]
        distinct = len(levels_in(cells, None)[0]) == len(cells)
        if not distinct or np.any(np.floor(cells.numbers) < cells.numbers):
            score -= 2
        elif len(cells) >= 3 and np.all(np.diff(cells.numbers) == 1):
            score += 1
    return score


def _misfits(cells: Cells, levels: Sequence[Any]) -> bool:
    if not levels:
        return cells.count(TEXT) > 0
    found = positions_among(levels_in(cells, None)[0], levels)
    return 2 * found.count(None) > len(found)


def _labelled(
    table: Table, schema: Schema, targets: Sequence[int], x: Floats, notes: Sequence[str]
) -> Dataset | None:
    y: NDArray[Any]
    has_target: Bools
    if schema.is_one_hot:
        y = one_hot_index(table, targets)
        has_target = y != NO_VALUE
    elif schema.classes:
        seen = len(schema.classes)
        schema, y = _code_classes(table, targets[0], schema)
        has_target = y != NO_VALUE
        if unseen := schema.classes[seen:]:
            notes = [*notes, f"Classes not seen in training: {listed(unseen)}."]
    else:
        y = np.column_stack([numbers_in(table, column) for column in targets])
        has_target = ~np.any(np.isnan(y), axis=1)
    rows = np.flatnonzero(has_target)
    if not len(rows):
        return None
    if len(rows) < len(x):
        x, y = x[rows], y[rows]
    notes = [*notes, *describe_unlabelled(table, len(rows), "the scores")]
    return Dataset(schema, x, y, rows + 1, table.source, table.sha256, tuple(notes))


def _code_classes(table: Table, column: int, schema: Schema) -> tuple[Schema, NDArray[Any]]:
    as_text = any(meaning(str(label))[0] != NUMBER for label in schema.classes)
    if not as_text:
        numbers_in(table, column)
    levels, index = levels_in(table.columns[column], label_gaps(as_text))
    found = positions_among(levels, schema.classes)
    unseen = [level for level, position in zip(levels, found, strict=True) if position is None]
    known = len(schema.classes)
    appended = iter(range(known, known + len(unseen)))
    codes = [next(appended) if position is None else position for position in found]
    if len(unseen) > max(10, known):
        raise UserError(
            f"{table.where(column)} holds {listed(unseen, 3)}, and the model's classes are "
            f"{listed(schema.classes)}. Check that this column is the target."
        )
    labels = unseen if isinstance(schema.classes[0], str) else as_labels(unseen)
    return replace(schema, classes=(*schema.classes, *labels)), np.array([*codes, NO_VALUE])[index]
