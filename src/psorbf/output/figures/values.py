"""How well numbers were predicted: predictions.png, errors.png and fit.png."""

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.intervals.width import Bounds
from psorbf.output.figures.chart import (
    BLUE,
    GREY,
    INK,
    Chart,
    Entry,
    Look,
    headed,
    labelled,
    line_look,
    padded_range,
    point_look,
    row_columns,
    with_count,
)
from psorbf.output.figures.space import Space, space_of
from psorbf.output.figures.splits import Split, points_in, splits_of
from psorbf.output.record import Record
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psorbf.output.figures.page import Page

MOST_TARGETS = 12
MARKERS_PER_EM = 4  # denser rows are points on a plain line
TANGLED_ROWS, FEW_ROWS = 1500, 300
MOST_BINS = 40
BAND = "#cfe3f2"
GUIDE: Look = {"color": INK, "linestyle": "--", "linewidth": 0.7, "zorder": 3}


def predictions(run: Record) -> Chart:
    """Each split's rows in their own order, so that a series looks like one."""
    splits, targets = [_legible(split) for split in splits_of(run)], _targets(run)

    def draw(page: Page) -> None:
        least = np.inf if len(targets) == 1 else 22
        all_axes = page.panels(len(targets) * len(splits), 0.3, least=least)
        subjects = product(enumerate(_names(page, targets)), splits)
        for axes, ((target, name), split) in zip(all_axes, subjects, strict=True):
            x, shown = split.places + 1, split.shown
            true = point_look(0, color=INK, ls="-", lw=0.7, ms=2.5, mew=0)
            guess = point_look(1, ls="--", lw=0.7, ms=3.5, mew=0.6)
            if max(len(each.places) for each in splits) > MARKERS_PER_EM * page.panel_width:
                true, guess = line_look(0, color=GREY, lw=0.5), point_look(1, 2 * len(x))
            band = _draw_band(axes, run, x, split.bounds, target)
            axes.plot(x, shown.y[:, target], **true)
            axes.plot(x, shown.outputs[:, target], **guess, fillstyle="none")
            axes.set(xlabel=split.counted(phrase("predictions.sample")), ylabel=name, xmargin=0.015)
            page.whole_ticks(axes.xaxis)
            page.title(axes, split.scores("rmse", "r2", target=target), split.name)
        guess |= {"fillstyle": "none", "ms": 4, "mew": 0.6}
        entries = [(true, phrase("figure.true")), (guess, phrase("figure.predicted"))]
        page.legend(entries + band + _targets_left_out(run))

    sheet: list[Column] = []
    for split in splits:
        columns = _columns(split, targets, "true", "predicted")
        columns += _bound_columns(split.bounds, targets)
        sheet += headed(split.name, *row_columns(split.places, split.shown.numbers), *columns)
    return Chart(sheet, draw)


def _legible(split: Split) -> Split:
    """Thousands of rows that do not follow one another would fill the panel with ink."""
    true = split.shown.y[:, 0]
    is_tangle = len(true) > TANGLED_ROWS and np.diff(true).std() > true.std()
    return replace(split, most=FEW_ROWS) if is_tangle else split


def errors(run: Record) -> Chart:
    """The error of each test row, or else of each training row, and a histogram of them all."""
    split, targets = splits_of(run)[-1], _targets(run)
    bins = int(np.clip(np.sqrt(len(split.rows.y)), 5, MOST_BINS))
    histograms = [
        np.histogram(each, bins, padded_range(each, 0.01))
        for each in split.rows.errors.T[: len(targets)]
    ]

    def draw(page: Page) -> None:
        all_axes = page.panels(2 * len(targets), 0.6 if len(targets) == 1 else 0.4)
        for target, name in enumerate(_names(page, targets)):
            by_row, spread = all_axes[2 * target : 2 * target + 2]
            x, (counts, edges) = split.places + 1, histograms[target]
            if len(x) <= MARKERS_PER_EM * page.panel_width:
                by_row.vlines(x, 0, split.shown.errors[:, target], color=BLUE, linewidth=0.5)
            by_row.plot(x, split.shown.errors[:, target], **point_look(0, 3 * len(x)))
            by_row.axhline(0, **GUIDE)
            by_row.set(xlabel=split.counted(phrase("predictions.sample")))
            by_row.set(ylabel=phrase("figure.error"))
            spread.bar(_middles(edges), counts, 0.9 * np.diff(edges), color=BLUE)
            spread.axvline(0, **GUIDE)
            spread.set(xlabel=phrase("errors.defined"), ylabel=phrase("errors.count"))
            page.whole_ticks(by_row.xaxis)
            page.whole_ticks(spread.yaxis)
            for axes, score in ((by_row, "mae"), (spread, "mbe")):
                page.title(axes, split.headline(score, target), name * (len(targets) > 1))
        if left_out := _targets_left_out(run):
            page.legend(left_out)

    rows = row_columns(split.places, split.shown.numbers)
    sheet = headed(split.name, *rows, *_columns(split, targets, "error"))
    for name, (counts, edges) in zip(targets, histograms, strict=True):
        bars = (phrase("errors.bin"), _middles(edges)), (phrase("errors.count"), counts)
        sheet += headed(name * (len(targets) > 1), *bars)
    return Chart(sheet, draw)


