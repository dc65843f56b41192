"""Arrays, lists and DataFrames, for those who call the package from Python."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Floats
from psorbf.data.cells import Cells
from psorbf.data.columns.coding import UNSEEN, code_features, feature_of
from psorbf.data.dataset import Dataset, Feature, Label, Schema, Task
from psorbf.data.match import match_table
from psorbf.data.table import Table, counted, distinct_names, listed
from psorbf.data.words import DATE, NUMBER, TEXT
from psorbf.errors import UserError

_NUMERIC = "fiu"  # dtype kinds


def features_from_memory(data: Any, schema: Schema) -> Floats:
    """`Dataset.x` for new rows. A DataFrame is matched by name, anything else by position."""
    width = len(schema.features)
    if (
        hasattr(data, "to_frame")
        and any(isinstance(label, str) for label in data.index[:1])
        and width > 1
    ):
        data = data.to_frame().T  # a Series that is one row, with the names as its index
    if not _is_frame(data):
        data = _as_array(data)
        if data.ndim < 2:
            data = data.reshape((-1, 1) if width == 1 else (1, -1))
        numeric = not any(each.categories or each.missing for each in schema.features)
        if numeric and _is_plain(data) and data.shape[1] == width:
            return np.asarray(data, np.float64)
        # Unlike a file, an array is never expected to bring its target along.
        if data.shape[1] not in (width, schema.column_count - len(schema.target_positions)):
            raise UserError(
                f"X has {counted(data.shape[1], 'column')}, and the model takes {width}: "
                f"{listed(schema.feature_names, 12)}."
            )
    target = None if _is_frame(data) else False
    matched = match_table(_as_table(data, schema), schema, target=target)
    for note in matched.notes:
        if UNSEEN in note:
            warnings.warn(note, stacklevel=2)
    return matched.x


def dataset_from_memory(x: Any, y: Any, task: Task) -> Dataset:
    """Every column of `x` is a feature, and every row must have a target."""
    x = x if _is_frame(x) else _as_array(x)
    if _is_plain(x):
        has_header = False
        features = [Feature(name, at) for at, name in enumerate(distinct_names([""] * x.shape[1]))]
        coded: Floats = np.asarray(x, np.float64)
    else:
        table = _as_table(x, None)
        has_header = table.has_header
        declared = [str(kind) == "category" for kind in x.dtypes] if _is_frame(x) else None
        features = [
            feature_of(table, at, categorical=bool(declared and declared[at]), is_text=_has_text)
            for at in range(len(table.columns))
        ]
        coded = code_features(table, features, range(len(features)))[0]
    classes, targets = _read_targets(_as_array(y, "y"), len(coded), task)
    count = 1 if classes else targets.shape[1]
    width = len(features)
    schema = Schema(
        tuple(features),
        _target_names(y, count),
        tuple(range(width, width + count)),
        classes,
        width + count,
        has_header,
    )
    return Dataset(schema, coded, targets, np.arange(1, len(coded) + 1))


def _has_text(cells: Cells) -> bool:
    return cells.count(TEXT) > 0 or cells.count(DATE) > cells.count(NUMBER)


def table_from_memory(data: Any, schema: Schema | None) -> Table:
    """A sequence of one dimension is one column."""
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if not _is_frame(data) and (data := _as_array(data)).ndim == 1:
        data = data[:, None]
    return _as_table(data, schema)


def _is_frame(data: Any) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def _as_array(data: Any, name: str = "X") -> NDArray[Any]:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise UserError(
            f"{name} has rows of different lengths. Give NaN for a missing value."
        ) from error
    if array.dtype.kind == "c":
        raise UserError("Complex data not supported. Give the real and imaginary parts as columns.")
    if hasattr(data, "recordmask") and data.mask.any():
        array = array if array.dtype.kind in _NUMERIC else array.astype(object)
        return np.where(data.mask, np.nan, array)
    return array


def _is_plain(data: Any) -> bool:
    """A matrix of numbers that needs no further look."""
    if _is_frame(data) or data.ndim != 2 or data.dtype.kind not in _NUMERIC:
        return False
    return data.shape[1] > 0 and not np.isinf(data).any()


def _as_table(data: Any, schema: Schema | None) -> Table:
    if data.ndim != 2 or not data.shape[1]:
        raise UserError(
            f"X has the shape {data.shape}. Reshape your data to a row for each sample and a "
            "column for each feature."
        )
    if not _is_frame(data):
        return Table.of("X", [_cells(values) for values in data.T], None)
    names = [str(name) for name in data.columns]
    # The 0, 1, 2 that pandas gives to columns without names are no names.
    named = any(isinstance(name, str) for name in data.columns)
    named = named or (schema is not None and set(schema.feature_names) <= set(names))
    columns = [_cells(data.iloc[:, column].to_numpy()) for column in range(len(names))]
    return Table.of("X", columns, names if named else None)


def _cells(values: NDArray[Any]) -> Cells:
    if values.dtype.kind in _NUMERIC:
        return Cells.of_numbers(values.astype(np.float64))
    # `tolist` would turn dates and durations that are kept in nanoseconds into integers.
    kind = {"M": "U", "m": "timedelta64[us]"}.get(values.dtype.kind)
    return Cells.of((values.astype(kind) if kind else values).tolist())


def _read_targets(y: NDArray[Any], rows: int, task: Task) -> tuple[tuple[Label, ...], NDArray[Any]]:
    if y.ndim not in (1, 2) or len(y) != rows or not y.size:
        raise UserError(f"X has {rows} samples and y has the shape {y.shape}. Give one y for each.")
    y = y.reshape(rows, -1)
    if task == "regression":
        try:
            numbers = y.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise UserError(f"y must be numbers for regression: {error}.") from error
        if not np.isfinite(numbers).all():
            raise UserError("y contains NaN or infinity. Remove those rows.")
        return (), numbers
    if y.shape[1] > 1:
        raise UserError(f"y has {y.shape[1]} columns, and classification takes one of labels.")
    try:
        labels, index = np.unique(y[:, 0], return_inverse=True)
    except TypeError as error:
        raise UserError("y mixes labels of different types, or has missing ones.") from error
    classes = tuple(each.item() if isinstance(each, np.generic) else each for each in labels)
    if any(label is None or label != label for label in classes):
        raise UserError("y contains NaN or None. Remove those rows.")
    if len(classes) < 2:
        raise UserError(f"y has only one class, '{classes[0]}'. Classification needs two or more.")
    return classes, index


def _target_names(y: Any, count: int) -> tuple[str, ...]:
    given: list[Any] = list(y.columns) if _is_frame(y) else [getattr(y, "name", None)]
    if all(isinstance(name, str) for name in given):
        return distinct_names(given)
    return ("y",) if count == 1 else tuple(f"y{number + 1}" for number in range(count))
