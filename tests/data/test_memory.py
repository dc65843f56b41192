import numpy as np
import pandas as pd
import pytest

from psorbf.data.memory import dataset_from_memory, features_from_memory
from psorbf.errors import UserError

FRAME = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "a": pd.array([0.5, None, 2.5], dtype="Float64"),
        "kind": ["q", None, "p"],
        "code": pd.Categorical([10, 20, 10]),
    }
)
CODED = [[1, 0.5, 1, 0], [2, np.nan, np.nan, 1], [3, 2.5, 0, 0]]


def test_a_float_array_is_used_as_it_is():
    x = np.arange(6.0).reshape(3, 2)
    data = dataset_from_memory(x, [[1, 2], [3, 4], [5, 6]], "regression")
    assert data.x is x
    assert data.schema.targets == ("y1", "y2")
    assert features_from_memory(x, data.schema) is x
    assert features_from_memory([1, 2], data.schema).tolist() == [[1, 2]]


def test_every_column_of_a_frame_is_a_feature():
    data = dataset_from_memory(FRAME, pd.Series([True, False, True], name="ok"), "classification")
    np.testing.assert_array_equal(data.x, CODED)
    assert (data.schema.targets, data.schema.classes) == (("ok",), (False, True))


@pytest.mark.parametrize(
    "new", [FRAME.iloc[:, ::-1].assign(extra=1), FRAME.to_numpy(), FRAME.to_numpy().tolist()]
)
def test_frames_match_by_name_and_the_rest_by_position(new):
    schema = dataset_from_memory(FRAME, [0.1, 0.2, 0.3], "regression").schema
    np.testing.assert_array_equal(features_from_memory(new, schema), CODED)


def test_a_column_too_many_is_not_taken_for_the_target():
    schema = dataset_from_memory(np.eye(2), [1, 2], "regression").schema
    with pytest.raises(UserError, match="X has 3 columns"):
        features_from_memory(np.eye(3), schema)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1], [np.inf]], [0, 1], "not a finite number"),
        ([[1], [2, 3]], [0, 1], "different lengths"),
        ([1, 2], [0, 1], "Reshape"),
        ([[1], [2]], [0], "one y for each"),
        ([[1], [2]], [0, np.nan], "NaN"),
        ([[1], [2]], ["a", "a"], "one class"),
    ],
)
def test_faults_are_named(x, y, message):
    with pytest.raises(UserError, match=message):
        dataset_from_memory(x, y, "classification")


def test_a_series_is_matched_by_name_and_an_unseen_category_is_said():
    schema = dataset_from_memory(FRAME, [0.1, 0.2, 0.3], "regression").schema
    np.testing.assert_array_equal(features_from_memory(FRAME.iloc[2, ::-1], schema), CODED[2:])
    with pytest.warns(UserWarning, match="'kind' has categories not seen"):
        features_from_memory(FRAME.assign(kind="z"), schema)


@pytest.mark.parametrize("unit", ["ns", "us", "s"])
def test_durations_are_days_in_any_unit(unit):
    frame = pd.DataFrame({"wait": pd.to_timedelta([6, 36, None, -1.5], unit="h").as_unit(unit)})
    x = dataset_from_memory(frame, [1, 2, 3, 4], "regression").x
    np.testing.assert_array_equal(x[:, 0], [0.25, 1.5, np.nan, -0.0625])


def test_a_masked_value_is_a_gap():
    x = dataset_from_memory(np.ma.masked_equal([[1], [-5], [3]], -5), [1, 2, 3], "regression").x
    np.testing.assert_array_equal(x[:, 0], [1, np.nan, 3])
    words = np.ma.array([["a"], ["c"], ["b"]], mask=[0, 1, 0])
    x = dataset_from_memory(words, [1, 2, 3], "regression").x
    np.testing.assert_array_equal(x[:, 0], [0, np.nan, 1])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ma.masked_equal([1, -5, 3], -5), "y contains NaN"),
        ([1, 2, 3j], "Complex"),
        ([[1], [2, 3], [4]], "y has rows of different lengths"),
    ],
)
def test_targets_that_numpy_would_change_are_refused(y, message):
    with pytest.raises(UserError, match=message):
        dataset_from_memory([[1], [2], [3]], y, "regression")
