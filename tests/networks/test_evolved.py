"""The evolved network through the whole procedure."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from psorbf.config.sources import load_settings
from psorbf.data.load import load_data
from psorbf.data.memory import dataset_from_memory
from psorbf.errors import UserError
from psorbf.experiment.run import run_experiment
from psorbf.networks.evolved import trainer
from psorbf.networks.evolved.ridge import Ridge
from psorbf.output.report import build_report

CONFIGS = Path(__file__).parents[2] / "configs"
QUICK = {"swarm_size": 10, "max_evaluations": 400, "scan.points": 8}


def run(data, overrides=None, test=None):
    settings = load_settings(None, {"network": "evolved", "jobs": 1} | (overrides or {}))
    return run_experiment(data, test, settings)


def run_config(name, overrides=None):
    settings = load_settings(CONFIGS / name, overrides or {})
    return run_experiment(*load_data(settings), settings)


def wave(rows=120, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((rows, 1))
    return dataset_from_memory(x, np.sin(6 * x[:, 0]) + noise * rng.normal(size=rows), "regression")


def clouds(sizes, gap=5.0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    x = np.random.default_rng(0).normal(size=(len(labels), 2)) + gap * labels[:, None]
    return dataset_from_memory(x, labels, "classification")


def test_the_papers_experiment():
    results = [run_config("hermite_paper.yaml", {"seed": seed}) for seed in range(3)]
    for result in results:
        assert len(result.tuning.position) == 33
        assert (result.scan, result.tuning.evaluations) == (None, 12_000)
        assert result.tuning.score == pytest.approx(result.metrics["train"]["mse"])
    normalised = [r.metrics["train"]["mse"] / np.ptp(r.train.y) ** 2 for r in results]
    assert np.median(normalised) < 3e-4


def test_our_best_on_the_papers_problem():
    result = run_config("hermite.yaml")
    assert result.metrics["test"]["mse"] < 1e-8
    assert result.model.network.neurons <= 6
    assert result.tuning.evaluations <= 12_000
    assert np.abs(result.model.predict(np.linspace(-50, 50, 2001))).max() < 3


@pytest.mark.parametrize("weights", ["solve", "search"])
@pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])
def test_every_optimiser_learns_classes(optimizer, weights):
    result = run(clouds([40] * 3), QUICK | {"optimizer": optimizer, "evolved.weights": weights})
    assert result.metrics["test"]["accuracy"] > 0.9
    assert result.metrics["cv"] is None


@pytest.mark.parametrize("weights", ["solve", "search"])
def test_the_polish_gains(weights):
    overrides = QUICK | {"evolved.weights": weights, "max_evaluations": 800}
    rough, polished = (run(wave(), overrides | {"evolved.polish": on}) for on in (False, True))
    assert polished.metrics["test"]["mse"] < rough.metrics["test"]["mse"] / 3


@pytest.mark.parametrize("limit", [1, 20, 45, 300])
def test_every_evaluation_is_counted_within_the_limit(limit, monkeypatch):
    counts = []
    evaluate, loss = trainer.EvolvedTrainer.evaluate, Ridge.loss
    monkeypatch.setattr(
        trainer.EvolvedTrainer, "evaluate", lambda s, p: counts.append(len(p)) or evaluate(s, p)
    )
    monkeypatch.setattr(Ridge, "loss", lambda s, r: counts.append(1) or loss(s, r))
    tuning = run(wave(), QUICK | {"max_evaluations": limit}).tuning
    searched = sum(counts) - 1  # one more gives the untuned score
    assert searched == tuning.evaluations == tuning.restarts[0].history_evaluations[-1] <= limit


def test_reaching_the_tolerance_skips_the_polish():
    tuning = run(wave(), QUICK | {"tolerance": 0.1}).tuning
    assert (tuning.restarts[0].stopped, tuning.evaluations) == ("tolerance", 10)


def test_noise_is_not_fitted_and_nothing_blows_up_outside_the_data():
    result = run(wave(200, noise=0.3), test=wave(1000, seed=1))
    assert result.metrics["test"]["mse"] < 0.3**2 / 8
    assert result.model.network.neurons < 8
    assert np.abs(result.model.predict(np.linspace(-20, 20, 4001))).max() < 6


def test_pure_noise_gives_little_worse_than_the_mean():
    table = np.random.default_rng(0).normal(size=(1000, 21))
    data = dataset_from_memory(table[:, :-1], table[:, -1], "regression")
    assert run(data, {"test_size": 0.9}).metrics["test"]["r2"] > -0.25


def test_the_best_restart_is_kept_and_bounds_hold_every_width():
    result = run(wave(), QUICK | {"restarts": 3, "bounds": (0.3, 0.6)})
    assert result.tuning.score == pytest.approx(min(r.score for r in result.tuning.restarts))
    spreads = result.model.network.groups[0].spreads
    assert 0.3 - 1e-12 < spreads.min() <= spreads.max() < 0.6 + 1e-12


def test_a_fixed_spread_gives_the_plain_network():
    result = run(wave(), {"spread": 1.0})
    assert result.model.network.groups[0].spreads == pytest.approx(np.ones(8))
    assert result.metrics["test"]["r2"] > 0.99


def test_class_weights_help_the_rare_class():
    data = clouds([570, 30], gap=1.0)
    plain, balanced = (run(data, QUICK | {"class_weight": w}) for w in (None, "balanced"))
    assert plain.metrics["test"]["balanced_accuracy"] < 0.6
    assert balanced.metrics["test"]["balanced_accuracy"] > 0.7


@pytest.mark.parametrize("extra", [{"folds": "loo"}, {"repeats": 2, "finalists": 2}])
def test_sampled_rows_give_one_result_for_any_jobs(extra, monkeypatch):
    monkeypatch.setattr(trainer, "SEARCH_ROWS", 100)
    monkeypatch.setattr(trainer, "POLISH_ROWS", 200)
    monkeypatch.setattr(trainer, "BLOCK_CELLS", 2**12)
    one, three = (run(wave(400, 0.05), QUICK | extra | {"jobs": jobs}) for jobs in (1, 3))
    assert np.array_equal(one.test_outputs, three.test_outputs)
    assert one.metrics["test"]["r2"] > 0.98


@pytest.mark.parametrize("targets", [[1.0, 3.0], [2.0] * 6, [1.0, 2.0, 4.0, 3.0, 0.0]])
def test_tiny_data_stay_near_their_targets(targets):
    data = dataset_from_memory(np.arange(len(targets))[:, None], targets, "regression")
    predicted = run(data, QUICK | {"test_size": 0}).model.predict(np.linspace(-9, 9, 99))
    assert np.abs(predicted - 2).max() <= 5 * np.ptp(targets) + 1e-9


def test_too_few_units_for_the_classes_are_noted():
    result = run(clouds([10] * 5), QUICK | {"evolved.max_neurons": 2})
    assert any("2 units are few for 5 classes" in note for note in result.notes)


def test_too_many_units_are_refused():
    with pytest.raises(UserError, match="at most 200"):
        run(wave(), {"evolved.max_neurons": 201})


def by_hand(network, row):
    def value(entry):
        cell = row[entry["feature"]]
        if pd.isna(cell):
            return entry["if_missing"]
        return cell if entry["category"] is None else float(cell == entry["category"])

    x = np.array([value(entry) for entry in network["inputs"]])
    scale = np.array([entry["scale"] for entry in network["inputs"]])
    output = np.array(network["bias"])
    for unit in network["units"]:
        squared = (((x - unit["center"]) / scale) ** 2).sum()
        output += np.array(unit["weights"]) * np.exp(-squared / (2 * unit["width"] ** 2))
    return output


@pytest.mark.parametrize("kind", ["two targets", "two classes", "three classes"])
def test_the_reports_units_give_the_predictions_from_raw_features(kind):
    rng = np.random.default_rng(0)
    a, b, color = rng.normal(500, 40, 90), rng.random(90), rng.choice(["red", "blue"], 90)
    table = pd.DataFrame({"a": a, "same": 1.0, "b": b, "color": color})
    table.loc[3, "a"] = table.loc[5, "color"] = None
    y, outputs = {
        "two targets": (pd.DataFrame({"p": a * b, "q": b - (color == "red")}), ["p", "q"]),
        "two classes": (np.where(b > 0.5, "yes", "no"), ["yes"]),
        "three classes": ((3 * b).astype(int), [0, 1, 2]),
    }[kind]
    task = "regression" if kind == "two targets" else "classification"
    result = run(dataset_from_memory(table, y, task), QUICK | {"test_size": 0})
    network = build_report(result, Path("run"), {})["network"]
    assert (network["outputs"], len(network["units"])) == (outputs, network["neurons"])
    worked = np.array([by_hand(network, row) for _, row in table.iterrows()])
    assert worked == pytest.approx(result.train_outputs, rel=1e-8, abs=1e-8)
