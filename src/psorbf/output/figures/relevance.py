"""relevance.png: how much each feature counts in the network's distances."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import panels, room_for, save
from psorbf.output.figures.style import BLUE
from psorbf.output.figures.ticks import name_ticks, percent

MOST_BARS = 25
BAR = 0.21  # inches


def draw_relevance(canvas: Canvas, relevance: Floats, names: Names) -> None:
    top = np.argsort(-relevance, kind="stable")[:MOST_BARS]
    labels, height = [names.feature(index) for index in top], BAR * max(len(top), 4)
    (axes,) = panels(canvas, [(1, height)], 4.2, left=room_for(labels))
    bars = axes.barh(range(len(top)), 100 * relevance[top], height=0.7, color=BLUE)
    axes.bar_label(bars, fmt="%.1f", padding=3, size=8)
    axes.set(xlabel="Relevance (%)", xmargin=0.12, ylim=(len(top) - 0.4, -0.6))
    name_ticks(axes.yaxis, labels)
    axes.grid(axis="x")
    title = "Feature relevance"
    if len(top) < len(relevance):
        together = percent(relevance[top].sum())
        title += f": the top {len(top)} of {len(relevance):,}, together {together}"
    axes.set_title(title)
    save(canvas, axes, "relevance")
