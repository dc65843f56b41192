"""What a forecast learns, and what it must not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import psorbf
from psorbf import UserError
from psorbf.forecasting.outliers import find_jump, running_median


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def sales(rows=144):
    month = np.arange(rows)
    return np.exp(3 + 0.02 * month + 0.2 * noise(12)[month % 12] + 0.02 * noise(rows, 1))


def against_persistence(result):
    steps = (result.metrics[name]["per_step"] for name in ("test", "persistence"))
    return [ours["rmse"] / theirs["rmse"] for ours, theirs in zip(*steps, strict=True)]


def test_season_trend_and_logarithm_are_found(forecast):
    result = forecast(sales()[:-3])
    assert result.choices["seasons"] == [12]
    assert (result.choices["trend"], result.choices["power"] < 0.2) == ("linear", True)
    assert result.table["predicted"].to_numpy() == pytest.approx(sales()[-3:], rel=0.07)
    assert result.metrics["test"]["mape"] < 0.03


def test_two_seasons_are_found(forecast):
    row = np.arange(700)
    values = 5 * np.sin(2 * np.pi * row / 7) + 4 * (row % 30 >= 20) + 0.3 * noise(700)
    assert forecast(values, 1).choices["seasons"] == [7, 30]


def test_the_network_learns_what_no_linear_model_can(forecast):
    values = [0.3]
    for _ in range(250):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    result = forecast(values, 1)
    assert result.choices["network_gain"] > 0.8


def test_the_swings_of_chaos_give_no_seasonal_lags(forecast):
    values = [1.1] * 18
    for _ in range(900):
        values.append(0.9 * values[-1] + 0.2 * values[-18] / (1 + values[-18] ** 10))
    choices = forecast(values[100:], 1).choices
    assert choices["seasons"] and max(choices["lags"]["value"]) <= 16


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_tracks_a_walk_gives_no_gain(forecast, seed):
    walk = noise(300, seed).cumsum()
    result = forecast(pd.DataFrame({"twin": walk + 0.01 * noise(300, 9), "walk": walk}))
    assert min(against_persistence(result)) > 0.97
    assert list(result.choices["lags"]) == ["walk"]


def test_a_leading_column_helps_as_far_ahead_as_it_leads(forecast):
    rain = noise(302)
    table = pd.DataFrame({"rain": rain[2:], "other": noise(300, 1), "river": rain[:-2].cumsum()})
    result = forecast(table)
    assert list(result.choices["lags"]) == ["river", "rain"]
    first, second, third = against_persistence(result)
    assert max(first, second) < 0.1 and third > 0.4


def test_a_known_column_enters_at_its_own_time(forecast, load):
    with_heat, without = forecast(load, known="heat"), forecast(load)
    assert with_heat.metrics["test"]["rmse"] < 1.6 < 5 < without.metrics["test"]["rmse"]
    future = load.tail(3)
    expected = 100 - 15 * (future["date"].dt.day_of_week > 4) + 2 * (future["heat"] - 20).abs()
    assert with_heat.table["predicted"].to_numpy() == pytest.approx(expected.to_numpy(), abs=3)
    with pytest.raises(UserError, match=r"'heat' is `known`.* 4 rows.* there are 3"):
        forecast(load, 4, known="heat")


@settings(max_examples=6)
@given(st.integers(86, 118), st.integers(0, 99), st.sampled_from(["auto", 4]))
def test_later_values_change_no_earlier_forecast(forecast, first_changed, seed, lags):
    table = pd.DataFrame({"lead": np.append(np.diff(sales(120)), 0), "sales": sales(120)})
    table.loc[np.append(np.random.default_rng(seed).integers(1, 119, 3), first_changed - 1)] = (
        np.nan
    )
    changed = table.copy()
    changed.loc[first_changed:] *= -50
    before, after = (forecast(each, lags=lags).predictions for each in (table, changed))
    for step, suffix in enumerate(["", "_step2", "_step3"], 1):
        columns = [name + suffix for name in ("predicted", "lower", "upper")]
        is_earlier = before["row"] - step <= first_changed
        pd.testing.assert_frame_equal(
            before.loc[is_earlier, columns], after.loc[is_earlier, columns], check_exact=True
        )


def test_scores_are_those_of_the_last_rows_from_k_rows_before(forecast):
    values = sales(100)
    values[80] = np.nan
    result = forecast(values)
    rows = np.flatnonzero(~np.isnan(values))[-30:]
    test = result.predictions.query("split == 'test'")
    assert test["row"].tolist() == (rows + 1).tolist()
    repeated = pd.Series(values).ffill().to_numpy()[rows - 2]
    for name, predicted in (("persistence", repeated), ("test", test["predicted_step2"])):
        errors, scores = np.abs(predicted - values[rows]), result.metrics[name]["per_step"][1]
        assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert scores["mase"] == pytest.approx(errors.mean() / np.abs(np.diff(values[:69])).mean())


def test_the_forecast_catches_up_after_a_break(forecast):
    values = 50 + noise(200) + 20 * (np.arange(200) >= 160)
    errors = forecast(values, 1).predictions.set_index("row")["error"]
    assert errors.loc[164:180].abs().max() < 5


def test_a_trend_that_has_ended_gives_way_to_persistence(forecast):
    values = np.minimum(np.arange(100), 80) + 0.3 * noise(100).cumsum()
    rises = forecast(values, 1).predictions["predicted"].to_numpy()[-30:] - values[-31:-1]
    assert rises[:10].mean() > 0.8 and rises[14:].mean() < 0.25


@pytest.mark.parametrize("jump", [-30, 8])
@pytest.mark.parametrize("seed", range(2))
def test_a_jump_in_level_costs_no_more_than_persistence(forecast, seed, jump):
    values = lfilter([1], [1, -0.5], noise(800, seed)) + jump * (np.arange(800) >= 650)
    assert max(against_persistence(forecast(values, 6))) < 1.05


@pytest.mark.parametrize("seed", range(3))
def test_the_network_earns_no_share_for_restoring_a_drift(forecast, seed):
    values = (0.6 + noise(800, seed)).cumsum() - 100
    assert max(forecast(values, 6).choices["network_share"]) < 0.3


def test_a_season_whose_trend_has_ended_gives_way_too(forecast):
    row = np.arange(400)
    values = 3 * np.minimum(row, 300) + 2 * noise(12)[row % 12] + noise(400, 1).cumsum()
    result = forecast(values, 6)
    assert result.choices["seasons"] == [12]
    assert max(against_persistence(result)) < 1.05


@pytest.mark.parametrize(
    ("rows", "factor"), [([40], 1000), ([0], 50), ([30, 31], -20), ([9, 44, 93], 100), ([60], 0)]
)
def test_outliers_neither_hide_the_season_nor_echo(forecast, rows, factor):
    spoilt = sales()
    spoilt[rows] *= factor
    result, clean = forecast(spoilt), forecast(sales())
    assert result.choices["seasons"] == [12]
    assert result.metrics["test"]["rmse"] < 2 * clean.metrics["test"]["rmse"]
    assert clean.model.predict(spoilt) == pytest.approx(clean.model.predict(sales()), rel=0.05)


@pytest.mark.parametrize("jump", [-60, 150, 1000])
def test_a_jump_in_the_training_rows_does_not_hide_the_season(forecast, jump):
    values = 100 + 3 * np.sin(np.arange(200) * np.pi / 6) + noise(200)
    result = forecast(values + jump * (np.arange(200) > 50))
    assert result.choices["seasons"] == [12]
    assert result.metrics["test"]["rmse"] < 1.6 * forecast(values).metrics["test"]["rmse"]


@pytest.mark.parametrize("lags", ["auto", 12])
def test_a_note_names_the_outliers_rows(forecast, lags):
    spoilt = sales()
    spoilt[40] *= 100
    assert any("still scored: 41 (" in note for note in forecast(spoilt, lags=lags).notes)


def test_a_jump_is_no_typo_and_does_not_let_typos_echo(forecast):
    values = 100 + 8 * np.sin(np.arange(400) * np.pi / 6) + noise(400) + 80 * (np.arange(400) > 100)
    clean = forecast(values)
    assert not any("typos" in note for note in clean.notes)
    expected = clean.model.predict(values)
    values[[200, 390]] *= 10
    assert forecast(values).model.predict(values) == pytest.approx(expected, abs=3)


def test_a_flood_that_recedes_is_no_jump():
    row = np.arange(200)
    changes = np.diff(noise(200) + 80 * (row > 50) * 0.9 ** np.abs(row - 51))
    assert not len(find_jump(changes))


def test_a_season_that_outgrows_its_training_rows_has_no_outliers(forecast):
    row = np.arange(400)
    values = np.sin(2 * np.pi * row / 12) * np.interp(row, [280, 400], [30, 150]) + noise(400)
    trained = forecast(values[:280]).model.forecaster.structural
    assert trained.outlier_limit < np.abs(values - running_median(values)).max()
    assert trained.cleaned(values[:, None]).tolist() == values.tolist()


def test_an_outlier_in_the_latest_row_is_followed_within_a_wide_interval(forecast):
    values = 50 + noise(100)
    first = forecast(values).model.forecast(np.append(values, 500)).iloc[0]
    assert first["predicted"] == pytest.approx(500, rel=0.1) and first["lower"] < 50


def test_an_outlier_like_those_in_training_is_expected_to_pass(forecast):
    values = 50 + noise(100) + 400 * (np.arange(100) == 30)
    predicted = forecast(values).model.predict(np.append(values, 500))
    assert predicted == pytest.approx(50, abs=2)


def test_a_rare_peak_that_recurs_is_a_season_and_no_outlier(forecast):
    values = 10 + noise(1008) + 40 * (np.arange(1008) % 168 == 1)
    before, peak, after = forecast(values).table["predicted"]
    assert max(before, after) < 12 and peak > 30


def test_a_rare_peak_that_a_known_column_explains_is_no_outlier(forecast):
    sale = np.isin(np.arange(303), [31, 120, 177, 260, 301]).astype(float)
    table = pd.DataFrame({"sale": sale, "sold": 10 + noise(303) + 60 * sale})
    table.loc[300:, "sold"] = np.nan
    predicted = forecast(table, known="sale").table["predicted"]
    assert predicted.tolist() == pytest.approx([10, 70, 10], abs=4)


def test_a_short_history_keeps_the_trend(forecast):
    values = (1 + 0.3 * noise(100)).cumsum() - 50
    result = forecast(values, 1)
    assert result.model.predict(values[-20:]) - values[-1] == pytest.approx(1, abs=0.15)
    assert abs(result.predictions["error"][:30].mean()) < 0.15


def test_intervals_cover_and_widen(forecast):
    result = forecast(noise(1500).cumsum(), 4, interval=0.8)
    steps = result.metrics["test"]["per_step"]
    assert [each["coverage"] for each in steps] == pytest.approx([0.8] * 4, abs=0.06)
    assert steps[3]["interval_width"] / steps[0]["interval_width"] == pytest.approx(2, abs=0.3)


def test_given_lags_with_newrbe_are_the_matlab_script(forecast):
    values = np.sin(np.arange(100) / 3) + 0.1 * noise(100)
    result = forecast(values, 1, lags=5, network="newrbe", spread=0.4)
    x = np.lib.stride_tricks.sliding_window_view(values[:-1], 5)
    x = (x - x[:65].min(axis=0)) / np.ptp(x[:65], axis=0)
    hidden = 0.5 ** (cdist(x, x[:65], "sqeuclidean") / 0.4**2)
    # The weights and the bias are one more than the rows, so the solutions lie on a line.
    exact, free = (hidden @ np.linalg.solve(hidden[:65], np.c_[values[5:70], np.ones(65)])).T
    left = result.predictions["predicted"].to_numpy() - exact
    assert left == pytest.approx((1 - free) * left[-1] / (1 - free[-1]), abs=1e-6)
    assert result.choices["lags"] == {"value": [1, 2, 3, 4, 5]}


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
def test_every_network_forecasts_and_predicts_the_same_again(forecast, load, network, tmp_path):
    result = forecast(load, known="heat", network=network)
    result.save(tmp_path / "model.pkl")
    model = psorbf.load(tmp_path / "model.pkl")
    pd.testing.assert_frame_equal(model.forecast(load), result.table)
    assert model.predict(load[-60:]) == pytest.approx(result.table["predicted"], rel=0.03)
    with pytest.raises(UserError, match=f"needs at least {result.choices['rows_needed']}"):
        model.predict(load[-6:])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(40.0), [40, 41, 42]),
        (np.arange(60) % 4, [0, 1, 2]),
        (-(2.0 ** np.arange(30)), None),
    ],
)
def test_series_without_noise(forecast, values, expected):
    predicted = forecast(values).table["predicted"].to_numpy()
    assert np.isfinite(predicted).all()
    assert expected is None or predicted == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("chosen", [{}, {"lags": 15}, {"test_size": 0.5}])
def test_a_short_series_is_told_the_rows_that_are_enough(forecast, chosen):
    with pytest.raises(UserError, match="needs at least") as refusal:
        forecast(noise(9), **chosen)
    needed = int(str(refusal.value).split("at least ")[1].split(".")[0])
    assert len(forecast(noise(needed), **chosen).table) == 3
    with pytest.raises(UserError, match=f"needs at least {needed}"):
        forecast(noise(needed - 1), **chosen)


def test_a_constant_series_is_refused(forecast):
    with pytest.raises(UserError, match="constant at 5"):
        forecast(np.append(np.full(70, 5.0), noise(30)))
