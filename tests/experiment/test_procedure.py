import numpy as np
import pytest
from helpers import blobs, dataset, make_trainer, quick_run, run, settings_with, wave

from psorbf.errors import UserError
from psorbf.experiment.run import run_experiment
from psorbf.experiment.scan import bounds_from_curve
from psorbf.experiment.tuning import stability
from psorbf.networks.newrb import NewrbTrainer
from psorbf.networks.registry import TRAINERS

every_network = pytest.mark.parametrize("network", TRAINERS)


@every_network
@pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])
def test_every_optimizer_trains_every_network(network, optimizer):
    classes = quick_run(*blobs(), network=network, optimizer=optimizer)
    assert classes.metrics["test"]["accuracy"] > 0.8
    x, y = wave(120)
    values = quick_run(x, np.column_stack([y, 100 * x[:, 1]]), network=network, optimizer=optimizer)
    assert values.metrics["test"]["per_target"]["y2"]["r2"] > 0.8


@every_network
def test_the_seed_gives_the_same_model_for_any_number_of_jobs(network):
    x, y = blobs(400, gap=0.8)
    one, three = (quick_run(x, y, network=network, jobs=jobs, seed=4) for jobs in (1, 3))
    assert one.tuning.best == three.tuning.best
    assert np.array_equal(one.test_outputs, three.test_outputs)


@every_network
def test_the_test_rows_change_only_the_test_metrics(network):
    (x, y), (test_x, test_y) = blobs(), blobs(30, seed=1)
    honest = quick_run(x, y, (test_x, test_y), network=network)
    other = quick_run(x, y, (100 * test_x, np.roll(test_y, 1)), network=network)
    assert np.array_equal(honest.model.predict_proba(x), other.model.predict_proba(x))
    assert honest.metrics["cv"] == other.metrics["cv"]
    assert honest.metrics["test"]["accuracy"] > other.metrics["test"]["accuracy"]


@every_network
def test_a_constant_column_changes_nothing(network):
    x, y = wave()
    padded = np.column_stack([x, np.full(len(x), 3.0)])
    result = quick_run(padded, y, network=network)
    assert np.array_equal(result.test_outputs, quick_run(x, y, network=network).test_outputs)
    assert "column_3" in " ".join(result.notes)


@every_network
def test_a_class_of_one_row_is_named_and_keeps_its_place(network):
    x, _ = blobs(41)
    result = quick_run(x, np.array(["a"] * 20 + ["b"] * 20 + ["lone"]), network=network)
    assert "lone (1)" in " ".join(result.notes)
    assert np.shape(result.metrics["test"]["confusion_matrix"]) == (3, 3)


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe"])
def test_the_published_estimate_is_not_fooled_by_noise(network):
    def accuracy(seed):
        x = np.random.default_rng(seed).normal(size=(80, 15))
        result = run(x, np.arange(80) % 2, network=network, test_size=0, iterations=2, seed=seed)
        return result.metrics["cv"]["accuracy"]

    assert np.mean([accuracy(seed) for seed in range(8)]) <= 0.56


@pytest.mark.parametrize("restarts", [1, 2, 3])
def test_the_search_is_never_worse_than_the_scan(restarts):
    result = quick_run(*blobs(gap=0.6), network="newrb", scan__points=30, restarts=restarts)
    assert result.tuning.score >= result.scan.score.max()
    assert result.scan.bounds[0] <= result.tuning.best["spread"] <= result.scan.bounds[1]


def test_restarts_differ_and_their_median_spread_is_taken():
    tuning = quick_run(*wave(), network="newrb", restarts=3, scan__points=0).tuning
    spreads = [restart.best["spread"] for restart in tuning.restarts]
    assert len(set(spreads)) == 3
    assert tuning.best["spread"] == pytest.approx(np.median(spreads))
    assert tuning.stability["range"] == pytest.approx(np.ptp(spreads))
    assert tuning.evaluations == 3 * 12


@pytest.mark.parametrize(("gap", "verdict"), [(0.05, "stable"), (0.2, "moderate"), (1, "unstable")])
@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_stability_verdicts_do_not_depend_on_the_scale(gap, verdict, scale):
    assert stability([scale, scale * (1 + gap)])["verdict"] == verdict


@every_network
def test_the_best_of_the_finalists_is_chosen(network):
    tuning = quick_run(*wave(), network=network, finalists=3).tuning
    assert len({finalist["spread"] for finalist in tuning.finalists}) > 1
    assert tuning.best["spread"] in [finalist["spread"] for finalist in tuning.finalists]
    if network != "evolved":  # which also pays a price per unit
        assert tuning.best["spread"] == min(tuning.finalists, key=lambda f: f["score"])["spread"]


def test_bounds_lie_30_percent_outside_the_rise_and_the_fall():
    spreads = np.array([1, 2, 4, 8, 16, 32.0])
    loss = np.array([0.5, 0.4, 0.1, 0.12, 0.3, 0.5])
    assert bounds_from_curve(spreads, loss, best=2) == pytest.approx((1.4, 20.8))


