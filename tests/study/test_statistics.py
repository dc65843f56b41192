import numpy as np
import pytest
from scipy import stats

from psorbf.study.analysis import statistics as s
from psorbf.study.analysis.statistics import quartile_curves
from psorbf.study.records import Search

D = np.random.default_rng(0).normal(0.4, 1, 15)


def test_corrected_t_by_hand():
    # Mean 2 and variance 1, so t = 2 / sqrt(1/3 + 2/3), and p = 1 - t / sqrt(2 + t²).
    assert s.corrected_t(np.array([1.0, 2, 3]), 2 / 3) == pytest.approx((2, 1 - 2 / 6**0.5))


def test_without_overlap_the_corrected_t_is_students():
    assert s.corrected_t(D, 0) == pytest.approx(tuple(stats.ttest_1samp(D, 0)))


def test_wilcoxon_matches_scipy_and_drops_ties():
    above = stats.wilcoxon(D, alternative="greater").statistic
    expected = (above - (120 - above), stats.wilcoxon(D).pvalue)
    assert s.wilcoxon(np.r_[D, 0, 0]) == pytest.approx(expected)


def test_degenerate_samples_are_never_significant():
    one_row_more = s.differences(np.array([51, 52, 47]) / 53, np.array([50, 51, 46]) / 53)
    assert s.corrected_t(one_row_more, 0.4).p is None
    rounding = s.differences(np.full(30, 0.1 + 0.2), np.full(30, 0.3))
    assert s.corrected_t(rounding, 0.4).p == s.wilcoxon(rounding).p == 1
    assert s.corrected_t(D[:1], 0.4).p is s.wilcoxon(D[:1]).p is None
    assert s.friedman(s.ranks(np.ones((5, 3)))).p == 1


def test_holm_by_hand():
    adjusted = s.holm([0.04, None, 0.01, 0.03, 0.6, 0.7])
    assert adjusted == pytest.approx([0.12, None, 0.05, 0.12, 1, 1])


def test_ranks_and_friedman_match_scipy():
    merits = np.random.default_rng(1).integers(0, 4, (8, 4)).astype(float)
    assert s.ranks(merits).tolist() == stats.rankdata(-merits, axis=1).tolist()
    assert s.friedman(s.ranks(merits)) == pytest.approx(tuple(stats.friedmanchisquare(*merits.T)))


def test_best_and_worst_follow_the_direction():
    assert s.describe([1, 2, 6], -1) == pytest.approx(
        {"mean": 3, "std": 7**0.5, "median": 2, "best": 1, "worst": 6}
    )
    assert s.describe([1, 2, 6], 1)["best"] == 6
    assert s.describe([4], 1)["std"] is None


def test_a_search_that_stopped_early_keeps_its_last_score():
    histories = [([9, 5], [10, 20]), ([7, 3, 1], [10, 30, 50]), ([None, 8, 2], [10, 20, 50])]
    spent, (low, median, high) = quartile_curves(
        [
            Search(objective="", score=0, evaluations=0, history=best, history_evaluations=at)
            for best, at in histories
        ]
    )
    assert spent.tolist() == [20, 30, 50]
    assert (low.tolist(), median.tolist(), high.tolist()) == (
        [6, 4, 1.5],
        [7, 5, 2],
        [7.5, 6.5, 3.5],
    )
