"""What the network has learned: relevance.png, units.png, and fit.png for classes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.model import Model
from psorbf.networks.classes import encode, per_class
from psorbf.output.figures.chart import (
    BLUE,
    GREY,
    INK,
    WHISKER,
    Chart,
    Entry,
    color,
    headed,
    line_look,
    point_look,
    with_count,
)
from psorbf.output.figures.classes import legend_names
from psorbf.output.figures.space import Space, jittered, space_of
from psorbf.output.figures.splits import points_in, splits_of
from psorbf.output.record import Record
from psorbf.output.tables import Column
from psorbf.phrases import phrase
from psorbf.workers import Workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psorbf.output.figures.page import Page

MOST_BARS = 25
MOST_OUTPUTS = 6
MOST_IN_LEGEND = 32
# Units get their own panel once they, or the way to zero, are this many times the data's range.
DWARFING = 4


def relevance(run: Record) -> Chart:
    shares = run.report["network"]["relevance"]
    features, percents = np.array(list(shares)), 100 * np.array(list(shares.values()))
    order, label = np.argsort(-percents, kind="stable"), phrase("relevance.share")

    def draw(page: Page) -> None:
        page.title(ranked_bars(page, features, percents, order, label), phrase("relevance.title"))

    return Chart([(phrase("figure.feature"), features[order]), (label, percents[order])], draw)


def ranked_bars(
    page: Page,
    features: Any,
    lengths: Floats,
    order: Ints,
    label: str,
    errors: Floats | None = None,
) -> Axes:
    """A panel with a bar for each of the first features in `order`."""
    top = order[:MOST_BARS]
    (axes,) = page.panels(1, 0, lines=1.15 * len(top))
    whiskers = None if errors is None else errors[top]
    bars = axes.barh(
        range(len(top)), lengths[top], 0.7, color=BLUE, xerr=whiskers, error_kw=WHISKER
    )
    axes.bar_label(bars, fmt="%.1f", padding=2)
    axes.set(xlabel=with_count(label, len(top), len(order)), ylim=(len(top) - 0.4, -0.6))
    axes.set_xlim(0, (1 + 7 / page.width) * axes.dataLim.xmax or 1)  # with room for its number
    page.name_ticks(axes.yaxis, page.names(features[top], "feature", top + 1))
    return axes


def regions(run: Record) -> Chart | None:
    """With one feature, the other axis is the true class."""
    if not (space := space_of(run)):
        return None
    splits, scores = splits_of(run), per_class(space.outputs)
    classes, is_plane = splits[-1].classes, len(space.dimensions) == 2

    def draw(page: Page) -> None:
        (axes,) = page.panels(1, 0.85)
        x, y = space.dimensions[0].places, space.dimensions[-1].places
        if not is_plane:
            y = np.array([-0.7, len(classes) - 0.4])
            axes.set(ylabel=phrase("classes.true"), ylim=y)
            page.name_ticks(axes.yaxis, page.names(classes, "class"))
        _fill(axes, x, y, scores if is_plane else np.stack([scores, scores]))
        entries: list[Entry] = []
        if len(classes) <= MOST_IN_LEGEND:
            entries = [(point_look(n), name) for n, name in enumerate(legend_names(page, classes))]
        for split, fill in zip(splits, ("full", "none"), strict=False):
            true = split.shown.y
            x, y, *_ = *space.place(split.shown.x), jittered(true, space.dimensions[0].index + 1)
            for n in np.unique(true):
                look = point_look(n, points_in(splits))
                axes.plot(x[true == n], y[true == n], **look, fillstyle=fill)
            key = point_look(0, color=GREY, fillstyle=fill)
            entries.append((key, split.counted(split.name)))
        page.legend(entries + space.frame(page, axes), beside=True)
        page.title(axes, splits[-1].headline("accuracy"), phrase("fit.regions"))

    sheet: list[Column] = []
    for split in splits:
        true = phrase("classes.true"), run.labels[split.shown.y]
        sheet += headed(split.name, *space.columns(space.place(split.shown.x)), true)
    winners = run.labels[scores.argmax(axis=-1).ravel()]
    return Chart(sheet + space.sheet((phrase("classes.predicted"), winners)), draw)


def _fill(axes: Axes, x: Floats, y: Floats, scores: Floats) -> None:
    """A region ends where its class's lead is zero, so a coarse grid still gives smooth edges."""
    second, first = np.moveaxis(np.partition(scores, -2, axis=-1)[..., -2:], -1, 0)
    winners = scores.argmax(axis=-1)
    for index in np.unique(winners):
        # The first of equal outputs wins, so a tie must count for it and against the others.
        own = scores[..., index]
        lead = np.where(winners == index, own - second + 1e-12, own - first - 1e-12)
        axes.contourf(x, y, lead, levels=[0, lead.max()], colors=color(index), alpha=0.18)
        if scores.shape[-1] <= MOST_IN_LEGEND and lead.min() < 0:  # above rows, which may be dense
            axes.contour(x, y, lead, levels=[0], colors="#555555", linewidths=0.5, zorder=3)


def units(run: Record) -> Chart:
    space = space_of(run)
    if space and len(space.dimensions) == 1 and not space.dimensions[0].feature.categories:
        return _contributions(run, space)
    return _profiles(run)


