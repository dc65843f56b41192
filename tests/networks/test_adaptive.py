import numpy as np
import pandas as pd
import pytest
from helpers import blobs, make_trainer, quick_run, run, settings_with, wave

from psorbf.errors import UserError
from psorbf.networks.adaptive import ensemble, final
from psorbf.networks.adaptive.trainer import AdaptiveTrainer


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
    assert max(result.fitted.details["groups"], key=lambda g: g["share"])["distance"] == "bent"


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


def test_a_learned_distance_never_sees_the_rows_that_it_scores(monkeypatch):
    seen = []
    trainer = make_trainer(*blobs(), folds=3)

    def spy(ruler, sample, rows, basis, rng):
        seen.append(set(rows))
        return ruler.start(), basis

    for method in ("learn", "whiten"):
        monkeypatch.setattr(f"psorbf.networks.adaptive.kernels.{method}", spy)
    trainer.fit(trainer.position_at(2))
    folds = trainer.problem.folds.of_row[0]
    assert seen == 3 * [set(np.flatnonzero(folds != fold)) for fold in range(3)]


@pytest.mark.parametrize("exact_rows", [100, 1000], ids=["capped", "exact"])
def test_large_data_is_scored_on_one_part_with_bounded_centres(monkeypatch, exact_rows):
    monkeypatch.setattr(ensemble, "ALL_SCORED_ROWS", 100)
    monkeypatch.setattr(ensemble, "ONE_FOLD_ROWS", 100)
    monkeypatch.setattr(final, "EXACT_ROWS", exact_rows)
    monkeypatch.setattr(final, "MOST_CENTERS", 80)
    result = quick_run(*wave(500), wave(200, seed=1))
    sizes = {group["neurons"] for group in result.fitted.details["groups"]}
    assert sizes == {80 if exact_rows < 500 else 500}
    assert result.metrics["cv"]["rows"] == 100
    assert 0.035 < result.metrics["cv"]["rmse"] < 0.075  # the noise is 0.05
    assert result.metrics["test"]["rmse"] < 0.075


def test_a_low_cap_on_centres_shows_in_the_cross_validation():
    result = quick_run(*wave(200, 4), adaptive__max_centers=3)
    assert {group["neurons"] for group in result.fitted.details["groups"]} == {3}
    assert result.metrics["cv"]["r2"] < 0.9


def test_a_fixed_spread_gives_the_plain_network():
    (group,) = quick_run(*blobs(), spread=1.5).fitted.details["groups"]
    assert (group["distance"], group["spread"]) == ("plain", pytest.approx(1.5))


def test_the_limits_are_stated():
    AdaptiveTrainer.check(1_000_000, 1000, settings_with())
    with pytest.raises(UserError, match="at most 5,000,000 training rows"):
        AdaptiveTrainer.check(5_000_001, 2, settings_with())


def test_given_bounds_hold_for_every_group():
    groups = quick_run(*wave(noise=0), bounds=[0.1, 0.2]).fitted.details["groups"]
    assert len(groups) > 1 or groups[0]["distance"] != "plain"
    assert all(0.0999 < group["spread"] < 0.2001 for group in groups)


def test_a_handful_of_rows_gives_no_estimate_to_publish():
    assert quick_run(*wave(16), test_size=0).metrics["cv"] is None
