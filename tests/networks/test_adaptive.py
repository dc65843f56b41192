from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, dataset, make_trainer, quick_run, run, settings_with, wave
from scipy.stats import qmc
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from psorbf.data.folds import Folds, Split
from psorbf.data.load import load_data
from psorbf.errors import UserError
from psorbf.experiment.run import run_experiment
from psorbf.networks.adaptive import constants
from psorbf.networks.adaptive.fitting import fit
from psorbf.networks.adaptive.trainer import AdaptiveTrainer, _step


def test_irrelevant_features_are_found_and_ignored():
    x = np.random.default_rng(0).normal(size=(350, 20))
    result = run(x, (x[:, 3] * x[:, 7] > 0).astype(int))
    assert result.metrics["test"]["accuracy"] > 0.88
    assert set(np.argsort(result.relevance)[-2:]) == {3, 7}
    assert result.relevance.sum() == pytest.approx(1)


def test_heavy_tails_are_bent_straight():
    z = np.random.default_rng(0).normal(size=(300, 4))
    result = run(np.exp(2 * z), z[:, 0] + z[:, 1])
    assert result.metrics["test"]["r2"] > 0.95
    assert max(result.fitted.details["groups"], key=lambda g: g["share"])["distance"] in (
        "bent",
        "city-block",
    )


def test_a_smooth_function_is_fitted_closely():
    assert run(*wave(200, noise=0)).metrics["test"]["rmse"] < 1e-4


def test_categorical_rules_are_learned():
    x = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (350, 6)), columns=list("uvwxyz"))
    assert run(x, (x.u == x.v) | (x.w == "a")).metrics["test"]["accuracy"] > 0.97


def test_probabilities_are_close_to_the_true_ones():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 2))
    truth = 1 / (1 + np.exp(1 - 2 * x[:, 0]))
    model = quick_run(x[:600], rng.random(600) < truth[:600], test_size=0).model
    assert np.abs(model.predict_proba(x[600:])[:, 1] - truth[600:]).mean() < 0.05


def test_balanced_weights_find_a_rare_class():
    rng = np.random.default_rng(0)
    labels = (np.arange(3400) % 20 == 0).astype(int)
    x = rng.normal(size=(3400, 3)) + labels[:, None]
    plain, balanced = (
        quick_run(x[:400], labels[:400], (x[400:], labels[400:]), class_weight=weight).metrics
        for weight in (None, "balanced")
    )
    assert balanced["test"]["balanced_accuracy"] > 0.75 > plain["test"]["balanced_accuracy"]


