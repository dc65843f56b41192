import numpy as np
import pytest

from psorbf.intervals.conformal import conformal_quantile, fewest_rows, interval_metrics


@pytest.mark.parametrize(("level", "rows"), [(0.5, 1), (0.8, 4), (0.9, 9), (0.95, 19), (0.99, 99)])
def test_the_quantile_is_finite_from_the_fewest_rows_on(level, rows):
    assert fewest_rows(level) == rows
    assert conformal_quantile(np.arange(rows) + 1.0, level) == rows
    assert conformal_quantile(np.arange(rows - 1.0), level) == np.inf


def test_a_new_score_stays_under_the_quantile_as_often_as_the_level_says():
    scores = np.random.default_rng(0).exponential(size=(20, 20_000))
    kept = scores[-1] <= conformal_quantile(scores[:-1], 0.9)
    assert kept.mean() == pytest.approx(0.9, abs=0.006)


def test_winklers_score_charges_for_each_miss():
    scores = interval_metrics(np.array([0.5, 1, 3, -1]), np.zeros(4), np.ones(4), 0.9)
    expected = {"coverage": 0.5, "interval_width": 1, "interval_score": 1 + 20 * 3 / 4}
    assert scores == pytest.approx(expected)
