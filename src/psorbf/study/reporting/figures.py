"""A study's two figures: convergence, and the distribution of the scores."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from psorbf.arrays import Floats
from psorbf.output.figures.chart import INK, Chart, color, headed, labelled, line_look, score_column
from psorbf.output.figures.writing import Charts
from psorbf.output.scores import SCORES, score_name, score_of
from psorbf.output.tables import Column
from psorbf.phrases import capitalised, phrase
from psorbf.study.analysis.grouping import Group, Study
from psorbf.study.analysis.statistics import quartile_curves
from psorbf.study.reporting.labels import labels_of
from psorbf.study.reporting.tables import score_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psorbf.output.figures.page import Page

QUARTILES = ("low", "median", "high")


def study_charts(study: Study) -> Charts:
    return {"convergence": partial(_convergence, study), "scores": partial(_scores, study)}


def _convergence(study: Study) -> Chart | None:
    """Medians in quartile bands. Each objective that a network optimises has its own panel."""
    panels = [
        (group, score_of(objective), _quartiles(group, objective))
        for group in study.groups
        for objective in dict.fromkeys(run.search.objective for run in group.runs if run.search)
    ]

    def label(score: str) -> str:
        return score_column(score, [], phrase("convergence.best", score=score_name(score)))[0]

    def draw(page: Page) -> None:
        for axes, (group, score, curves) in zip(
            page.panels(len(panels), 0.65), panels, strict=True
        ):
            for variant, (spent, (low, median, high)) in curves.items():
                look = line_look(study.variants.index(variant))
                band = {"color": look["color"], "alpha": 0.15, "linewidth": 0}
                if len(spent):
                    axes.fill_between(spent, low, high, step="post", **band)
                    axes.step(spent, median, where="post", marker="o" * (len(spent) == 1), **look)
                elif len(median):
                    axes.axhspan(low[0], high[0], **band)
                    axes.axhline(median[0], **look)
            longest = max((n for spent, _ in curves.values() for n in spent), default=0)
            axes.set(xlabel=phrase("study_figure.evaluations"), ylabel=label(score))
            axes.set_xlim(0, 1.02 * longest or 1)
            page.whole_ticks(axes.xaxis)
            if not longest:
                axes.set_xticks([0.5], [phrase("study_figure.fixed")])
            page.score_axis(axes.yaxis, SCORES[score].is_percentage)
            page.title(axes, subject=_dataset(page, study, group))
        searched = {variant for _, _, curves in panels for variant in curves}
        names = enumerate(_variants(page, study).items())
        page.legend([(line_look(n), name) for n, (variant, name) in names if variant in searched])

    sheet: list[Column] = []
    for group, score, curves in panels:
        names = [labelled(label(score), phrase(f"study_figure.{each}")) for each in QUARTILES]
        for variant, (spent, quartiles) in curves.items():
            columns = (
                (phrase("study_figure.evaluations"), spent),
                *zip(names, quartiles, strict=True),
            )
            sheet += headed(_heading(study, group, variant), *columns)
    return Chart(sheet, draw) if panels else None


def _quartiles(group: Group, objective: str) -> dict[str, tuple[Floats, Floats]]:
    """Each variant's evaluations and curves. A fixed spread has no search, so is a level."""
    curves = {}
    for variant, runs in group.variants.items():
        searches = [r.search for r in runs if r.search and r.search.objective == objective]
        if searched := [search for search in searches if search.history]:
            curves[variant] = quartile_curves(searched)
        elif scores := [search.score for search in searches if search.score is not None]:
            curves[variant] = np.empty(0, int), np.percentile(scores, [[25], [50], [75]])
    score = score_of(objective)
    return {name: (1.0 * x, score_column(score, y)[1]) for name, (x, y) in curves.items()}


def _scores(study: Study) -> Chart:
    """A box for each variant, under a dot for each seed."""

    def column(group: Group, variant: str) -> tuple[str, Floats]:
        label = capitalised(score_title(group.metric, group.split))
        return score_column(group.metric, list(group.scores(variant).values()), label)

    def draw(page: Page) -> None:
        room = min(0.4 * page.width, 16)
        names = {key: page.wrapped(name, room) for key, name in _variants(page, study).items()}
        lines = max(len(g.variants) for g in study.groups) * max(
            1.7 + name.count("\n") for name in names.values()
        )
        least = 16 + page.widest(names.values())
        all_axes = page.panels(len(study.groups), 0.2, least=least, lines=lines)
        for axes, group in zip(all_axes, study.groups, strict=True):
            for place, variant in enumerate(group.variants):
                (label, scores), ink = column(group, variant), color(study.variants.index(variant))
                if len(scores) > 1:
                    draw_box(axes, place, scores, ink)
                # Steps of the golden ratio keep equal scores from hiding each other.
                offsets = (np.arange(len(scores)) * 0.618 + 0.5) % 1 - 0.5
                axes.plot(np.sort(scores), place + 0.48 * offsets, "o", color=ink, markersize=2.5)
            axes.set_yticks(range(len(group.variants)), [names[key] for key in group.variants])
            axes.set(xlabel=label, ylim=(len(group.variants) - 0.4, -0.6))
            page.score_axis(axes.xaxis, SCORES[group.metric].is_percentage)
            page.title(axes, subject=_dataset(page, study, group))

    sheet: list[Column] = []
    for group in study.groups:
        for variant in group.variants:
            seeds = phrase("study_figure.seed"), list(group.scores(variant))
            subject = _heading(study, group, variant)
            sheet += headed(subject, seeds, column(group, variant))
    return Chart(sheet, draw)


def draw_box(axes: Axes, place: int, values: Floats, ink: str) -> None:
    """The quartiles, with whiskers to the extremes."""
    least, low, median, high, most = np.percentile(values, [0, 25, 50, 75, 100])
    axes.hlines(place, least, most, color=ink, linewidth=0.7)
    axes.barh(place, high - low, 0.64, low, color=(ink, 0.2), edgecolor=ink, lw=0.7)
    axes.vlines(median, place - 0.32, place + 0.32, color=INK, zorder=4)
    axes.use_sticky_edges = False


def _heading(study: Study, group: Group, variant: str) -> str:
    return labelled(group.name * (len(study.groups) > 1), labels_of(study)[variant])


def _dataset(page: Page, study: Study, group: Group) -> str:
    return page.name(group.name, phrase("numbered.dataset", name=study.groups.index(group) + 1))


def _variants(page: Page, study: Study) -> dict[str, str]:
    # Setting by setting, since shortening the whole might drop the one that tells it apart.
    return {
        variant: ", ".join(
            page.name(part, phrase("numbered.variant", name=n)) for part in label.split(", ")
        )
        for n, (variant, label) in enumerate(labels_of(study).items(), 1)
    }