@pytest.mark.parametrize("kind", ["random", "group", "time"])
def test_an_outer_folds_kernels_never_see_the_rows_that_they_score(kind):
    rows, trainer = np.arange(48), make_trainer(*wave(48))
    folds = {
        "random": Folds(rows[None] % 3, are_rows_independent=True),
        "group": Folds(rows[None] // 16),
        "time": Folds(rows[None] // 12 - 1, is_past_only=True),
    }[kind]
    _, train, _ = list(folds)[1]

    def learned(changed):
        targets = trainer.problem.targets + changed[:, None] * np.sin(rows)[:, None]
        problem = replace(trainer.problem, folds=folds, targets=targets)
        context = replace(trainer.context, rng=np.random.default_rng(0))
        kernels = [c.out_of_fold[1] for c in AdaptiveTrainer(problem, context).nested.candidates]
        return [(kernel.params, kernel.metric.scale.tolist()) for kernel in kernels[:-1]]

    assert learned(~train) == learned(rows < 0) != learned(train)


def in_time(x, y, **settings):
    data = replace(dataset(x, y), split=Split("time", np.arange(len(x))))
    return run_experiment(data, None, settings_with(test_size=0, **settings))


def test_unrelated_random_walks_show_no_skill():
    walks = np.random.default_rng(0).normal(size=(5, 80, 4)).cumsum(axis=1)
    assert np.median([in_time(w[:, 1:], w[:, 0]).metrics["cv"]["r2"] for w in walks]) < 0.3


def test_a_trend_goes_on_past_the_last_centre():
    x, y = wave(100)
    model = run(x, y + 2 * x[:, 1], test_size=0).model
    far = model.predict([[0, 20], [0, -200]])
    np.testing.assert_allclose(far, [2.3 * 20, -2.3 * 200], rtol=0.15)


@pytest.mark.parametrize("is_band", [False, True], ids=["threshold", "band"])
def test_rows_far_past_a_boundary_stay_on_their_side(is_band):
    x = np.random.default_rng(0).uniform(-1, 1, (150, 2))
    far = np.array([[a, 0.1] for a in (1.5, 3, 100, 1e6, -1.5, -100)])
    labels, wanted = ((np.abs(each) if is_band else each)[:, 0] > 0.6 for each in (x, far))
    assert (run(x, labels, test_size=0).model.predict(far) == wanted).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_far_row_gets_the_outermost_class_and_not_a_larger_one(seed):
    x = np.random.default_rng(seed).uniform(-1, 1, (300, 4))
    model = run(x, np.digitize(x[:, 0], [0.2, 0.8]), test_size=0).model
    x[:, 0] = 100
    assert (model.predict(x) == 2).mean() > 0.95


@pytest.mark.parametrize("rows", [40, 200])
def test_an_irrelevant_feature_far_out_of_range_flips_no_class(rows):
    x = np.random.default_rng(0).uniform(-1, 1, (rows, 4))
    result = run(x, x[:, 0] > 0.3, test_size=0)
    far = np.vstack([200 * np.eye(4)[1:], -200 * np.eye(4)[1:]])
    assert result.fitted.details["linear_share"] > 0
    for value in (-100, -0.7, 0.95, 100):
        far[:, 0] = value
        assert (result.model.predict(far) == (value > 0.3)).all()


@pytest.mark.parametrize("rows", [30, 150])
@pytest.mark.parametrize("factors", [(100, 100), (-10, 10)])
def test_typos_in_the_target_do_not_spoil_the_network(rows, factors):
    (x, y), (new, truth) = wave(rows), wave(200, seed=1)
    y += 5
    y[:2] *= factors
    result = run(x, y, (new, truth + 5))
    assert result.metrics["test"]["r2"] > 0.9
    assert any("still scored: 1, 2 (" in note for note in result.notes)
    assert result.metrics["cv"]["rmse"] > 0.9 * np.std(y - np.median(y))


def test_a_typo_does_not_drown_its_target_among_several():
    x = np.random.default_rng(0).uniform(-2, 2, (500, 5))
    y = np.column_stack([5 + np.sin(2 * x[:, 0]) * x[:, 1], x[:, 2] + x[:, 3] ** 2])
    y += np.random.default_rng(1).normal(0, 0.05, y.shape)
    clean = run(x[:150], y[:150], test_size=0).model
    y[3, 0] *= 100
    spoilt = run(x[:150], y[:150], test_size=0).model
    errors = [np.std(each.predict(x[150:]) - y[150:], axis=0) for each in (spoilt, clean)]
    assert (errors[0] < 1.3 * errors[1]).all()


def test_a_typo_leaves_the_floor_at_exactly_zero():
    x, y = wave(120)
    y = 1000 * np.maximum(y, 0) / 3
    y[y.argmin()] = 1e6
    result = run(x, y, test_size=0)
    assert len(result.ignored_rows) == 1 and result.model.predict(wave(seed=1)[0]).min() == 0


def test_a_typo_that_only_the_refitted_model_meets_is_named():
    x, y = wave(100)
    y[95] = 500
    data = replace(dataset(x, y), split=Split("time", np.arange(100)))
    assert run_experiment(data, None, settings_with()).ignored_rows.tolist() == [96]


def test_a_typo_among_the_test_rows_counts():
    new, truth = wave(50, seed=1)
    truth[0] = 500
    assert run(*wave(), (new, truth)).metrics["test"]["rmse"] > 60


TAILS = {
    "flood": lambda x, noise: np.exp(3 * x[:, 0] + 2 * x[:, 1] + 0.2 * noise),
    "lognormal": lambda x, noise: np.exp(x[:, 0] + noise),
    "peak": lambda x, _: 1 / (0.02 + x[:, 0] ** 2 + x[:, 1] ** 2),
    "regime": lambda x, noise: noise + 100 * (x[:, 0] >= np.sort(x[:, 0])[-4]),
    "pocket": lambda x, noise: noise + 100 * (np.hypot(*x.T[:2]).argsort().argsort() < 5),
}


@pytest.mark.parametrize("kind", TAILS)
@pytest.mark.parametrize("seed", range(3))
def test_real_extremes_are_not_taken_for_typos(kind, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (200, 4))
    assert not make_trainer(x, TAILS[kind](x, rng.normal(size=200)), spread=1).errors.any()


@pytest.mark.parametrize("inputs", [2, 4])
def test_noise_free_rows_in_time_order_are_fitted_as_closely(inputs):
    x, y = wave(500, inputs, noise=0)
    assert np.std(in_time(x[:300], y[:300]).model.predict(x[300:]) - y[300:]) < 1e-5


def branin(x):
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    return (b - 5.1 * (a / 2 / np.pi) ** 2 + 5 * a / np.pi - 6) ** 2 + 9.6 * np.cos(a) + 10


@pytest.mark.parametrize(
    ("function", "inputs", "points", "error"),
    [(lambda x: np.square(x - 0.5).sum(axis=1), 3, 15, 0.005), (branin, 2, 30, 0.03)],
    ids=["sphere", "branin"],
)
def test_a_small_noise_free_design_is_fitted_closely(function, inputs, points, error):
    x = qmc.LatinHypercube(inputs, rng=0).random(points)
    new = np.random.default_rng(0).random((300, inputs))
    predicted = run(x, function(x), test_size=0).model.predict(new)
    assert np.std(predicted - function(new)) < error * function(new).std()


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_box_behnken_design_finds_the_peak_between_its_levels(noise):
    cube = np.array(list(product([-1.0, 0, 1], repeat=3)))
    x = np.vstack([cube[np.abs(cube).sum(axis=1) == 2], np.zeros((5, 3))])
    peak, grid = [0.4, -0.3, 0.3], np.array(list(product(np.linspace(-1, 1, 21), repeat=3)))
    y = 80 - np.square(x - peak) @ [3, 4, 5] + np.random.default_rng(0).normal(0, noise, 17)
    found = grid[run(x, y, test_size=0).model.predict(grid).argmax()]
    np.testing.assert_allclose(found, peak, atol=0.05)


def test_the_search_gains_on_the_example():
    settings = settings_with(data="example:extraction")
    history = run_experiment(*load_data(settings), settings).tuning.restarts[0].history
    assert history[-1] < history[0]


def test_a_faultless_fit_gets_no_advice_on_bounds():
    x, _ = wave(60)
    for result in (run(x, x @ [2.0, 1]), run(x, x[:, 0] ** 2), run(*blobs(gap=20))):
        assert not any("bounds" in note for note in result.notes)


def test_a_target_that_is_often_zero_is_never_predicted_below_it():
    x, y = wave(120)
    result = run(x, 1000 * np.maximum(y, 0) / 3, test_size=0)
    predicted = result.model.predict(3 * wave(300, seed=1)[0])
    assert predicted.min() == 0 < predicted.max()


def test_a_target_that_merely_happens_to_be_positive_may_go_below_zero():
    x = np.linspace(0, 10, 40)[:, None]
    model = run(x, 2 * x[:, 0], test_size=0).model
    assert model.predict([[-5]]) == pytest.approx(-10, abs=0.5)


def test_a_rare_class_is_ranked_as_well_as_by_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4500, 6))
    risk = x.sum(axis=1) + rng.logistic(size=len(x))
    labels = risk > np.quantile(risk, 0.98)
    ours, linear = (
        roc_auc_score(labels[500:], model.predict_proba(x[500:])[:, 1])
        for model in (
            run(x[:500], labels[:500], test_size=0).model,
            LogisticRegression().fit(x[:500], labels[:500]),
        )
    )
    assert ours > linear - 0.02


