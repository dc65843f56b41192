"""fit.png for regression: predicted against true, residuals, and the fitted curve or surface."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from psorbf.arrays import Floats
from psorbf.experiment.run import Result
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import (
    PAGE_WIDTH,
    Entry,
    color_bar,
    legend_above,
    legend_key,
    panels,
    room_for,
    save,
)
from psorbf.output.figures.space import Dimension, draw_centers, grid_outputs
from psorbf.output.figures.splits import MOST_TARGETS, Split, draw_points, marker_size
from psorbf.output.figures.style import INK
from psorbf.output.figures.ticks import padded_range

GAP = 0.85


def draw_fit(
    canvas: Canvas, run: Result, splits: list[Split], names: Names, space: list[Dimension]
) -> None:
    targets = names.targets[:MOST_TARGETS]
    all_axes = _arrange(canvas, len(targets), space)
    each = 3 if space else 2
    outputs = grid_outputs(run.model, space) if space else None
    for target, name in enumerate(targets):
        *over_space, versus, residuals = all_axes[each * target : each * (target + 1)]
        entries = _draw_versus(versus, splits, target)
        _draw_residuals(residuals, splits, target)
        heading = f"{name}\n" if len(targets) > 1 or not space else ""
        versus.set_title(f"{heading}{splits[-1].name}: {splits[-1].r2(target)}")
        residuals.set_title(f"{heading}{splits[-1].name}: {splits[-1].rmse(target)}")
        if outputs is not None:
            (axes,) = over_space
            if len(space) == 1:
                entries.append(_draw_curve(axes, splits, space[0], outputs, target))
                axes.set_ylabel(name)
            else:
                _draw_surface(axes, splits, space, outputs, target, name)
            entries.append(draw_centers(axes, run, space))
    for unused in all_axes[each * len(targets) :]:
        unused.remove()
    if len(targets) < len(names.targets):
        note = f"The first {len(targets)} of {len(names.targets)} targets"
        entries.append((legend_key(INK, ""), note))
    legend_above(all_axes[: each * len(targets)], entries, lift=0.45 if heading else 0.05)
    save(canvas, all_axes[0], "fit")


def _arrange(canvas: Canvas, targets: int, space: list[Dimension]) -> list[Axes]:
    """Square panels, but for the curve or surface of a single target, which gets a whole row."""
    below = room_for(space[0].categories) if space else 0
    left = room_for(space[1].categories) if len(space) == 2 else 0
    if targets == 1:
        rows = [(1, 2.4 if len(space) == 1 else 3.6)] if space else []
        return panels(
            canvas,
            [*rows, (2, (PAGE_WIDTH - GAP) / 2)],
            gap=(GAP, 0.85 + below),
            left=left,
            right=0.5,
        )
    each = 3 if space else 2
    across, side = (4 if targets > 3 and not space else each), 1.8
    gap = (1.5 if len(space) == 2 else GAP, 1.05 + below)
    rows = [(across, side)] * -(-targets * each // across)
    return panels(canvas, rows, across * (side + gap[0]) - gap[0], gap, left=left, below=below)


def _draw_versus(axes: Axes, splits: list[Split], target: int) -> list[Entry]:
    pairs = [(split.data.y[:, target], split.outputs[:, target]) for split in splits]
    limits = padded_range(np.concatenate([values for pair in pairs for values in pair]))
    axes.plot(limits, limits, color=INK, linestyle="--", linewidth=0.8, zorder=3)
    axes.set(xlim=limits, ylim=limits, xlabel="True", ylabel="Predicted")
    axes.locator_params(nbins=4)
    return draw_points(axes, splits, pairs)


def _draw_residuals(axes: Axes, splits: list[Split], target: int) -> None:
    pairs = [(s.outputs[:, target], (s.data.y - s.outputs)[:, target]) for s in splits]
    axes.axhline(0, color=INK, linestyle="--", linewidth=0.8, zorder=3)
    draw_points(axes, splits, pairs)
    axes.set(xlabel="Predicted", ylabel="Residual, true − predicted")
    axes.locator_params(nbins=4)


def _draw_curve(
    axes: Axes, splits: list[Split], line: Dimension, outputs: Floats, target: int
) -> Entry:
    draw_points(axes, splits, [(line.place(s.data.x), s.data.y[:, target]) for s in splits])
    (curve,) = axes.plot(line.places, outputs[:, target], color=INK, linewidth=1.2, zorder=3)
    line.label(axes.xaxis)
    return curve, "Network"


def _draw_surface(
    axes: Axes, splits: list[Split], plane: list[Dimension], outputs: Floats, target: int, name: str
) -> None:
    """The rows take the colour of their true value, so those that stand out are badly fitted."""
    true = np.concatenate([split.data.y[:, target] for split in splits])
    levels = MaxNLocator(20).tick_values(*padded_range(true, 0.01))
    across, up = plane
    surface = axes.contourf(across.places, up.places, outputs[..., target], levels, extend="both")
    for split in splits:
        shown = split.shown
        size = marker_size(len(shown))
        axes.scatter(
            across.place(split.data.x)[shown],
            up.place(split.data.x)[shown],
            s=size**2 * 1.3,
            c=split.data.y[shown, target],
            marker=split.marker,
            vmin=levels[0],
            vmax=levels[-1],
            edgecolors="white",
            linewidths=size / 10,
        )
    across.label(axes.xaxis)
    up.label(axes.yaxis)
    color_bar(axes, surface, name)