def _single_units(model: Model) -> dict[str, Model]:
    """A model for each unit alone, by name. Their outputs and the bias add up to the network's."""
    (group,), no_bias = model.network.groups, np.zeros_like(model.network.bias)
    alone = {}
    for n in range(len(group.centers)):
        own = {field: getattr(group, field)[[n]] for field in ("centers", "spreads", "weights")}
        network = replace(model.network, groups=(replace(group, **own),), bias=no_bias)
        alone[phrase("numbered.unit", name=n + 1)] = replace(model, network=network)
    return alone


def _contributions(run: Record, space: Space) -> Chart:
    """Over one feature, each unit's curve under the network's."""
    model, train, (line,) = run.model, splits_of(run)[0], space.dimensions
    classes, bias, x = len(model.schema.classes), model.network.bias, line.place(train.shown.x)
    truth = encode(train.shown.y, classes) if classes else train.shown.y
    outputs = [str(name) for name in run.report["network"]["outputs"][:MOST_OUTPUTS]]
    parts = {name: space.outputs_of(unit) for name, unit in _single_units(model).items()}
    reach = np.abs(np.vstack([*parts.values(), truth])).max(axis=0)
    apart = bool((reach > DWARFING * np.ptp(truth, axis=0)).any())

    def draw(page: Page) -> None:
        count = len(outputs) * (1 + apart)
        all_axes = page.panels(count, 0.55 if count == 1 else 0.35, least=np.inf)
        for n, name in enumerate(page.names(outputs, "class" if classes else "target")):
            whole, own = all_axes[(1 + apart) * n], all_axes[(1 + apart) * n + apart]
            dots = point_look(0, len(x), color=GREY, fillstyle="none")
            whole.plot(x, truth[:, n], **dots)
            (curve,) = whole.plot(line.places, space.outputs[:, n], color=INK, zorder=3)
            entries = [(dots, train.counted(train.name)), (curve, phrase("figure.network"))]
            entries.append((own.axhline(bias[n], color=GREY, linewidth=0.7), phrase("units.bias")))
            for index, (unit, part) in enumerate(parts.items()):
                look = line_look(index + 1, linewidth=1)
                own.plot(line.places, part[:, n], **look)
                entries += [(look, unit)] * (len(parts) <= MOST_IN_LEGEND)
            own.set_ylabel(phrase("units.contribution"))
            whole.set_ylabel(phrase("units.output", name=name) if classes else name)
        for axes in all_axes:
            line.label(page, axes.xaxis)
        page.title(all_axes[0], with_count(phrase("units.sum"), len(outputs), len(bias)))
        page.legend(entries)

    sheet = headed(train.name, *line.columns(x), *zip(outputs, truth.T, strict=False))
    sheet += line.columns(line.places)
    for n, name in enumerate(outputs):
        curves = {phrase("figure.network"): space.outputs} | parts
        sheet += headed(name, *((unit, curve[:, n]) for unit, curve in curves.items()))
        sheet += headed(name, (phrase("units.bias"), bias[[n]]))
    return Chart(sheet, draw)


def _profiles(run: Record) -> Chart:
    """A row for each unit: where it sits, how wide it is and how much it moves the outputs."""
    (group,), alone = run.model.network.groups, _single_units(run.model)
    inputs, sample = run.model.encoder.apply(run.splits["train"].x), splits_of(run)[0].shown.x
    places = 100 * (group.centers - inputs.min(axis=0)) / np.ptp(inputs, axis=0)
    # The inputs in which the centres differ most are those that tell the units apart.
    shown = np.sort(np.argsort(-places.std(axis=0), kind="stable")[:MOST_BARS])
    names = [
        " = ".join(filter(None, (each["feature"], each["category"])))
        for each in np.array(run.report["network"]["inputs"])[shown]
    ]
    if run.model.encoder.components is not None:
        names = [f"PC{index + 1}" for index in shown]
    effects = [np.sqrt(one.outputs(sample, Workers()).var(axis=0).mean()) for one in alone.values()]
    bars = {phrase("units.spread"): group.spreads, phrase("units.effect"): np.array(effects)}

    def draw(page: Page) -> None:
        rows = np.arange(len(alone))
        all_axes = page.panels(3, 0, lines=min(1.2 * len(rows), MOST_BARS), lead=True)
        centers = all_axes[0]
        mesh = centers.pcolormesh(range(len(shown)), rows, places[:, shown], vmin=0, vmax=100)
        page.figure.colorbar(mesh, label=phrase("units.range"))
        for axes in all_axes:
            axes.set_ylim(len(rows) - 0.5, -0.5)
            page.name_ticks(axes.yaxis, list(alone))
        for axes, (label, lengths) in zip(all_axes[1:], bars.items(), strict=True):
            axes.barh(rows, lengths, height=0.7, color=BLUE)
            axes.set_xlabel(label)
        page.name_ticks(centers.xaxis, page.names(names, "feature", shown + 1))
        centers.set_xlabel(with_count(phrase("figure.feature"), len(shown), places.shape[1]))
        page.title(centers, phrase("units.centers"))

    sheet: list[Column] = [(phrase("units.unit"), range(1, len(alone) + 1)), *bars.items()]
    sheet += headed(phrase("units.range"), *zip(names, places[:, shown].T, strict=True))
    return Chart(sheet, draw)