def test_steps_are_left_to_the_city_block_distance():
    x = np.random.default_rng(0).random((200, 4))
    result = run(x, (x[:, :3] > 0.5) @ [3.0, 2, 1])
    assert result.fitted.details["groups"][0]["distance"] == "city-block"
    assert result.metrics["test"]["r2"] > 0.93


def test_relevance_counts_a_discrete_input_and_not_a_mere_proxy():
    rng = np.random.default_rng(0)
    cause, switch, noise = rng.normal(size=200), rng.choice([-1, 1], 200), rng.normal(size=(2, 200))
    x = np.column_stack([cause, cause + 0.3 * noise[0], switch])
    relevance = run(x, cause + switch + 0.1 * noise[1]).relevance
    np.testing.assert_allclose(relevance, [0.5, 0, 0.5], atol=0.1)


@pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])
def test_the_search_tunes_the_network_that_is_delivered(optimizer):
    x, _ = wave(60)
    result = run(x, np.abs(x[:, 0]) * x[:, 1], optimizer=optimizer)
    tuning, leader = result.tuning, result.model.network.groups[0]
    assert tuning.score < tuning.untuned_score
    assert len(tuning.restarts[0].history) > 5
    assert (leader.spreads[0], leader.shape) == (tuning.best["spread"], tuning.best["shape"])


