"""fit.png for classes: the decision regions over one or two features."""

import numpy as np
from matplotlib.axes import Axes

from psorbf.arrays import Floats
from psorbf.experiment.run import Result
from psorbf.networks.classes import per_class
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import (
    Entry,
    legend_beside,
    legend_key,
    panels,
    room_for,
    room_for_legend,
    save,
)
from psorbf.output.figures.space import Dimension, draw_centers, grid_outputs, jittered
from psorbf.output.figures.splits import Split, marker_size
from psorbf.output.figures.style import GREY, MARKERS, colors
from psorbf.output.figures.ticks import name_ticks

WIDTH, HEIGHT = 4.2, 3.8
MOST_IN_LEGEND = 32


def draw_regions(
    canvas: Canvas, run: Result, splits: list[Split], names: Names, space: list[Dimension]
) -> None:
    """With one feature, the other axis is the true class."""
    count, palette = len(names.classes), colors(len(names.classes))
    y_names = space[1].categories if len(space) == 2 else names.classes
    (axes,) = panels(
        canvas,
        [(1, HEIGHT)],
        WIDTH,
        left=room_for(y_names),
        right=room_for_legend([*names.classes[:MOST_IN_LEGEND], splits[0].label]),
        below=room_for(space[0].categories),
    )
    scores = per_class(grid_outputs(run.model, space))
    space[0].label(axes.xaxis)
    if len(space) == 2:
        _fill(axes, space[0].places, space[1].places, scores, palette)
        space[1].label(axes.yaxis)
    else:
        ends = np.array([-0.7, count - 0.4])
        _fill(axes, space[0].places, ends, np.stack([scores, scores]), palette)
        axes.set(ylabel="True class", ylim=ends)
        name_ticks(axes.yaxis, names.classes)

    size = marker_size(sum(len(split.shown) for split in splits)) + 0.6
    entries: list[Entry] = []
    if count <= MOST_IN_LEGEND:
        entries = [
            (legend_key(palette[n], _marker(n)), names.class_in_legend(n)) for n in range(count)
        ]
    for split in splits:
        fill = "full" if split is splits[0] else "none"
        _draw_rows(axes, split, space, palette, size, fill)
        entries.append((legend_key(GREY, "o", fill), split.label))
    legend_beside(axes, [*entries, draw_centers(axes, run, space)])
    axes.set_title(f"Decision regions: {splits[-1].name.lower()} {splits[-1].accuracy}")
    save(canvas, axes, "fit")


def _fill(axes: Axes, x: Floats, y: Floats, scores: Floats, palette: list[str]) -> None:
    """A region ends where its class's lead is zero, so a coarse grid still gives smooth edges."""
    second, first = np.moveaxis(np.partition(scores, -2, axis=-1)[..., -2:], -1, 0)
    winners = scores.argmax(axis=-1)
    for index in np.unique(winners):
        # The first of equal outputs wins, so a tie must count for it and against the others.
        own = scores[..., index]
        lead = np.where(winners == index, own - second + 1e-12, own - first - 1e-12)
        axes.contourf(x, y, lead, levels=[0, lead.max()], colors=palette[index], alpha=0.18)
        if len(palette) <= MOST_IN_LEGEND and lead.min() < 0:  # over the rows, which may be dense
            axes.contour(x, y, lead, levels=[0], colors="#555555", linewidths=0.5, zorder=3)


def _draw_rows(
    axes: Axes, split: Split, space: list[Dimension], palette: list[str], size: float, fill: str
) -> None:
    x, shown = space[0].place(split.data.x), split.shown
    y = (
        space[1].place(split.data.x)
        if len(space) == 2
        else jittered(split.data.y, seed=space[0].feature + 1)
    )
    for index in np.unique(split.data.y[shown]):
        rows = shown[split.data.y[shown] == index]
        axes.plot(
            x[rows],
            y[rows],
            _marker(index),
            color=palette[index],
            markersize=size,
            fillstyle=fill,
            markeredgewidth=0 if fill == "full" else size / 5,
        )


def _marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]
