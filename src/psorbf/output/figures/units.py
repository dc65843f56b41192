"""units.png: what each hidden unit of an evolved network does."""

from dataclasses import replace

import numpy as np

from psorbf.experiment.run import Result
from psorbf.model import Model
from psorbf.networks.classes import encode
from psorbf.networks.network import Network
from psorbf.output.figures.canvas import Canvas
from psorbf.output.figures.names import Names
from psorbf.output.figures.panels import (
    Entry,
    color_bar,
    legend_beside,
    legend_key,
    panels,
    room_for,
    save,
)
from psorbf.output.figures.space import Dimension, grid_outputs, outputs_at
from psorbf.output.figures.splits import Split, marker_size, with_count
from psorbf.output.figures.style import BLUE, DASHES, GREY, INK, colors
from psorbf.output.figures.ticks import name_ticks, number

MOST_OUTPUTS = 6
MOST_INPUTS = 24
MOST_IN_LEGEND = 30
# Units get their own panel once they, or the way to zero, are this many times the data's range.
DWARFING = 4


def draw_units(
    canvas: Canvas, run: Result, train: Split, names: Names, space: list[Dimension]
) -> None:
    if len(space) == 1 and not space[0].categories:
        _draw_contributions(canvas, run.model, train, names, space[0])
    else:
        _draw_profiles(canvas, run, train, names)


def single_units(model: Model) -> list[Model]:
    """A model for each unit alone. Their outputs and the bias add up to the network's."""
    (group,) = model.network.groups
    units = [
        replace(
            group,
            centers=group.centers[[n]],
            spreads=group.spreads[[n]],
            weights=group.weights[[n]],
        )
        for n in range(len(group.centers))
    ]
    no_bias = np.zeros_like(model.network.bias)
    return [replace(model, network=Network((unit,), no_bias)) for unit in units]


def _draw_contributions(
    canvas: Canvas, model: Model, train: Split, names: Names, line: Dimension
) -> None:
    classes = len(model.schema.classes)
    truth = encode(train.data.y, classes) if classes else train.data.y
    labels = [f"Output for {name}" for name in names.classes[:classes]] or names.targets
    labels = labels[-truth.shape[1] :][:MOST_OUTPUTS]  # two classes have only the second's
    fit, bias = grid_outputs(model, [line]), model.network.bias
    parts = np.array([grid_outputs(unit, [line]) for unit in single_units(model)])
    reach = np.maximum(np.abs(parts).max(axis=(0, 1)), np.abs(truth).max(axis=0))
    apart = bool((reach > DWARFING * np.ptp(truth, axis=0)).any())

    rows = [(1, 2.0 if apart or len(labels) > 1 else 3.3)] * len(labels) * (1 + apart)
    all_axes = panels(canvas, rows, 5, gap=(0, 0.8 if apart else 0.6), right=2.5)
    x, shown = line.place(train.data.x), train.shown
    for output, label in enumerate(labels):
        whole, units = all_axes[(1 + apart) * output], all_axes[(1 + apart) * output + apart]
        size = marker_size(len(shown))
        whole.plot(
            x[shown], truth[shown, output], "o", color=GREY, ms=size, fillstyle="none", mew=0.7
        )
        (curve,) = whole.plot(line.places, fit[:, output], color=INK, zorder=3)
        entries: list[Entry] = [(legend_key(GREY, "o", "none"), train.label), (curve, "Network")]
        if apart:
            units.set_title(f"The units, to which a bias of {number(bias[output])} is added")
        else:
            entries.append((units.axhline(bias[output], color=GREY, linewidth=0.8), "Bias"))
        for index, color in enumerate(colors(len(parts))):
            dash = DASHES[1 + index % (len(DASHES) - 1)]
            (part,) = units.plot(line.places, parts[index, :, output], dash, color=color, lw=1.2)
            if len(parts) <= MOST_IN_LEGEND:
                entries.append((part, f"Unit {index + 1}"))
        units.set_ylabel("Contribution")
        whole.set_ylabel(label)
    for axes in all_axes:
        line.label(axes.xaxis)
    title = f"The network as the sum of its bias and {len(parts)} unit{'s' * (len(parts) > 1)}"
    all_axes[0].set_title(with_count(title, len(labels), truth.shape[1], "outputs"))
    legend_beside(all_axes[0], entries)
    save(canvas, all_axes[0], "units")


def _draw_profiles(canvas: Canvas, run: Result, train: Split, names: Names) -> None:
    """A row for each unit: where it sits, how wide it is and how much it moves the outputs."""
    (group,) = run.model.network.groups
    inputs, sample = run.prepared.problem.x, train.data.x[train.shown]
    places = 100 * (group.centers - inputs.min(axis=0)) / np.ptp(inputs, axis=0)
    # The inputs in which the centres differ most are those that tell the units apart.
    shown = np.sort(np.argsort(-places.std(axis=0), kind="stable")[:MOST_INPUTS])
    labels = [_input_name(run.model, names, index) for index in shown]
    effects = [
        np.sqrt(outputs_at(unit, sample).var(axis=0).mean()) for unit in single_units(run.model)
    ]

    units, height = np.arange(len(places)), float(np.clip(0.26 * len(places), 0.8, 4))
    gap = (0.3, 0.6 + 0.7 * room_for(labels))
    centers, spreads, sizes = panels(
        canvas, [(1, height), (2, height)], 5.2, gap, left=room_for(labels)
    )
    mesh = centers.pcolormesh(
        np.arange(len(shown)), units, places[:, shown], vmin=0, vmax=100, ec="white"
    )
    color_bar(centers, mesh, "% of the range")
    name_ticks(centers.xaxis, labels)
    centers.set_title(
        with_count("Centres within the training data", len(shown), places.shape[1], "inputs")
    )
    spreads.barh(units, group.spreads, height=0.7, color=BLUE)
    spreads.set(title="Spread", xlabel="In scaled inputs")
    sizes.barh(units, effects, height=0.7, color=BLUE)
    sizes.set(title="Contribution to the outputs", xlabel="Standard deviation over rows", yticks=[])
    for axes in (centers, spreads, sizes):
        axes.set_ylim(len(units) - 0.5, -0.5)
    for axes in (centers, spreads):
        name_ticks(axes.yaxis, [f"Unit {index + 1}" for index in units])
    save(canvas, centers, "units")


def _input_name(model: Model, names: Names, index: int) -> str:
    encoder = model.encoder
    feature = encoder.source[index]
    if encoder.is_numeric[index]:
        return names.feature(feature)
    return f"{names.feature(feature)} = {names.categories(feature)[encoder.category[index]]}"