def test_the_scan_says_when_it_is_flat_or_best_at_an_end():
    assert "flat" in quick_run(*blobs(gap=30), network="newrb", bounds=[0.3, 1]).scan.notes[0]
    assert "upper end" in quick_run(*wave(), network="newrb", bounds=[0.01, 0.1]).scan.notes[0]


def test_a_fixed_spread_skips_the_scan_and_the_search():
    result = quick_run(*blobs(), network="newrb", spread=0.7)
    assert (result.scan, result.tuning.evaluations, result.tuning.best) == (
        None,
        0,
        {"spread": 0.7},
    )


@pytest.mark.parametrize("points", [0, 5])
def test_when_every_candidate_fails_there_is_an_error_and_no_model(monkeypatch, points):
    def failing(self, spreads):
        return np.full((len(spreads), 1, *self.problem.targets.shape), np.nan)

    monkeypatch.setattr(NewrbTrainer, "cross_validate", failing)
    with pytest.raises(UserError, match="No candidate"):
        quick_run(*blobs(), network="newrb", scan__points=points)


def test_restarts_are_reported_as_they_ended():
    result = quick_run(*wave(), network="newrb", restarts=4, max_evaluations=2, scan__points=30)
    assert [r.score for r in result.tuning.restarts] == [
        r.history[-1] for r in result.tuning.restarts
    ]
    assert result.tuning.score <= result.scan.score.min()


def test_with_several_targets_the_scan_is_still_in_their_units():
    x, y = wave()
    result = quick_run(
        x, np.column_stack([y, 1000 * x[:, 1]]), network="newrb", folds=4, spread=0.3
    )
    trainer = make_trainer(result.train.x, result.train.y, network="newrb", folds=4)
    assert trainer.scan(np.array([0.3])).score[0] == pytest.approx(result.metrics["cv"]["rmse"])
    assert result.tuning.objective == "balanced CV MSE"


@every_network
def test_a_features_unit_does_not_matter_and_a_wild_value_is_harmless(network):
    x, y = blobs(gap=4)
    model = quick_run(x * [1e200, 1e-200, 1, 1], y, network=network).model
    assert (model.predict(x * [1e200, 1e-200, 1, 1]) == y).mean() > 0.95
    assert model.predict_proba([[1e308, -1e308, 1e308, 1]]).sum() == pytest.approx(1)


def test_magnitudes_whose_squares_overflow_are_refused():
    x, y = wave()
    with pytest.raises(UserError, match="Set `scaling`"):
        quick_run(x * 1e200, y, scaling="none")
    with pytest.raises(UserError, match="Change its unit"):
        quick_run(x, y * 1e200)


@pytest.mark.parametrize(
    ("settings", "note"),
    [
        ({"network": "newrbe", "newrb__goal": 0.1}, "`newrb.goal` has no effect with newrbe and"),
        (
            {"spread": 1, "restarts": 2, "finalists": 2, "bounds": [1, 2]},
            "`bounds`, `restarts`, `finalists` have no effect with a fixed `spread`",
        ),
        ({"spread": 1, "optimizer": "qpso"}, "`optimizer` has no effect with a fixed"),
        ({"spread": 1, "test": "a.csv", "test_size": 0.5}, "`test_size` has no effect"),
        (
            {"network": "evolved", "spread": 1, "evolved__weight_bounds": [0, 1]},
            "`evolved.weight_bounds` has no effect",
        ),
    ],
)
def test_a_setting_without_effect_is_pointed_out(settings, note):
    result = run_experiment(dataset(*blobs(30)), None, settings_with(**settings))
    assert note in " ".join(result.notes)


def test_settings_at_their_defaults_get_no_note():
    assert run(*blobs(), network="newrb", spread=1, restarts=1).notes == ()


def test_a_goal_that_stops_the_growth_is_named():
    stopped, full = (run(*wave(), network="newrb", spread=0.3, newrb__goal=g) for g in (0.05, 1e-9))
    assert f"stopped the network at {stopped.model.network.neurons} neurons" in stopped.notes[0]
    assert full.notes == ()


@pytest.mark.parametrize("network", ["adaptive", "evolved"])
def test_restarts_of_coupled_settings_keep_the_best(network):
    tuning = quick_run(*wave(), network=network, restarts=3, scan__points=0).tuning
    assert tuning.score == min(restart.score for restart in tuning.restarts)


def test_finalists_with_searched_weights_are_judged_on_held_out_rows():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    settings = {"evolved__weights": "search", "evolved__max_neurons": 15, "evolved__polish": False}
    result = quick_run(x, y, network="evolved", test_size=0, finalists=2, **settings)
    assert result.metrics["train"]["rmse"] < y.std()
    assert min(finalist["score"] for finalist in result.tuning.finalists) > y.std()
