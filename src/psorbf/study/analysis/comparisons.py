"""Which test suits which comparison, and what may be concluded from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from psorbf.arrays import Floats
from psorbf.output.scores import SCORES
from psorbf.phrases import phrase
from psorbf.study.analysis import statistics
from psorbf.study.analysis.grouping import Group, Study

ALPHA = 0.05


class Test(StrEnum):
    RESAMPLED = "corrected resampled t"
    SAME_ROWS = "Wilcoxon over seeds"
    OVER_DATASETS = "Wilcoxon over datasets"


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
    verdict: str = ""
    leader: str | None = None  # the variant that is ahead beyond chance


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


def suitable_test(group: Group) -> Test:
    return Test.SAME_ROWS if group.test_ratio is None else Test.RESAMPLED


def _pairs(groups: Sequence[Group], variants: Sequence[str]) -> list[tuple[str, str]]:
    """Two rivals are not tested against each other, which would only blunt the other tests."""
    ours = {name for group in groups for name, runs in group.variants.items() if not runs[0].rival}
    return [pair for pair in combinations(variants, 2) if not ours or ours & set(pair)]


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
    for pair in _pairs([group], list(group.variants)):
        if len(d := statistics.differences(*_paired(group, pair))):
            test = (
                statistics.wilcoxon_over_seeds(d)
                if ratio is None
                else statistics.corrected_t(d, ratio)
            )
            family.append(_comparison(group, pair, d, suitable_test(group), test))
    return family


def _across(study: Study) -> list[Comparison]:
    family = []
    for metric in dict.fromkeys(group.metric for group in study.groups):
        groups = [group for group in study.groups if group.metric == metric]
        for pair in _pairs(groups, study.variants):
            means = _means(groups, pair)
            if len(means) < 2:
                continue
            a, b = np.array([scores for _, scores in means]).T
            d = statistics.differences(a, b)
            if groups[0].sign < 0:  # an error, which each dataset has in its own unit
                d = np.divide(d, (a + b) / 2, out=d, where=d != 0)
            comparison = _comparison(groups[0], pair, d, Test.OVER_DATASETS, statistics.wilcoxon(d))
            family.append(replace(comparison, data=None))
    return family


def _comparison(
    group: Group, pair: tuple[str, str], d: Floats, name: Test, test: statistics.Test
) -> Comparison:
    wins, ties, losses = (int((np.sign(group.sign * d) == side).sum()) for side in (1, 0, -1))
    return Comparison(
        group.name,
        group.metric,
        *pair,
        name.value,
        len(d),
        float(d.mean()),
        wins,
        ties,
        losses,
        *test,
    )


def _judged(family: list[Comparison]) -> Iterable[Comparison]:
    for each, p_holm in zip(family, statistics.holm([each.p for each in family]), strict=True):
        if each.statistic is None:
            yield replace(each, verdict=phrase("verdict.untestable"))
        elif p_holm is not None and p_holm >= ALPHA:
            yield replace(each, p_holm=p_holm, verdict=phrase("verdict.not_significant"))
        else:
            a_leads = ((each.statistic or 0) > 0) == (SCORES[each.metric].better == "higher")
            # On the same rows, more seeds would shrink p without end, yet say nothing of others.
            holds = each.test != Test.SAME_ROWS
            key = "verdict.is_better" if holds else "verdict.leads"
            verdict, leader = phrase(key, leader="BA"[a_leads]), each.a if a_leads else each.b
            yield replace(each, p_holm=p_holm, significant=holds, verdict=verdict, leader=leader)
