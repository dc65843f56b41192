"""How well classes were predicted: confusion_matrix.png, predictions.png and roc.png."""

from typing import TYPE_CHECKING

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.experiment.metrics import Metrics, roc_curve
from psorbf.networks.classes import decode
from psorbf.output.figures.chart import (
    GREY,
    INK,
    PALE,
    PALETTE,
    Chart,
    Entry,
    headed,
    line_look,
    point_look,
    row_columns,
    scored,
    thinned,
    with_count,
)
from psorbf.output.figures.splits import splits_of
from psorbf.output.record import Record, Rows
from psorbf.output.tables import Column
from psorbf.phrases import phrase

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from psorbf.output.figures.page import Page

DARK = 55  # per cent of shade that needs white writing
DIGIT, HIGHEST_CELL = 0.64, 3.5  # ems
MOST_LINES = 30  # of classes, down an axis
WORST_NAMED = 5  # curves, when there are more classes than colours
CURVE_POINTS = 500


def confusion(run: Record) -> Chart:
    return confusions(phrase("figure.split"), [(s.name, s.metrics) for s in splits_of(run)])


def confusions(header: str, scored_sets: list[tuple[str, Metrics]]) -> Chart:
    """A matrix for each named set of scores. The last has all the classes."""
    subjects, all_metrics = zip(*scored_sets, strict=True)
    classes = list(all_metrics[-1]["per_class"])
    matrices = [np.array(metrics["confusion_matrix"]) for metrics in all_metrics]

    def draw(page: Page) -> None:
        names = page.names(classes, "class", share=0.22)
        margin = 2.5 + page.widest([*names[:MOST_LINES], phrase("confusion_matrix.precision")])
        # Many matrices give up the decimals of their margins to stand side by side.
        cell, narrowest = (3.8, 22) if len(matrices) <= 2 else (2.2, 14)
        least, lines = margin + cell * (len(names) + 1), 1.1 * min(len(names), MOST_LINES)
        highest = min(HIGHEST_CELL * (len(names) + 1), 24)
        all_axes = page.panels(
            len(matrices), 0.6, least=max(least, narrowest), lines=lines, highest=highest
        )
        titles = page.names(subjects, "variant")
        for axes, title, matrix in zip(all_axes, titles, matrices, strict=True):
            _draw_matrix(page, axes, matrix, names[: len(matrix)], page.panel_width - margin)
            axes.set(xlabel=phrase("classes.predicted"), ylabel=phrase("classes.true"))
            page.title(axes, scored("accuracy", np.trace(matrix) / matrix.sum()), title)

    counts = np.vstack([np.pad(each, [(0, 0), (0, len(classes) - len(each))]) for each in matrices])
    recall, precision = np.hstack([_recall_and_precision(matrix) for matrix in matrices])
    sheet: list[Column] = [
        (header, np.repeat(subjects, [len(matrix) for matrix in matrices])),
        (phrase("classes.true"), [name for matrix in matrices for name in classes[: len(matrix)]]),
        *headed(phrase("classes.predicted"), *zip(classes, counts.T, strict=True)),
        (phrase("figure.percent", text=phrase("confusion_matrix.recall")), recall),
        (phrase("figure.percent", text=phrase("confusion_matrix.precision")), precision),
    ]
    return Chart(sheet, draw)


def _recall_and_precision(matrix: Ints) -> Floats:
    return 100 * np.diag(matrix) / [matrix.sum(axis=1), matrix.sum(axis=0)]


def _draw_matrix(page: Page, axes: Axes, matrix: Ints, names: list[str], width: float) -> None:
    """As much as fits in type of the full size: shades, then counts, then recall and precision."""
    count = len(matrix)
    # Cells are shaded by their share of the row, so that small classes show as well as large ones.
    shades = 100 * matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    digits = (width / (count + 1) - 0.1) / DIGIT
    has_counts = width / count >= DIGIT * len(str(matrix.max())) + 0.05 and count <= MOST_LINES
    has_margins = has_counts and digits >= 3
    cells = {cell: str(rows) for cell, rows in np.ndenumerate(matrix) if rows or has_margins}
    across = down = names
    if has_margins:
        recall, precision = _recall_and_precision(matrix)
        shares = {(n, count): recall[n] for n in range(count)}
        shares |= {(count, n): precision[n] for n in range(count)}
        shares[count, count] = 100 * np.trace(matrix) / matrix.sum()
        cells |= {cell: _percent(share, digits) for cell, share in shares.items()}
        shades = np.pad(shades, (0, 1), constant_values=np.nan)
        words = [phrase("confusion_matrix.recall"), phrase("confusion_matrix.precision")]
        words = words if digits >= 5 else [phrase("figure.percent", text=word) for word in words]
        across, down = [*names, words[0]], [*names, words[1]]

    edges = np.arange(len(shades) + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, shades, cmap="Blues", vmin=0, vmax=100)
    axes.set(facecolor=PALE, ylim=(edges[-1], edges[0]))
    if has_counts:
        mesh.set(edgecolor="white", linewidth=0.6)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        for (y, x), text in cells.items():
            ink = "white" if shades[y, x] > DARK else GREY if text == "0" else INK
            axes.text(x, y, text, color=ink, ha="center", va="center_baseline", in_layout=False)
    else:
        mesh.set_rasterized(count > MOST_LINES)
        page.figure.colorbar(mesh, label=phrase("confusion_matrix.share"), aspect=40, pad=0.02)
    page.name_ticks(axes.yaxis, down)
    page.name_ticks(axes.xaxis, across)