def test_the_searchs_score_is_that_of_refitting_the_delivered_kernels():
    trainer, position = make_trainer(*wave(30), folds=3), np.array([0.3, -0.2, 0.5, 1])
    held_out = np.empty_like(trainer.problem.targets)
    for _, train, rows in trainer.problem.folds:
        kernels = [kernel.moved(_step(position)) for kernel in trainer.kernels]
        fits = fit(kernels, trainer.scaled.take(np.flatnonzero(train)), None, trainer.context)
        held_out[rows] = trainer._network(fits, 1.0).outputs(trainer.problem.x[rows])
    slow = trainer.problem.score(held_out[None, None]).score
    assert trainer.evaluate(position[None]).score == pytest.approx(slow, rel=1e-3)


@pytest.mark.parametrize("exact_rows", [100, 1000], ids=["capped", "exact"])
def test_large_data_is_scored_on_one_part_with_bounded_centres(monkeypatch, exact_rows):
    for name in ("MANY_ROWS", "ALL_SCORED_ROWS", "ENOUGH_SCORED", "LARGEST_OUTER_FOLD"):
        monkeypatch.setattr(constants, name, 100)
    monkeypatch.setattr(constants, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(constants, "MOST_CENTERS", 80)
    result = quick_run(*wave(500), wave(200, seed=1))
    sizes = {group["neurons"] for group in result.fitted.details["groups"]}
    assert sizes == {80 if exact_rows < 500 else 500}
    assert result.metrics["cv"]["rows"] == 100
    assert 0.035 < result.metrics["cv"]["rmse"] < 0.075  # the noise is 0.05
    assert result.metrics["test"]["rmse"] < 0.075


def test_a_low_cap_on_centres_shows_in_the_cross_validation():
    result = quick_run(*wave(200, 4), adaptive__max_centers=1)
    assert {group["neurons"] for group in result.fitted.details["groups"]} == {1}
    assert result.metrics["cv"]["r2"] < 0.9


def test_a_fixed_spread_gives_the_plain_network():
    (group,) = quick_run(*blobs(), spread=1.5).fitted.details["groups"]
    assert (group["distance"], group["spread"]) == ("plain", pytest.approx(1.5))


@pytest.mark.parametrize("centers", ["auto", 40])
def test_unscaled_data_far_from_zero_is_fitted_as_well(centers):
    x, y = wave(80)
    result = quick_run(1e6 * x + 1e12, 1e15 * y, scaling="none", adaptive__max_centers=centers)
    assert result.metrics["test"]["r2"] > 0.95


def test_the_limits_are_stated():
    AdaptiveTrainer.check(1_000_000, 1000, settings_with())
    with pytest.raises(UserError, match="at most 5,000,000 training rows"):
        AdaptiveTrainer.check(5_000_001, 2, settings_with())


def test_given_bounds_hold_for_every_group():
    groups = quick_run(*wave(noise=0), bounds=[0.1, 0.2]).fitted.details["groups"]
    assert len(groups) > 1 or groups[0]["distance"] != "plain"
    assert all(0.0999 < group["spread"] < 0.2001 for group in groups)


def test_bounds_that_spoil_the_network_spoil_its_cross_validation_too():
    metrics = quick_run(*wave(100), bounds=[0.01, 0.02]).metrics
    assert metrics["cv"]["rmse"] == pytest.approx(metrics["test"]["rmse"], rel=0.4)


def test_given_bounds_hold_when_the_latest_rows_are_added():
    data = replace(dataset(*wave(100)), split=Split("time", np.arange(100)))
    result = run_experiment(data, None, settings_with(bounds=[1, 1.01], iterations=1))
    assert result.is_refitted
    assert all(
        0.9999 < group.spreads[0] < 1.0101 for group in result.delivered.model.network.groups
    )


def test_a_handful_of_rows_gives_no_estimate_to_publish():
    assert quick_run(*wave(16), test_size=0).metrics["cv"] is None
