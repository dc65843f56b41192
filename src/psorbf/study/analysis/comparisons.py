"""Which test suits which comparison, and what may be concluded from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from psorbf.arrays import Floats
from psorbf.output.scores import SCORES
from psorbf.study.analysis import statistics
from psorbf.study.analysis.grouping import Group, Study

ALPHA = 0.05
RESAMPLED = "corrected resampled t"
SAME_ROWS = "Wilcoxon over seeds"
ACROSS = "Wilcoxon over datasets"


@dataclass(frozen=True)
class Comparison:
    data: str | None  # None for one across datasets
    metric: str
    a: str
    b: str
    test: str
    pairs: int
    difference: float  # the mean of a - b; relative for an error across datasets
    wins: int  # of a
    ties: int
    losses: int
    statistic: float | None
    p: float | None
    p_holm: float | None = None
    significant: bool = False
    verdict: str = "too little to test"


@dataclass(frozen=True)
class Ranking:
    datasets: list[str]
    mean_ranks: dict[str, float]
    statistic: float | None
    p: float | None
    significant: bool


def compare_variants(study: Study) -> list[Comparison]:
    """Holm's families are the pairs on one dataset, and all the pairs across datasets."""
    families = [*map(_within, study.groups), _across(study)]
    return [comparison for family in families for comparison in _judged(family)]


def rank_variants(study: Study) -> Ranking | None:
    """Over the datasets that have every variant. Ranks have no unit, so tasks may be mixed."""
    means = _means(study.groups, study.variants)
    if len(means) < 2 or len(study.variants) < 2:
        return None
    ranked = statistics.ranks(np.array([group.sign * scores for group, scores in means]))
    statistic, p = statistics.friedman(ranked)
    mean_ranks = dict(zip(study.variants, ranked.mean(axis=0).tolist(), strict=True))
    names = [group.name for group, _ in means]
    return Ranking(names, mean_ranks, statistic, p, p is not None and p < ALPHA)


def _paired(group: Group, variants: Sequence[str]) -> Floats:
    """(variants, seeds), for the seeds on which each of them has a score."""
    scores = [group.scores(name) if name in group.variants else {} for name in variants]
    seeds = [seed for seed in scores[0] if all(seed in each for each in scores)]
    return np.array([[each[seed] for seed in seeds] for each in scores])


def _means(groups: Iterable[Group], variants: Sequence[str]) -> list[tuple[Group, Floats]]:
    paired = [(group, _paired(group, variants)) for group in groups]
    return [(group, scores.mean(axis=1)) for group, scores in paired if scores.size]


def _within(group: Group) -> list[Comparison]:
    family, ratio = [], group.test_ratio
    for pair in combinations(group.variants, 2):
        d = statistics.differences(*_paired(group, pair))
        if len(d) and ratio is None:
            family.append(_comparison(group, pair, d, SAME_ROWS, statistics.wilcoxon(d)))
        elif len(d) and ratio:
            family.append(_comparison(group, pair, d, RESAMPLED, statistics.corrected_t(d, ratio)))
    return family


def _across(study: Study) -> list[Comparison]:
    family = []
    for metric in dict.fromkeys(group.metric for group in study.groups):
        groups = [group for group in study.groups if group.metric == metric]
        for pair in combinations(study.variants, 2):
            means = _means(groups, pair)
            if len(means) < 2:
                continue
            a, b = np.array([scores for _, scores in means]).T
            d = statistics.differences(a, b)
            if groups[0].sign < 0:  # an error, which each dataset has in its own unit
                d = np.divide(d, (a + b) / 2, out=d, where=d != 0)
            comparison = _comparison(groups[0], pair, d, ACROSS, statistics.wilcoxon(d))
            family.append(replace(comparison, data=None))
    return family


def _comparison(
    group: Group, pair: tuple[str, str], d: Floats, name: str, test: statistics.Test
) -> Comparison:
    wins, ties, losses = (int((np.sign(group.sign * d) == side).sum()) for side in (1, 0, -1))
    return Comparison(
        group.name, group.metric, *pair, name, len(d), float(d.mean()), wins, ties, losses, *test
    )


def _judged(family: list[Comparison]) -> Iterable[Comparison]:
    for each, p_holm in zip(family, statistics.holm([each.p for each in family]), strict=True):
        if p_holm is None:
            yield each
        elif p_holm >= ALPHA:
            yield replace(each, p_holm=p_holm, verdict="not significant")
        elif each.test == SAME_ROWS:
            # More seeds would shrink p without end, yet add nothing about other rows.
            yield replace(each, p_holm=p_holm, verdict=f"{_leader(each)} leads on these rows only")
        else:
            verdict = f"{_leader(each)} is better"
            yield replace(each, p_holm=p_holm, significant=True, verdict=verdict)


def _leader(comparison: Comparison) -> str:
    a_is_higher = (comparison.statistic or 0) > 0
    return "A" if a_is_higher == (SCORES[comparison.metric].better == "higher") else "B"
