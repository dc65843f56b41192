import inspect
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, run, wave
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import psorbf
from psorbf import RBFClassifier, RBFRegressor, UserError
from psorbf.config.settings import DataSettings, Settings

QUICK = {"swarm_size": 3, "iterations": 1, "scan": {"points": 4}}


@parametrize_with_checks([RBFClassifier(), RBFRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_parameters_are_the_settings_of_a_run():
    elsewhere = {*DataSettings.model_fields, "test_size", "out", "plots", "seed", "jobs", "lags"}
    wanted = {*Settings.model_fields} - elsewhere | {"random_state", "n_jobs", "split"}
    assert {*RBFClassifier().get_params(), *RBFRegressor().get_params()} == wanted
    assert RBFClassifier()._settings({}) == Settings(test_size=0, jobs=1)


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
def test_a_fit_is_a_run_on_all_rows(network):
    x, y = wave(40)
    fitted = RBFRegressor(network=network, random_state=5, n_jobs=-1, **QUICK).fit(x, y)
    result = run(x, y, network=network, seed=5, test_size=0, **QUICK)
    np.testing.assert_array_equal(fitted.predict(x), result.model.predict(x))
    assert fitted.best_params_ == result.tuning.best
    assert hasattr(fitted, "feature_importances_") == (network == "adaptive")


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
@pytest.mark.parametrize(
    ("folds", "scored"),
    [(TimeSeriesSplit(3, gap=2), 45), (ShuffleSplit(4, test_size=20, random_state=0), 80)],
)
def test_a_splitter_gives_the_folds(network, folds, scored):
    fitted = RBFRegressor(network=network, folds=folds, **QUICK).fit(*wave(60))
    assert fitted.score(*wave(60, seed=1)) > 0.3
    assert network == "evolved" or fitted.cv_metrics_["rows"] == scored


@pytest.mark.parametrize("folds", ["auto", GroupKFold(4)])
def test_groups_are_held_out_whole(folds):
    rng, groups = np.random.default_rng(0), np.arange(150) // 5
    values = rng.normal(size=(30, 6))[groups] + 0.1 * rng.normal(size=(150, 6))
    x, y, model = values[:, 1:], values[:, 0], RBFRegressor(folds=folds, split="random", **QUICK)
    assert model.fit(x, y, groups=groups).cv_metrics_["r2"] < 0.3
    assert "`split` has no effect with `groups` or a splitter." in model.notes_
    assert model.set_params(folds="auto").fit(x, y).cv_metrics_["r2"] > 0.8


def test_pipelines_and_grids_reach_nested_settings():
    x, y = wave()
    given = {"goal": 0.0}
    pipeline = make_pipeline(StandardScaler(), RBFRegressor(network="newrb", newrb=given, **QUICK))
    grid = GridSearchCV(pipeline, {"rbfregressor__newrb__max_neurons": [2, 20]}, cv=3).fit(x, y)
    assert grid.best_estimator_[-1].newrb == {"goal": 0.0, "max_neurons": 20}
    assert grid.best_estimator_[-1].model_.network.neurons == 20
    assert grid.best_score_ > 0.9
    assert given == {"goal": 0.0}
    assert (
        cross_val_score(RBFClassifier(**QUICK), *blobs(), cv=2, scoring="roc_auc_ovr").min() > 0.95
    )


def test_a_dataframe_with_categories_gaps_and_text_labels(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "y": pd.array([None, *rng.normal(size=59)], "Float64"),
            "颜色": rng.choice(["红", "绿"], 60),
            "size": pd.Categorical(rng.choice([1, 2, None], 60)),
        }
    )
    labels = np.where(table["颜色"] == "红", "是", "否")
    fitted = RBFClassifier(**QUICK).fit(table, labels)
    assert fitted.predict(table).tolist() == labels.tolist()
    assert fitted.feature_names_in_.tolist() == ["y", "颜色", "size"]
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert fitted.feature_importances_.argmax() == 1
    assert fitted.model_.schema.features[2].categories == ("1", "2")

    fitted.save(tmp_path / "model.pkl")
    for copy in (psorbf.load(tmp_path / "model.pkl"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(copy.predict_proba(table), fitted.predict_proba(table))
        assert copy.predict(table).tolist() == labels.tolist()


def test_several_targets_keep_their_names_and_units():
    x, y = wave()
    targets = pd.DataFrame({"small": y, "large": 1000 * x[:, 1]})
    fitted = RBFRegressor(**QUICK).fit(x, targets)
    assert fitted.model_.schema.targets == ("small", "large")
    assert fitted.score(x, targets) > 0.95


def test_class_weights_by_label():
    x, y = blobs(60, classes=2, gap=0.2)
    labels = np.array(["b", "a"])[y]
    heavy = RBFClassifier(spread=5, class_weight={"b": 100}).fit(x, labels)
    assert (heavy.predict(blobs(seed=1, gap=0.2)[0]) == "b").mean() > 0.85
    with pytest.raises(UserError, match=r"names \['c'\]"):
        RBFClassifier(class_weight={"c": 2}).fit(x, labels)
    with pytest.raises(UserError, match="in this order: a, b"):
        RBFClassifier(class_weight=[1, 2, 3]).fit(x, labels)


def test_a_misspelt_setting_is_named():
    with pytest.raises(UserError, match=r"Did you mean 'newrb\.goal'"):
        RBFRegressor().set_params(newrb__gaol=1).fit(*wave())


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_the_import_is_light_and_the_commands_never_import_scikit_learn(tmp_path):
    code = """
import sys, psorbf
assert "numpy" not in sys.modules
from psorbf.cli.main import app
app(["optimize", "example:wine", "--set", "spread=3", "--no-plots"], standalone_mode=False)
assert "numpy" in sys.modules and "sklearn" not in sys.modules
"""
    done = python(code, tmp_path)
    assert done.returncode == 0, done.stderr


def test_every_public_signature_can_be_inspected():
    """Notebooks do so for their hints, which evaluates the annotations."""
    for public in map(partial(getattr, psorbf), psorbf.__all__):
        methods = [method for _, method in inspect.getmembers(public, inspect.isfunction)]
        for function in [public] * inspect.isfunction(public) + methods:
            assert inspect.signature(function) is not None