def _percent(share: float, digits: float) -> str:
    if np.isnan(share):
        return "–"
    return f"{share:.0f}" if digits < 5 else "100%" if share == 100 else f"{share:.1f}%"


def predictions(run: Record) -> Chart:
    splits = splits_of(run)
    classes = splits[-1].classes
    rows = [s.rows.take(np.argsort(s.rows.y, kind="stable")[s.places]) for s in splits]

    def draw(page: Page) -> None:
        names = page.names(classes, "class")
        all_axes = page.panels(len(splits), 0.2, least=np.inf, lines=min(len(names), MOST_LINES))
        for axes, split, shown in zip(all_axes, splits, rows, strict=True):
            keys = draw_calls(page, axes, split.places, shown, names, len(split.rows.y))
            axes.set_ylabel(phrase("classes.class"))
            page.title(axes, split.scores("accuracy"), split.name)
        page.legend(keys)

    sheet: list[Column] = []
    for split, shown in zip(splits, rows, strict=True):
        sheet += headed(
            split.name,
            *row_columns(split.places, shown.numbers),
            (phrase("classes.true"), run.labels[shown.y]),
            (phrase("classes.predicted"), run.labels[decode(shown.outputs)]),
        )
    return Chart(sheet, draw)


def draw_calls(
    page: Page, axes: Axes, places: Ints, shown: Rows, names: list[str], count: int
) -> list[Entry]:
    """The true classes as steps, and the predicted ones as marks. `shown` are of `count` rows."""
    x, predicted = places + 1, decode(shown.outputs)
    right, crowd = predicted == shown.y, round(len(x) * page.width / page.panel_width)
    (steps,) = axes.step(x, shown.y, where="mid", color=INK, linewidth=0.7, zorder=3)
    axes.plot(x[right], predicted[right], **point_look(0, crowd), fillstyle="none")
    axes.plot(x[~right], predicted[~right], **point_look(1, len(x)))
    label = with_count(phrase("predictions.by_class"), len(x), count)
    axes.set(xlabel=label, xmargin=0.015, ylim=(-0.6, len(names) - 0.4))
    axes.grid(axis="y")
    page.whole_ticks(axes.xaxis)
    page.name_ticks(axes.yaxis, names)
    hit = point_look(0, fillstyle="none"), phrase("predictions.right")
    return [(steps, phrase("classes.true")), hit, (point_look(1), phrase("predictions.wrong"))]


def roc(run: Record) -> Chart | None:
    """Each class against the rest, on the test rows if they allow it."""
    usable = [split for split in splits_of(run) if split.metrics["auc"] is not None]
    if not usable:
        return None
    split = usable[-1]
    truth, likelihoods = split.rows.y, run.model.probabilities(run.splits[split.key].outputs)
    whole = class_curves(truth, likelihoods, len(split.classes))
    curves = {n: corners(*curve) for n, curve in whole.items()}
    areas = {n: np.trapezoid(y, x) for n, (x, y) in whole.items()}
    named = present = list(curves)
    if len(present) > len(PALETTE):
        named = sorted(present, key=areas.__getitem__)[:WORST_NAMED]

    def draw(page: Page) -> None:
        (axes, chance), names = roc_panel(page), legend_names(page, split.classes)
        entries: list[Entry] = []
        for place, n in enumerate(named):
            (line,) = axes.plot(*curves[n], zorder=3, **line_look(place))
            entries.append((line, f"{names[n]} (AUC {areas[n]:.3f})"))
        if others := [axes.plot(*curves[n], c="#bbb", lw=0.6) for n in present if n not in named]:
            entries.append((others[0][0], phrase("roc.others", count=len(others))))
        page.legend([*entries, chance], beside=True)
        title = "roc.two" if len(names) == 2 else "roc.several"
        page.title(axes, phrase(title, score=split.scores("auc")), split.name)

    sheet: list[Column] = []
    for n, curve in curves.items():
        sheet += headed(split.classes[n], *roc_columns(curve), ("AUC", [areas[n]]))
    return Chart(sheet, draw)


def class_curves(truth: Ints, likelihoods: Floats, count: int) -> dict[int, tuple[Floats, Floats]]:
    """Each of `count` classes against the rest. Of two, the first would only mirror the second."""
    present = [1] if count == 2 else np.unique(truth[truth < likelihoods.shape[1]]).tolist()
    return {n: roc_curve(truth == n, likelihoods[:, n]) for n in present}


def roc_panel(page: Page) -> tuple[Axes, Entry]:
    (axes,) = page.panels(1, 0.9)
    axes.set(xlim=(-0.02, 1.02), xlabel=phrase("roc.false_rate"))
    axes.set(ylim=(-0.02, 1.02), ylabel=phrase("roc.true_rate"))
    return axes, (axes.axline((0, 0), (1, 1), color=GREY, linewidth=0.5), phrase("roc.chance"))


def roc_columns(curve: Floats) -> list[Column]:
    return [(phrase("roc.false_rate"), curve[0]), (phrase("roc.true_rate"), curve[1])]


def corners(x: Floats, y: Floats) -> Floats:
    """The points where a curve turns, or some hundreds of them, between its two ends."""
    is_straight = (x[:-2] == x[2:]) | (y[:-2] == y[2:])
    turns = 1 + np.flatnonzero(~is_straight)
    return np.array([x, y])[:, [0, *turns[thinned(len(turns), CURVE_POINTS)], -1]]


def legend_names(page: Page, classes: list[str]) -> list[str]:
    """A bare number would not say what it is."""
    names = page.names(classes, "class")
    return [phrase("numbered.class", name=name) if name.isdigit() else name for name in names]
