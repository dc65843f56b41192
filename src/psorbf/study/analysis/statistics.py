"""Statistics on plain arrays. `docs/studies.md` gives the formulas. No test gives NaN.

scipy.stats is slow to import, and a study of resampled splits of one dataset does without it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from psorbf.arrays import Floats, Ints
from psorbf.study.records import Search

# Differences below this share of the scores are rounding, and must not break a tie.
ROUNDING = 1e-10
STATISTICS = ("mean", "std", "median", "best", "worst")


class Test(NamedTuple):
    statistic: float | None  # for a paired test, positive if the differences lean that way
    p: float | None


UNTESTABLE, NO_DIFFERENCE = Test(None, None), Test(0.0, 1.0)


def describe(values: Sequence[float], sign: int) -> dict[str, float | None]:
    """`sign` is 1 if higher is better, and -1 if lower is."""
    if not values:
        return dict.fromkeys(STATISTICS)
    worst, best = (min(values), max(values))[::sign]
    std = 0.0 if best == worst else float(np.std(values, ddof=1))
    return {
        "mean": float(np.mean(values)),
        "std": std if len(values) > 1 else None,
        "median": float(np.median(values)),
        "best": best,
        "worst": worst,
    }


def quartile_curves(searches: Sequence[Search]) -> tuple[Ints, Floats]:
    """Evaluations, and the lower quartile, median and upper quartile of the best score by then.

    A search that stopped early keeps its last score. The curves begin once every search has one.
    """
    spent = np.unique(np.concatenate([search.history_evaluations for search in searches]))
    best = np.empty((len(searches), len(spent)))
    for row, search in zip(best, searches, strict=True):
        history = np.array([None, *search.history], dtype=float)
        row[:] = history[np.searchsorted(search.history_evaluations, spent, side="right")]
    known = np.isfinite(best).all(axis=0)
    return spent[known], np.percentile(best[:, known], [25, 50, 75], axis=0).reshape(3, -1)


def differences(a: Floats, b: Floats) -> Floats:
    return np.where(np.isclose(a, b, rtol=ROUNDING, atol=0), 0.0, a - b)


def is_constant(d: Floats) -> bool:
    return bool(np.ptp(d) <= ROUNDING * np.abs(d).max())


def wilcoxon_over_seeds(d: Floats) -> Test:
    """Seeds that all give one difference are one observation: it has a side, but no p."""
    if len(d) > 1 and d.any() and is_constant(d):
        return Test(float(np.sign(d[0])), None)
    return wilcoxon(d)


def corrected_t(d: Floats, test_ratio: float) -> Test:
    """Nadeau and Bengio's test, whose `test_ratio` allows for the overlap of the splits."""
    if len(d) < 2:
        return UNTESTABLE
    if not d.any():
        return NO_DIFFERENCE
    if is_constant(d):
        return UNTESTABLE  # with no variance to go by, any difference would be "certain"
    t = d.mean() / np.sqrt((1 / len(d) + test_ratio) * d.var(ddof=1))
    return Test(float(t), float(2 * stdtr(len(d) - 1, -abs(t))))


def wilcoxon(d: Floats) -> Test:
    if len(d) < 2:
        return UNTESTABLE
    if not d.any():
        return NO_DIFFERENCE
    from scipy import stats

    # Rounded, so that equal differences share a rank.
    d = np.round(d[d != 0] / np.abs(d).max() / ROUNDING)
    signed_rank_sum = np.sign(d) @ stats.rankdata(np.abs(d))
    return Test(float(signed_rank_sum), float(stats.wilcoxon(d).pvalue))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted for the number of tests. One that could not be made stays None."""
    adjusted: list[float | None] = [None] * len(p_values)
    rising = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    floor = 0.0
    for place, (p, index) in enumerate(rising):
        adjusted[index] = floor = max(floor, min((len(rising) - place) * p, 1.0))
    return adjusted


def ranks(merits: Floats) -> Floats:
    """(datasets, variants), from 1 for the highest merit in each row. Ties share their ranks."""
    lead = differences(merits[:, None, :], merits[:, :, None])
    return (lead > 0).sum(axis=2) + ((lead == 0).sum(axis=2) + 1) / 2


def friedman(ranked: Floats) -> Test:
    if ranked.shape[1] < 3:
        return UNTESTABLE
    if not np.ptp(ranked):
        return NO_DIFFERENCE
    from scipy import stats

    return Test(*map(float, stats.friedmanchisquare(*ranked.T)))
