"""importance.png, effects.png and surfaces.png, and their sheets."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.analysis.explain.effects import Effect
from psorbf.arrays import Floats, Ints
from psorbf.output.figures.chart import (
    GREY,
    INK,
    Chart,
    Entry,
    headed,
    line_look,
    padded_range,
    point_look,
    thinned,
    with_count,
)
from psorbf.output.figures.network import ranked_bars
from psorbf.output.figures.space import MOST_CATEGORIES, Dimension, along_axis
from psorbf.output.figures.writing import Charts
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from psorbf.analysis.explain.explanation import Explanation
    from psorbf.output.figures.page import Page

MOST_CURVES, MOST_DOTS = 12, 500
BINS = 30
WIDE_RATIO = 30  # of a feature's ends; past it, `scaling: log` gives a logarithmic axis
SPREAD_HEIGHT = 0.14  # of a panel
SPREAD: dict[str, Any] = {"color": "#bbbbbb", "linewidth": 0}


def explanation_charts(found: Explanation) -> Charts:
    """Classes share their figures. Targets have units of their own, so each gets a numbered set."""
    everything = np.arange(len(found.responses))
    is_one = found.run.model.schema.classes or len(everything) == 1
    views = {"": everything} if is_one else {f"_{n + 1}": everything[[n]] for n in everything}
    charts: dict[str, Any] = {
        stem + suffix: partial(make, found, view)
        for suffix, view in views.items()
        for stem, make in (("importance", importance), ("effects", effects), ("surfaces", surfaces))
    }
    if found.run.model.schema.classes:
        charts["log_odds"] = partial(effects, found, everything + len(everything))
    return charts


def importance(found: Explanation, view: Ints) -> Chart:
    rise = found.permuted.rise[:, view].sum(axis=1)
    order, total = np.argsort(-rise, kind="stable"), np.maximum(rise, 0).sum() or 1
    percents = 100 * np.maximum(rise, 0) / total
    errors = 100 * found.permuted.standard_error[:, view].sum(axis=1) / total
    features, label = np.array(found.run.model.schema.feature_names), phrase("importance.share")

    def draw(page: Page) -> None:
        axes = ranked_bars(page, features, percents, order, label, errors)
        page.title(axes, phrase("importance.title"), _subject(page, found, view))

    sheet = [(phrase("figure.feature"), features), (label, percents)]
    sheet += [(phrase("importance.error"), errors), (phrase("importance.rise"), rise)]
    sheet += [(phrase("importance.overlap"), found.permuted.overlap)]
    return Chart([(name, values[order]) for name, values in sheet], draw)


def effects(found: Explanation, view: Ints) -> Chart:
    """All panels share a scale, so that a flat curve looks flat."""
    names = [found.effect_names[index] for index in view]
    spreads = [_spread(found, curve) for curve in found.curves]

    def draw(page: Page) -> None:
        shown = found.curves[:MOST_CURVES]
        all_axes = page.panels(len(shown), 0.7, least=14)
        low, high = padded_range(np.concatenate([curve.values[:, view].ravel() for curve in shown]))
        for axes, curve, (edges, counts) in zip(all_axes, shown, spreads, strict=False):
            line = _dimension(found, curve, 0)
            for index, values in enumerate(curve.values[:, view].T):
                look = point_look(index) if line.feature.categories else line_look(index)
                axes.plot(line.values, values, **look)
            axes.axhline(0, color=GREY, linewidth=0.5, zorder=1)
            heights = SPREAD_HEIGHT * counts / counts.max()
            place: dict[str, Any] = {"align": "edge", "transform": axes.get_xaxis_transform()}
            axes.bar(edges[0], heights, edges[1] - edges[0], **place, **SPREAD)
            axes.set_ylim(low - 1.2 * SPREAD_HEIGHT * (high - low), high)
            # Ticks that follow the height can change after the layout, and push the label out.
            axes.locator_params(axis="y", nbins=5)
            if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                axes.set_ylabel(_effect_label(page, found, view))
            _label(page, found, line, axes.xaxis)
        classes = [str(label) for label in found.run.model.schema.classes]
        labels = page.names(classes, "class") if len(view) > 1 else [phrase("effects.curve")]
        has_dots = any(_dimension(found, each, 0).feature.categories for each in shown)
        entries: list[Entry] = [
            (line_look(n, marker=point_look(n)["marker"] * has_dots), label)
            for n, label in enumerate(labels)
        ]
        entries.append((SPREAD | {"linewidth": 5}, phrase("effects.spread")))
        if len(shown) < len(found.curves):
            left_out = with_count(phrase("effects.features"), len(shown), len(found.curves))
            entries.append(({"linestyle": ""}, left_out))
        page.legend(entries)

    sheet: list[Column] = []
    for curve, (edges, counts) in zip(found.curves, spreads, strict=True):
        line = _dimension(found, curve, 0)
        sheet += line.columns(line.values)
        labels = [phrase("effects.on", name=name) for name in names]
        columns: list[Column] = [*zip(labels, curve.values[:, view].T, strict=True)]
        if not line.feature.categories:
            columns.append((phrase("effects.bin"), line.columns(edges.mean(axis=0))[0][1]))
        sheet += headed(line.feature.name, *columns, (phrase("effects.spread"), counts))
    return Chart(sheet, draw)


def surfaces(found: Explanation, view: Ints) -> Chart | None:
    """Blank where no rows were measured. Of several classes, each shows the one that moves most."""
    if not found.surfaces:
        return None
    shown = [
        view[np.nanvar(each.values[..., view], axis=(0, 1)).argmax()] for each in found.surfaces
    ]
    dots = found.run.rows.x[thinned(len(found.run.rows.x), MOST_DOTS)]

    def draw(page: Page) -> None:
        all_axes = page.panels(len(found.surfaces), 0.7)
        for axes, surface, response in zip(all_axes, found.surfaces, shown, strict=True):
            lines = [_dimension(found, surface, place) for place in (0, 1)]
            filled = _fill(axes, lines, surface.values[..., response])
            page.figure.colorbar(filled, label=_effect_label(page, found, np.array([response])))
            axes.plot(
                *(line.place(dots) for line in lines), "o", ms=1.8, mew=0.3, mfc=INK, mec="white"
            )
            for line, axis in zip(lines, (axes.xaxis, axes.yaxis), strict=True):
                _label(page, found, line, axis)
        page.legend([(point_look(0) | {"color": INK, "ms": 2.5}, phrase("effects.spread"))])

    sheet: list[Column] = []
    for number, surface in enumerate(found.surfaces, 1):
        columns: list[Column] = []
        lines = [_dimension(found, surface, place) for place in (0, 1)]
        grids = np.meshgrid(*(line.values for line in lines), indexing="ij")
        for line, grid in zip(lines, grids, strict=True):
            columns += line.columns(grid.ravel())
        for index in view:
            label = phrase("effects.on", name=found.response_names[index])
            columns.append((label, surface.values[..., index].ravel()))
        sheet += headed(phrase("surfaces.pair", number=number), *columns)
    return Chart(sheet, draw)


def _fill(axes: Axes, lines: list[Dimension], values: Floats) -> Any:
    from matplotlib.ticker import MaxNLocator

    levels = MaxNLocator(10).tick_values(*padded_range(values, 0.001))
    return axes.contourf(*(line.values for line in lines), values.T, levels, corner_mask=False)


def _dimension(found: Explanation, effect: Effect, place: int) -> Dimension:
    """Its `places` are the ends of the axis, and its `values` the knots along it."""
    index = effect.features[place]
    feature = found.run.model.schema.features[index]
    knots = along_axis(feature, effect.knots[place])
    if count := min(len(feature.categories), MOST_CATEGORIES):
        ends = np.array([-0.6, count - 0.4])
    elif _is_logarithmic(found, knots):
        ends = np.exp(padded_range(np.log(knots), 0.03))
    else:
        ends = np.array(padded_range(knots, 0.03))
    return Dimension(index, feature, ends, knots)


def _is_logarithmic(found: Explanation, knots: Floats) -> bool:
    return found.run.takes_logs and 0 < WIDE_RATIO * knots[0] < knots[-1]


def _label(page: Page, found: Explanation, line: Dimension, axis: Axis) -> None:
    line.label(page, axis)
    if not line.feature.categories and _is_logarithmic(found, line.values):
        page.log_axis(axis)


def _spread(found: Explanation, curve: Effect) -> tuple[Floats, Floats]:
    """The (2, bars) edges of bars along the feature, and how many rows each stands for."""
    line = _dimension(found, curve, 0)
    knots, column = line.values, line.place(found.run.rows.x)
    if line.feature.categories:
        return knots + np.array([[-0.3], [0.3]]), np.round(curve.rows)
    is_logarithmic = _is_logarithmic(found, knots)
    ends = knots[0], knots[-1]
    edges = np.geomspace(*ends, BINS + 1) if is_logarithmic else np.linspace(*ends, BINS + 1)
    if not np.isin(column[~np.isnan(column)], knots).all():
        return np.array([edges[:-1], edges[1:]]), np.histogram(column, edges)[0].astype(float)
    half = (edges[1] - edges[0]) / 2 * (knots / edges[1] if is_logarithmic else 1)
    return np.array([knots - half, knots + half]), np.round(curve.rows)


def _subject(page: Page, found: Explanation, view: Ints) -> str:
    if len(view) > 1:
        return ""
    fallback = phrase("numbered.target", name=view[0] + 1)
    return page.name(found.effect_names[view[0]], fallback)


def _effect_label(page: Page, found: Explanation, view: Ints) -> str:
    scale = "probability" if view[0] < len(found.responses) else "log_odds"
    return phrase("effects.on", name=_subject(page, found, view) or phrase(f"effects.{scale}"))
