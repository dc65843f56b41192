import numpy as np
import pytest
from scipy import stats

from psorbf.study.analysis.comparisons import compare_variants, rank_variants
from psorbf.study.analysis.grouping import group_runs

BASE = np.linspace(0.7, 0.8, 20)
NOISE = stats.zscore(np.random.default_rng(0).normal(size=20), ddof=1) / 100


def pair(invented, a, b, **both):
    return invented(a, optimizer="pso", **both) + invented(b, optimizer="qpso", **both)


def test_resplitting_one_dataset_gets_the_corrected_test(invented):
    ahead = BASE + NOISE + 0.01
    assert stats.wilcoxon(ahead, BASE).pvalue < 0.001  # the naive verdict
    (test,) = compare_variants(group_runs(pair(invented, ahead, BASE)))
    t = 1 / np.sqrt(1 / 20 + 30 / 70)
    assert (test.statistic, test.p) == pytest.approx((t, 2 * stats.t.sf(t, 19)))
    assert (test.significant, test.verdict) == (False, "not significant")


@pytest.mark.parametrize(("metric", "winner", "wins"), [("accuracy", "A", 20), ("rmse", "B", 0)])
def test_a_clear_lead_is_significant_in_the_metrics_direction(invented, metric, winner, wins):
    (test,) = compare_variants(group_runs(pair(invented, BASE + NOISE + 0.1, BASE, metric=metric)))
    assert (test.significant, test.verdict, test.wins) == (True, f"{winner} is better", wins)


@pytest.mark.parametrize("rows", [{"fixed_test": True}, {"came_to": "time"}])
def test_the_same_test_rows_never_give_significance(invented, rows):
    runs = pair(invented, BASE + NOISE + 0.1, BASE, **rows)
    (test,) = compare_variants(group_runs(runs))
    assert test.p == pytest.approx(2 / 2**20)
    assert (test.significant, test.verdict) == (False, "A leads on these rows only")


@pytest.mark.parametrize("seeds", [2, 20])
def test_seeds_that_repeat_one_result_have_a_leader_but_no_p(invented, seeds):
    runs = pair(invented, [0.7] * seeds, [0.9] * seeds, came_to="time")
    (test,) = compare_variants(group_runs(runs))
    assert (test.p, test.significant, test.verdict) == (None, False, "B leads on these rows only")


def test_pairs_use_shared_seeds_and_holm_counts_all_pairs(invented):
    runs = pair(invented, BASE + NOISE + 0.1, BASE)[3:] + invented(BASE[:2], optimizer="other")
    runs += invented(BASE + NOISE + 0.1, optimizer="copy")
    tests = {(test.a, test.b): test for test in compare_variants(group_runs(runs))}
    assert ("pso", "other") not in tests
    assert tests["pso", "qpso"].pairs == 17
    assert tests["pso", "qpso"].difference == pytest.approx(0.1 + NOISE[3:].mean())
    assert min(t.p_holm for t in tests.values()) == pytest.approx(5 * tests["qpso", "copy"].p)


def test_across_datasets_errors_are_relative_and_tasks_stay_apart(invented):
    runs = pair(invented, [0.9], [0.8], data="classes")
    for number in range(1, 7):
        unit = 100.0**number
        runs += pair(invented, [unit], [unit * (1 + number)], data=f"v{number}", metric="rmse")
    study = group_runs(runs)
    (test,) = [test for test in compare_variants(study) if test.data is None]
    assert (test.metric, test.pairs, test.verdict) == ("rmse", 6, "A is better")
    assert test.p == pytest.approx(2 / 2**6)
    assert test.difference == pytest.approx(np.mean([-n / (1 + n / 2) for n in range(1, 7)]))
    ranking = rank_variants(study)
    assert (ranking.mean_ranks, ranking.p) == ({"pso": 1, "qpso": 2}, None)


def test_friedman_leaves_out_a_dataset_that_lacks_a_variant(invented):
    means = np.random.default_rng(2).random((5, 3))
    runs = invented([0.5], data="partial", folds=0)
    for (data, variant), mean in np.ndenumerate(means):
        runs += invented([mean], data=f"d{data}", folds=variant)
    ranking = rank_variants(group_runs(runs))
    assert ranking.datasets == ["d0", "d1", "d2", "d3", "d4"]
    assert (ranking.statistic, ranking.p) == pytest.approx(tuple(stats.friedmanchisquare(*means.T)))
