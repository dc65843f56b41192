import numpy as np
import pytest
from helpers import quick_run, wave
from sklearn.decomposition import PCA

from psorbf.data.dataset import UNSEEN_CATEGORY, Feature, Schema
from psorbf.data.encoder import fit_encoder
from psorbf.errors import UserError
from psorbf.output.formula import written_out
from psorbf.output.model_file import load, save_model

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


def numeric(count):
    return Schema(tuple(Feature(f"x{n}", n) for n in range(count)), ("y",), (count,), (), 9, True)


def test_logarithms_floor_zeros_and_spare_signed_features():
    encoder = fit_encoder(np.array([[0, -1], [2, 1], [10, 3.0]]), numeric(2), "none", logs=True)
    inputs = encoder.apply(np.array([[0, -1], [-5, 0], [10, 3], [np.nan, np.nan]]))
    np.testing.assert_allclose(inputs, [[0, -1], [0, 0], [np.log(10), 3], [np.log(2), 1]])
    np.testing.assert_allclose(encoder.undo(inputs)[2], [10, 3])


@pytest.mark.parametrize("pca", [1, 3, 0.9])
def test_components_are_scikit_learns_of_the_training_rows(pca):
    rng = np.random.default_rng(0)
    x, new = np.vsplit(rng.normal(size=(50, 5)) @ rng.normal(size=(5, 5)), [40])
    plain = fit_encoder(x, numeric(5), "minmax")
    encoder = fit_encoder(x, numeric(5), "minmax", pca=pca)
    expected = PCA(pca).fit(plain.apply(x)).transform(plain.apply(new))
    np.testing.assert_allclose(encoder.apply(new), expected, atol=1e-12)
    shares = np.full(expected.shape[1], 1 / expected.shape[1])
    assert encoder.by_feature(shares, 5).sum() == pytest.approx(1)


def test_more_components_than_the_rows_have_are_refused():
    x = np.random.default_rng(0).normal(size=(3, 5))
    assert fit_encoder(x, numeric(5), "none", pca=1.0).apply(x).shape == (3, 2)
    with pytest.raises(UserError, match="only 2 principal"):
        fit_encoder(x, numeric(5), "none", pca=3)


def test_the_stored_model_and_the_written_formula_keep_both_steps(tmp_path):
    x, y = wave(40)
    x = np.exp(x)
    model = quick_run(x, y, network="evolved", scaling="log", pca=2).model
    save_model(model, tmp_path / "model.pkl")
    np.testing.assert_array_equal(load(tmp_path).predict(x), model.predict(x))

    written = written_out(model)
    z = sum(
        np.outer(np.log(column.clip(i["log_floor"])) - i["offset"], i["loadings"]) / i["scale"]
        for column, i in zip(x.T, written["inputs"], strict=True)
    )
    by_hand = written["bias"] + sum(
        u["weights"] * np.exp(-((z - u["center"]) ** 2).sum(axis=1) / (2 * u["width"] ** 2))
        for u in written["units"]
    )
    np.testing.assert_allclose(by_hand, model.predict(x), atol=1e-6)
