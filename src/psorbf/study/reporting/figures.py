"""A study's two figures: convergence, and the distribution of the scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from psorbf.config.settings import Plots
from psorbf.output.figures.canvas import Canvas, colors
from psorbf.output.figures.panels import room_for
from psorbf.output.figures.style import DASHES, INK
from psorbf.output.figures.ticks import log_axis, spans_decades
from psorbf.output.scores import SCORES
from psorbf.study.analysis.grouping import Group, Study
from psorbf.study.analysis.statistics import quartile_curves
from psorbf.study.reporting.tables import score_title

PANEL_WIDTH, PANEL_HEIGHT = 4.2, 3.0  # inches
LINE_HEIGHT = 0.22
MOST_WIDE_TICKS = 5


@dataclass(frozen=True)
class Look:
    label: str
    color: str
    dash: Any


def draw_study(study: Study, folder: Path, plots: Plots) -> list[str]:
    """Returns hints for the user."""
    names, variants = [group.name for group in study.groups], study.variants
    with Canvas(folder, plots, [*names, *variants]) as canvas:
        titles = {name: canvas.label(name, f"Dataset {n}") for n, name in enumerate(names, 1)}
        looks = {
            name: Look(_variant_label(canvas, name, n + 1), color, DASHES[n % len(DASHES)])
            for n, (name, color) in enumerate(zip(variants, colors(len(variants)), strict=True))
        }
        canvas.save(_convergence(canvas, study.groups, titles, looks), "convergence")
        canvas.save(_scores(canvas, study.groups, titles, looks), "scores")
    return canvas.hints


def _variant_label(canvas: Canvas, name: str, number: int) -> str:
    # Setting by setting, since shortening the whole might drop the one that tells it apart.
    return ", ".join(canvas.label(part, f"variant {number}") for part in name.split(", "))


def _panels(
    canvas: Canvas, count: int, width: float, height: float, below: float = 0
) -> tuple[Figure, list[Axes]]:
    columns = min(math.ceil(math.sqrt(count)), 4)
    rows = math.ceil(count / columns)
    figure = canvas.figure(columns * width, rows * height + below)
    figure.set_layout_engine("constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _longest_label(looks: dict[str, Look]) -> float:
    return room_for(look.label for look in looks.values())


def _convergence(
    canvas: Canvas, groups: Sequence[Group], titles: dict[str, str], looks: dict[str, Look]
) -> Figure:
    # Networks may optimise different objectives, which cannot share an axis.
    subjects = [
        (group, objective)
        for group in groups
        for objective in dict.fromkeys(run.search.objective for run in group.runs if run.search)
    ]
    across = PANEL_WIDTH * min(len(subjects), 2)
    columns = min(max(int(across / (_longest_label(looks) + 0.5)), 1), len(looks))
    below = LINE_HEIGHT * math.ceil(len(looks) / columns)
    figure, panels = _panels(canvas, len(subjects), PANEL_WIDTH, PANEL_HEIGHT, below)
    for axes, (group, objective) in zip(panels, subjects, strict=True):
        _draw_searches(axes, group, objective, looks)
        axes.set(title=titles[group.name], xlabel="Evaluations", ylabel=f"Best {objective}")
    below_the_panels: Any = "outside lower center"
    figure.legend(
        [Line2D([], [], color=look.color, linestyle=look.dash) for look in looks.values()],
        [look.label for look in looks.values()],
        loc=below_the_panels,
        ncols=columns,
        handlelength=2.4,
    )
    return figure


def _draw_searches(axes: Axes, group: Group, objective: str, looks: dict[str, Look]) -> None:
    """Medians in quartile bands. A fixed spread has no search, so is a level."""
    drawn, longest = [], 0
    for name, runs in group.variants.items():
        searches = [r.search for r in runs if r.search and r.search.objective == objective]
        color, dash = looks[name].color, looks[name].dash
        if searched := [search for search in searches if search.history]:
            spent, (low, median, high) = quartile_curves(searched)
            marker = "o" if len(spent) == 1 else ""
            axes.fill_between(spent, low, high, step="post", color=color, alpha=0.15, linewidth=0)
            axes.step(spent, median, where="post", color=color, linestyle=dash, marker=marker)
            drawn += [*low, *high]
            longest = max([longest, *spent])
        elif scores := [search.score for search in searches if search.score is not None]:
            low, median, high = np.percentile(scores, [25, 50, 75])
            axes.axhspan(low, high, color=color, alpha=0.15, linewidth=0)
            axes.axhline(median, color=color, linestyle=dash)
            drawn += [low, high]
    axes.use_sticky_edges = False
    axes.autoscale(axis="y")
    axes.set_xlim(0, 1.02 * longest or 1)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if not longest:
        axes.set_xticks([0.5], ["none: the spread is fixed"])
    axes.grid(axis="y")
    if spans_decades(np.array(drawn)):
        log_axis(axes.yaxis)
    elif objective.endswith("accuracy"):
        _as_percentages(axes.yaxis, drawn)


def _scores(
    canvas: Canvas, groups: Sequence[Group], titles: dict[str, str], looks: dict[str, Look]
) -> Figure:
    width, height = 3.6 + _longest_label(looks), 1 + 0.38 * len(looks)
    figure, panels = _panels(canvas, len(groups), width, height)
    for axes, group in zip(panels, groups, strict=True):
        _draw_scores(axes, group, looks)
        label = score_title(group.metric, group.split)
        axes.set(title=titles[group.name], xlabel=label[0].upper() + label[1:])
    return figure


def _draw_scores(axes: Axes, group: Group, looks: dict[str, Look]) -> None:
    """A box for each variant, under a dot for each seed."""
    drawn: list[float] = []
    for place, name in enumerate(group.variants):
        scores, color = sorted(group.scores(name).values()), looks[name].color
        if len(scores) > 1:
            low, median, high = np.percentile(scores, [25, 50, 75])
            axes.hlines(place, scores[0], scores[-1], color=color, linewidth=0.8)
            axes.barh(place, high - low, 0.64, low, color=(color, 0.2), edgecolor=color)
            axes.vlines(median, place - 0.32, place + 0.32, color=INK, zorder=4)
        # Steps of the golden ratio keep equal scores from hiding each other.
        offsets = (np.arange(len(scores)) * 0.618 + 0.5) % 1 - 0.5
        axes.plot(scores, place + 0.48 * offsets, "o", color=color, markersize=3.5, alpha=0.85)
        drawn += scores
    axes.use_sticky_edges = False
    axes.set_yticks(range(len(group.variants)), [looks[name].label for name in group.variants])
    axes.set_ylim(len(group.variants) - 0.4, -0.6)
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if SCORES[group.metric].is_percentage:
        _as_percentages(axes.xaxis, drawn)
    elif spans_decades(np.array(drawn)):
        log_axis(axes.xaxis)
        ticks = axes.get_xticks()
        axes.set_xticks(ticks[:: math.ceil(len(ticks) / MOST_WIDE_TICKS)])


def _as_percentages(axis: Axis, shares: Sequence[float]) -> None:
    """The margin above a perfect score gets no label."""
    top = 1 + 1e-9 if max(shares, default=0) <= 1 else math.inf
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%" if share <= top else "")
