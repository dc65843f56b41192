import numpy as np
import pandas as pd
import plain_newrb as plain
import pytest
from helpers import blobs, make_trainer, quick_run, wave
from hypothesis import assume, given
from hypothesis import strategies as st

from psorbf.errors import UserError
from psorbf.networks.classes import decode
from psorbf.networks.newrbe import low_rank_root


def plain_outputs(trainer, spread, nudge=0.0):
    problem, newrb = trainer.problem, trainer.context.settings.newrb
    x = problem.x * (1 + nudge * np.random.default_rng(0).normal(size=problem.x.shape))
    return np.array(
        [
            plain.held_out_outputs(x, problem.targets, folds, spread, newrb.goal, newrb.max_neurons)
            for folds in problem.folds.of_row
        ]
    )


@given(
    seed=st.integers(0, 1000),
    classes=st.sampled_from([0, 2, 4]),
    features=st.integers(2, 6),
    spread=st.sampled_from([0.2, 0.5, 1.0, 3.0, 10.0]),
    goal=st.sampled_from([0, 0.01, 0.05]),
    folds=st.sampled_from([2, 5, "loo"]),
)
def test_fast_cross_validation_matches_the_plain_port(seed, classes, features, spread, goal, folds):
    x, y = blobs(36, classes, features, seed, gap=1) if classes else wave(36, features, seed)
    trainer = make_trainer(
        x, y, network="newrb", folds=folds, newrb__goal=goal, newrb__max_neurons=8
    )
    expected = plain_outputs(trainer, spread)
    assume(np.allclose(plain_outputs(trainer, spread, nudge=1e-15), expected, atol=1e-6))
    np.testing.assert_allclose(trainer.cross_validate(np.array([spread]))[0], expected, atol=1e-4)


@pytest.mark.parametrize("spread", [5.0, 10.0, 20.0])
def test_norms_are_refreshed_where_the_kernel_is_nearly_low_rank(spread):
    trainer = make_trainer(*blobs(150, 3, 6, gap=0.7), network="newrb", folds=3, repeats=2)
    fast = trainer.cross_validate(np.array([spread]))[0]
    np.testing.assert_allclose(fast, plain_outputs(trainer, spread), atol=1e-3)


def test_strips_leave_the_final_centres_alone_where_rounding_chooses_them(monkeypatch):
    trainer = make_trainer(*wave(150, 3), network="newrb")
    expected = trainer.choose_centers(30.0)
    monkeypatch.setattr("psorbf.networks.selection.LARGE_KERNEL_ROWS", 100)
    np.testing.assert_array_equal(trainer.choose_centers(30.0), expected)


def test_a_product_by_strips_gives_the_same_outputs(monkeypatch):
    trainer = make_trainer(*blobs(150, 3, 6, gap=0.7), network="newrb", folds=3)
    monkeypatch.setattr("psorbf.networks.selection.LARGE_KERNEL_ROWS", 100)
    fast = trainer.cross_validate(np.array([0.7]))[0]
    np.testing.assert_allclose(fast, plain_outputs(trainer, 0.7), atol=1e-6)


def test_a_batch_of_spreads_scores_as_each_does_alone():
    trainer = make_trainer(*blobs(), network="newrb", newrb__goal=0.02)
    spreads = np.array([0.1, 0.6, 30.0])
    alone = [trainer.cross_validate(spread[None])[0] for spread in spreads]
    np.testing.assert_allclose(trainer.cross_validate(spreads), alone, atol=1e-9)


def test_class_weights_act_as_repeated_rows():
    x, y = blobs(60, 2, gap=0.5)
    rare = np.flatnonzero(y == 1)[:15]
    rows = np.concatenate([np.flatnonzero(y == 0), rare])
    doubled = np.concatenate([rows, rare])
    common = {"network": "newrb", "spread": 0.5, "test_size": 0, "newrb__max_neurons": 6}
    weighted = quick_run(x[rows], y[rows], class_weight="balanced", **common).model
    repeated = quick_run(x[doubled], y[doubled], **common).model
    np.testing.assert_allclose(
        weighted.network.groups[0].weights, repeated.network.groups[0].weights, atol=1e-7
    )


@pytest.mark.parametrize(
    ("name", "spread"), [("wdbc", 2), ("wdbc", 20), ("vehicle", 5), ("vehicle", 20)]
)
def test_scores_on_public_data_match_the_plain_port(shared, name, spread):
    table = pd.read_csv(shared / "suite" / f"{name}.csv")
    labels = table.pop("target").to_numpy()
    trainer = make_trainer(table.to_numpy(float), labels, network="newrb", folds=3)
    right = decode(plain_outputs(trainer, spread)[0]) == trainer.problem.labels
    expected = np.mean([right[trainer.problem.folds.of_row[0] == fold].mean() for fold in range(3)])
    assert trainer.evaluate(np.log([[spread]])).score[0] == pytest.approx(expected, abs=1e-12)


