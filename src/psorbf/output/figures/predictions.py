"""predictions.png: the true and the predicted value of each row."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from psorbf.networks.classes import decode
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import Entry, legend_above, legend_key, panels, room_for, save
from psorbf.output.figures.splits import MOST_TARGETS, Split, marker_size, with_count
from psorbf.output.figures.style import BLUE, INK, RED
from psorbf.output.figures.ticks import name_ticks

# Denser rows are a tangle in the file's order, so they are sorted by their true value.
ROWS_PER_INCH = 45


def draw_class_predictions(canvas: Canvas, splits: list[Split], names: Names) -> None:
    count = len(names.classes)
    height = float(np.clip(0.15 * count, 1.6, 4.6))
    all_axes = panels(canvas, [(1, height)] * len(splits), left=room_for(names.classes))
    for axes, split in zip(all_axes, splits, strict=True):
        shown = split.shown
        order = np.argsort(split.data.y, kind="stable")[shown]
        true, predicted, x = split.data.y[order], decode(split.outputs[order]), shown + 1
        right, size = predicted == true, marker_size(len(x))
        ends = np.column_stack([x - 0.5, x + 0.5]).ravel()
        (steps,) = axes.plot(ends, true.repeat(2), color=INK, linewidth=0.8, zorder=3)
        axes.plot(x[right], true[right], "o", color=BLUE, ms=size + 0.5, mew=0, alpha=0.6)
        axes.plot(x[~right], predicted[~right], "x", color=RED, ms=size + 1, mew=size / 3.5)
        axes.set(title=f"{split.name}: {split.accuracy}", ylabel="Class", ylim=(-0.6, count - 0.4))
        name_ticks(axes.yaxis, names.classes)
        axes.grid(axis="y")
        _row_axis(axes, split, "Row, sorted by true class")
    hit, miss = legend_key(BLUE, "o"), legend_key(RED, "x")
    entries = [(steps, "True"), (hit, "Predicted, correct"), (miss, "Predicted, wrong")]
    legend_above(all_axes, entries)
    save(canvas, all_axes[0], "predictions")


def draw_value_predictions(canvas: Canvas, splits: list[Split], names: Names) -> None:
    targets = names.targets[:MOST_TARGETS]
    if len(targets) == 1:
        all_axes = panels(canvas, [(1, 2.0)] * len(splits))
    else:
        all_axes = panels(canvas, [(len(splits), 1.05)] * len(targets), 6.6, gap=(0.7, 0.72))
    inches = all_axes[0].bbox.width / canvas.plots.dpi
    is_sorted = max(split.rows for split in splits) > ROWS_PER_INCH * inches
    for index, axes in enumerate(all_axes):
        target, split = index // len(splits), splits[index % len(splits)]
        entries = _draw_values(axes, split, target, is_sorted)
        scores = f"{split.name}: {split.rmse(target)}, {split.r2(target)}"
        if len(targets) == 1:
            axes.set(title=scores, ylabel=targets[0])
        else:
            axes.set_title(f"{targets[target]}\n{scores}", size=9)
            axes.locator_params(axis="y", nbins=4)
        _row_axis(axes, split, "Row, by true value" if is_sorted else "Row")
        axes.xaxis.label.set_visible(len(targets) == 1 or target == len(targets) - 1)
    entries[1] = entries[1][0], with_count("Predicted", len(targets), len(names.targets), "targets")
    legend_above(all_axes, entries, lift=0.27 if len(targets) == 1 else 0.42)
    save(canvas, all_axes[0], "predictions")


def _draw_values(axes: Axes, split: Split, target: int, is_sorted: bool) -> list[Entry]:
    shown, true = split.shown, split.data.y[:, target]
    order = np.argsort(true if is_sorted else split.data.rows, kind="stable")[shown]
    x, size = shown + 1, 0.9 * marker_size(len(shown))
    (truth,) = axes.plot(x, true[order], color=INK, linewidth=0.9, marker="o", ms=size, mew=0)
    (predicted,) = axes.plot(x, split.outputs[order, target], color=RED, marker="o", ms=size)
    if is_sorted:
        truth.set(marker="", linewidth=1.2, zorder=3)
        predicted.set(linestyle="", markeredgewidth=0, alpha=0.7)
        return [(truth, "True"), (legend_key(RED, "o"), "Predicted")]
    predicted.set(linestyle="--", linewidth=0.8, fillstyle="none", ms=size + 1, mew=0.8)
    return [(truth, "True"), (predicted, "Predicted")]


def _row_axis(axes: Axes, split: Split, label: str) -> None:
    axes.set_xlabel(with_count(label, len(split.shown), split.rows, "shown"))
    pad = max(0.015 * split.rows, 0.6)
    axes.set_xlim(1 - pad, split.rows + pad)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
