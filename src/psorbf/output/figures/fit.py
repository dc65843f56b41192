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
from psorbf.output.figures.ticks import padded_range, power_of_ten

GAP, SMALL_SIDE = 0.85, 1.8


def draw_fit(
    canvas: Canvas, run: Result, splits: list[Split], names: Names, space: list[Dimension]
) -> None:
    targets = names.targets[:MOST_TARGETS]
    all_axes = _arrange(canvas, len(targets), space)
    each = 3 if space else 2
    outputs = grid_outputs(run.model, space) if space else None
    for target, name in enumerate(targets):
        versus, residuals, *over_space = all_axes[each * target : each * (target + 1)]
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
    if len(targets) < len(names.targets):
        note = f"The first {len(targets)} of {len(names.targets)} targets"
        entries.append((legend_key(INK, ""), note))
    legend_above(all_axes, entries, lift=0.45 if heading else 0.05)
    save(canvas, all_axes[0], "fit")


def _arrange(canvas: Canvas, targets: int, space: list[Dimension]) -> list[Axes]:
    """For each target: predicted against true, the residuals, and any curve or surface."""
    below = 0.75 * room_for(space[0].categories) if space else 0
    left = room_for(space[1].categories) if len(space) == 2 else 0
    if targets == 1:
        rows = [(1, 2.4 if len(space) == 1 else 3.6)] if space else []
        rows.append((2, (PAGE_WIDTH - GAP) / 2))
        made = panels(canvas, rows, gap=(GAP, GAP + below), left=left, right=0.5)
        return made[-2:] + made[:-2]
    each = 3 if space else 2
    across, gap = 4 if targets > 3 and not space else each, (GAP + 0.1 + left, 1.05 + below)
    rows = [(across, SMALL_SIDE)] * -(-targets * each // across)
    width = across * (SMALL_SIDE + gap[0]) - gap[0]
    made = panels(canvas, rows, width, gap, right=0.5, below=below)
    for spare in made[targets * each :]:
        spare.remove()
    return made[: targets * each]


def _draw_versus(axes: Axes, splits: list[Split], target: int) -> list[Entry]:
    pairs = [(split.data.y[:, target], split.outputs[:, target]) for split in splits]
    limits = padded_range(np.concatenate([values for pair in pairs for values in pair]))
    axes.plot(limits, limits, color=INK, linestyle="--", linewidth=0.8, zorder=3)
    axes.set(xlim=limits, ylim=limits, xlabel="True", ylabel="Predicted")
    axes.locator_params(nbins=4)
    return draw_points(axes, splits, pairs)


def _draw_residuals(axes: Axes, splits: list[Split], target: int) -> None:
    residuals = [split.data.y[:, target] - split.outputs[:, target] for split in splits]
    # An extreme power of ten goes in the label: above the axis it would meet the title.
    exponent = int(np.floor(np.log10(np.abs(padded_range(np.concatenate(residuals))).max())))
    exponent = 0 if -2 <= exponent <= 3 else exponent
    pairs = [
        (split.outputs[:, target], errors / 10.0**exponent)
        for split, errors in zip(splits, residuals, strict=True)
    ]
    axes.axhline(0, color=INK, linestyle="--", linewidth=0.8, zorder=3)
    draw_points(axes, splits, pairs)
    unit = f" (×{power_of_ten(exponent)})" if exponent else ""
    axes.set(xlabel="Predicted", ylabel=f"True − predicted{unit}")
    axes.locator_params(nbins=4)


def _draw_curve(
    axes: Axes, splits: list[Split], line: Dimension, outputs: Floats, target: int
) -> Entry:
    pairs = [(line.place(split.data.x), split.data.y[:, target]) for split in splits]
    draw_points(axes, splits, pairs)
    (curve,) = axes.plot(line.places, outputs[:, target], color=INK, linewidth=1.2, zorder=3)
    # A curve that swings wildly between the rows leaves the panel, so as not to flatten them.
    true = np.concatenate([y for _, y in pairs])
    near = outputs[:, target].clip(*padded_range(true, 0.5))
    axes.set_ylim(padded_range(np.concatenate([true, near]), 0.08))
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
