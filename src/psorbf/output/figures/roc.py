"""roc.png: each class against the rest, on the test rows if they allow it."""

import numpy as np
from matplotlib.collections import LineCollection

from psorbf.experiment.metrics import roc_curve
from psorbf.model import Model
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import Entry, legend_beside, panels, room_for, save
from psorbf.output.figures.splits import Split
from psorbf.output.figures.style import DASHES, GREY, PALETTE

SIDE = 3.4
WORST_NAMED = 5  # when there are more classes than colours


def draw_roc(canvas: Canvas, model: Model, splits: list[Split], names: Names) -> None:
    usable = [split for split in splits if np.isfinite(split.metrics["auc"])]
    if not usable:
        return
    split = usable[-1]
    truth, likelihoods = split.data.y, model.probabilities(split.outputs)
    present = [int(index) for index in np.unique(truth) if index < likelihoods.shape[1]]
    if len(names.classes) == 2:
        present = [1]  # the other curve is its mirror image
    curves = {index: roc_curve(truth == index, likelihoods[:, index]) for index in present}
    areas = {index: np.trapezoid(true, false) for index, (false, true) in curves.items()}
    named = present
    if len(present) > len(PALETTE):
        named = sorted(present, key=areas.__getitem__)[:WORST_NAMED]

    (axes,) = panels(canvas, [(1, SIDE)], SIDE, right=room_for(names.classes) + 2)
    entries: list[Entry] = []
    for place, index in enumerate(named):
        (line,) = axes.plot(*curves[index], DASHES[place % len(DASHES)], c=PALETTE[place], zorder=3)
        entries.append((line, f"{names.class_in_legend(index)} (AUC {areas[index]:.3f})"))
    if others := [np.column_stack(curves[index]) for index in present if index not in named]:
        lines = axes.add_collection(LineCollection(others, colors="#bbbbbb", linewidths=0.7))
        entries.append((lines, f"{len(others)} classes with a higher AUC"))
    (chance,) = axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.9)
    legend_beside(axes, [*entries, (chance, "Chance")])

    score = "AUC" if len(names.classes) == 2 else "each class against the rest, mean AUC"
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    axes.set_title(f"{split.name} ROC: {score} {split.metrics['auc']:.3f}")
    save(canvas, axes, "roc")