def fit(run: Record) -> Chart:
    """Predicted against true, the errors, and over one or two features the curve or surface."""
    splits, targets, space = splits_of(run), _targets(run), space_of(run)
    each, is_one = 3 if space else 2, len(targets) == 1

    def draw(page: Page) -> None:
        # A target's panels share a row, or each has its own.
        least = page.width / each if page.width >= 14 * each and not is_one else 22
        if len(targets) > 4 and not space and page.width > 46:  # or it would outgrow a page
            least = page.width / 4
        aspect, lead = 0.85 if is_one else 0.7, is_one and bool(space)
        all_axes = page.panels(each * len(targets), aspect, least=least - 1e-6, lead=lead)
        looks = [point_look(n, points_in(splits), mew=0, alpha=0.75) for n in range(2)]
        entries: list[Entry] = [(point_look(n), s.counted(s.name)) for n, s in enumerate(splits)]
        for target, name in enumerate(_names(page, targets)):
            *over_space, versus, residuals = all_axes[each * target : each * (target + 1)]
            for split, look in zip(splits, looks, strict=False):
                true, predicted = split.shown.y[:, target], split.shown.outputs[:, target]
                versus.plot(true, predicted, **look)
                residuals.plot(predicted, split.shown.errors[:, target], **look)
            limits = padded_range(versus.dataLim.get_points())
            versus.axline((limits[0], limits[0]), slope=1, **GUIDE)
            versus.set(xlim=limits, xlabel=phrase("figure.true"))
            versus.set(ylim=limits, ylabel=phrase("figure.predicted"))
            residuals.axhline(0, **GUIDE)
            residuals.set(xlabel=phrase("figure.predicted"), ylabel=phrase("figure.error"))
            for axes, score in ((versus, "r2"), (residuals, "rmse")):
                page.title(axes, splits[-1].headline(score, target), name * (not is_one))
            if space:
                draw_outputs = _draw_curve if len(space.dimensions) == 1 else _draw_surface
                keys = draw_outputs(page, over_space[0], space, splits, target, name)
                entries[len(splits) :] = keys + space.frame(page, over_space[0])
        page.legend(entries + _targets_left_out(run))

    sheet: list[Column] = []
    for split in splits:
        features = space.columns(space.place(split.shown.x)) if space else []
        columns = _columns(split, targets, "true", "predicted", "error")
        sheet += headed(split.name, *features, *columns)
    if space:
        grid = space.outputs.reshape(-1, space.outputs.shape[-1]).T
        sheet += space.sheet(
            *zip(targets, grid, strict=False), *_bound_columns(space.bounds, targets)
        )
    return Chart(sheet, draw)


def _draw_curve(
    page: Page, axes: Axes, space: Space, splits: list[Split], target: int, name: str
) -> list[Entry]:
    for index, split in enumerate(splits):
        look = point_look(index, points_in(splits), mew=0, alpha=0.75)
        axes.plot(*space.place(split.shown.x), split.shown.y[:, target], **look)
    outputs = space.outputs[:, target]
    (curve,) = axes.plot(space.dimensions[0].places, outputs, color=INK, linewidth=1, zorder=3)
    band = _draw_band(axes, space.run, space.dimensions[0].places, space.bounds, target)
    # A curve that swings wildly between the rows leaves the panel, so as not to flatten them.
    true = np.concatenate([split.shown.y[:, target] for split in splits])
    near = outputs.clip(*padded_range(true, 0.5))
    axes.set(ylim=padded_range(np.concatenate([true, near]), 0.08), ylabel=name)
    return [(curve, phrase("figure.network")), *band]


def _draw_band(
    axes: Axes, run: Record, x: Floats | Ints, bounds: Bounds | None, target: int
) -> list[Entry]:
    if not (bounds and run.model.intervals):
        return []
    band = axes.fill_between(x, *bounds.take(np.s_[:, target]), color=BAND, lw=0, zorder=0)
    return [(band, phrase("figure.interval", percent=100 * run.model.intervals.level))]


def _draw_surface(
    page: Page, axes: Axes, space: Space, splits: list[Split], target: int, name: str
) -> list[Entry]:
    """The rows take the colour of their true value, so those that stand out are badly fitted."""
    low, high = padded_range(np.concatenate([split.shown.y[:, target] for split in splits]), 0.01)
    grid = [dimension.places for dimension in space.dimensions]
    outputs = space.outputs[..., target]
    shades: Look = {"vmin": low, "vmax": high}
    axes.contourf(*grid, outputs, np.linspace(low, high, 21), extend="both", **shades)
    for index, split in enumerate(splits):
        look = point_look(index, points_in(splits))
        edge = {"marker": look["marker"], "edgecolors": "white", "linewidths": look["ms"] / 10}
        x, y = space.place(split.shown.x)
        dots = axes.scatter(x, y, 1.3 * look["ms"] ** 2, split.shown.y[:, target], **edge, **shades)
    page.figure.colorbar(dots, label=name, extend="both")
    return []


def _targets(run: Record) -> list[str]:
    return run.report["data"]["targets"][:MOST_TARGETS]


def _names(page: Page, targets: list[str]) -> list[str]:
    return [page.name(name, phrase("numbered.target", name=n)) for n, name in enumerate(targets, 1)]


def _targets_left_out(run: Record) -> list[Entry]:
    count = len(run.report["data"]["targets"])
    note = with_count(phrase("figure.targets"), MOST_TARGETS, count)
    return [({"linestyle": ""}, note)] if count > MOST_TARGETS else []


def _columns(split: Split, targets: list[str], *kinds: str) -> list[Column]:
    values = {"true": split.shown.y, "predicted": split.shown.outputs, "error": split.shown.errors}
    return _by_target({kind: values[kind] for kind in kinds}, targets)


def _bound_columns(bounds: Bounds | None, targets: list[str]) -> list[Column]:
    return _by_target(bounds._asdict() if bounds else {}, targets)


def _by_target(values: dict[str, Floats], targets: list[str]) -> list[Column]:
    return [
        (labelled(name * (len(targets) > 1), phrase(f"figure.{kind}")), values[kind][:, target])
        for (target, name), kind in product(enumerate(targets), values)
    ]


def _middles(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2