def test_newrb_picks_the_centres_of_real_matlab(shared):
    matlab = np.load(shared / "matlab" / "newrb_a.npz")
    result = quick_run(
        matlab["X"],
        matlab["T"].astype(float),
        network="newrb",
        spread=1,
        scaling="none",
        test_size=0,
        folds=2,
        newrb__goal=float(matlab["goal"]),
        newrb__final_max_neurons=300,
    )
    assert result.fitted.center_rows.tolist() == matlab["order"].tolist()
    hidden = plain.hidden_layer(matlab["Xtest"], matlab["X"][matlab["order"]], 1)
    expected = plain.with_bias(hidden) @ matlab["W"]
    np.testing.assert_allclose(result.model.predict(matlab["Xtest"]), expected, atol=1e-6)


def test_newrbe_predicts_as_real_matlab(shared):
    matlab = np.load(shared / "matlab" / "newrbe_reg103.npz")
    result = quick_run(matlab["X"], matlab["T"], network="newrbe", spread=300, test_size=0)
    np.testing.assert_allclose(result.model.predict(matlab["Xnew"]), matlab["pred"][:, 0], atol=0.1)


def plain_newrbe_outputs(problem, spread):
    outputs = np.zeros_like(problem.targets)
    for _, train, held_out in problem.folds:
        design = plain.with_bias(plain.hidden_layer(problem.x, problem.x[train], spread))
        root = np.sqrt(problem.row_weights[train])[:, None]
        weights = plain.solve(root * design[train], root * problem.targets[train])
        outputs[held_out] = design[held_out] @ weights
    return outputs


@pytest.mark.parametrize("spread", [3, 30, 1000])
@pytest.mark.parametrize("classes", [0, 3])
def test_newrbe_on_a_low_rank_kernel_matches_a_plain_solve(classes, spread):
    x, y = blobs(240, classes, 2, gap=1) if classes else wave(240, 2)
    weighting = {"class_weight": [1, 2, 5]} if classes else {}
    trainer = make_trainer(x, y, network="newrbe", folds=4, **weighting)
    assert low_rank_root(trainer.kernels(np.array([spread]))[0]) is not None
    fast = trainer.cross_validate(np.array([spread]))[0, 0]
    expected = plain_newrbe_outputs(trainer.problem, spread)
    # The weights are near 1e12, so rounding alone moves the plain solve in its third digit or so.
    rounding = np.std(plain_newrbe_outputs(trainer.problem, spread * (1 + 1e-9)) - expected)
    assert np.std(fast - expected) < 5 * rounding < 0.05


@pytest.mark.parametrize("spread", [0.001, 0.05, 0.3])
def test_newrbe_on_a_replicated_design_drops_the_columns_that_a_plain_solve_does(spread):
    x = np.random.default_rng(5).integers(4, size=(230, 3)) * 1.5
    trainer = make_trainer(x, np.sin(x.sum(axis=1)), network="newrbe", folds=4)
    fast = trainer.cross_validate(np.array([spread]))[0, 0]
    np.testing.assert_allclose(fast, plain_newrbe_outputs(trainer.problem, spread), atol=1e-6)


@pytest.mark.parametrize("spread", [0.1, 0.4])
def test_newrbe_cross_validation_matches_a_plain_solve(spread):
    trainer = make_trainer(*wave(40), network="newrbe", folds=4)
    fast = trainer.cross_validate(np.array([spread]))[0, 0]
    np.testing.assert_allclose(fast, plain_newrbe_outputs(trainer.problem, spread), atol=1e-6)


@pytest.mark.parametrize("network", ["newrb", "newrbe"])
def test_repeated_rows_are_averaged(network):
    x = np.array([[0.0], [0.0], [1.0]])
    model = quick_run(x, [0.0, 2.0, 5.0], network=network, spread=1, test_size=0).model
    np.testing.assert_allclose(model.predict(x), [1, 1, 5], atol=1e-9)


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
@pytest.mark.parametrize("spread", [1e-9, 1e9])
def test_an_extreme_spread_gives_finite_predictions_without_warnings(network, spread):
    x, y = wave(40)
    assert np.isfinite(quick_run(x, y, network=network, spread=spread).model.predict(x)).all()


@pytest.mark.parametrize(("network", "limit"), [("newrb", "20,000"), ("newrbe", "5,000")])
def test_too_many_rows_are_refused_with_the_network_to_use(network, limit):
    with pytest.raises(UserError, match=f"at most {limit} .* --network adaptive"):
        quick_run(*wave(225_000), network=network)
