import numpy as np
import pytest

from psorbf.data.dataset import UNSEEN_CATEGORY, Feature, Schema
from psorbf.data.encoder import fit_encoder

FEATURES = (Feature("size", 0), Feature("fixed", 1), Feature("kind", 2, ("a", "b", "c")))
SCHEMA = Schema(FEATURES, ("y",), (3,), (), 4, True)
TRAINING = np.array([[0, 7, 0], [2, 7, 1], [10, 7, 1], [np.nan, 7, np.nan]])


def test_gaps_are_filled_from_training_and_unknown_categories_are_none_of_the_known():
    encoder = fit_encoder(TRAINING, SCHEMA, "minmax")
    new = np.array([[np.nan, 99, np.nan], [20, 7, UNSEEN_CATEGORY], [5, 7, 2], [5, 7, 0]])
    assert encoder.apply(new).tolist() == [[0.2, 0, 1], [2, 0, 0], [0.5, 0, 0], [0.5, 1, 0]]


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("symmetric", [-1, -0.6, 1]),
        ("standard", np.array([-4, -2, 6]) / np.sqrt(56 / 3)),
        ("none", [0, 2, 10]),
    ],
)
def test_scalings(scaling, expected):
    inputs = fit_encoder(TRAINING, SCHEMA, scaling).apply(TRAINING)
    np.testing.assert_allclose(inputs[:3, 0], expected)
