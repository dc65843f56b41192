"""The graph around a forecasting model's network, step for step as `Forecaster` computes it."""

from collections.abc import Callable

import numpy as np

from psorbf.forecasting.forecaster import Forecaster
from psorbf.forecasting.transform import BoxCox
from psorbf.output.export.onnx_graph import Graph, Value


def next_steps(
    graph: Graph, forecaster: Forecaster, history: Value, network: Callable[[Value], Value]
) -> Value:
    """(1, horizon), from `history` of (rows, columns) and the network of a lag table."""
    op, lags, structural = graph.op, forecaster.lags, forecaster.structural
    width = len(forecaster.columns)
    latest = op("Sub", op("Shape", history, end=1), 1 + forecaster.future_rows)
    transformed = _apply(graph, structural.transform, history)
    cells = op("Reshape", op("Where", np.arange(width) == 0, transformed, history), [-1])

    def at(rows: Value, columns: np.ndarray) -> Value:
        return op("Gather", cells, op("Add", op("Mul", rows, width), columns))

    def effect(rows: Value) -> Value:
        effects = structural.effects
        basis = op("Max", at(op("Unsqueeze", rows, [1]), effects.columns), effects.knots)
        return op("MatMul", basis, effects.weights)

    window = op("Add", latest, np.arange(1 - len(structural.taps), 1))
    window = op("Where", op("Less", window, 0), op("Mod", window, structural.period), window)
    past, weights = at(window, np.array(0)), structural.weights(forecaster.horizon)
    if len(structural.effects.knots):
        ahead = op("MatMul", op("Sub", past, effect(window)), weights)
        ahead = op("Add", ahead, effect(op("Add", latest, np.arange(forecaster.horizon) + 1)))
    else:
        ahead = op("MatMul", past, weights)

    values, bases = (at(op("Add", latest, k), lags.columns) for k in (lags.offsets, lags.bases))
    x, waves = op("Where", lags.has_base, op("Sub", values, bases), values), lags.periods > 0
    angles = op("Add", op("Mul", x, 2 * np.pi / np.where(waves, lags.periods, 1)), lags.phases)
    x = op("Unsqueeze", op("Where", waves, op("Sin", angles), x), [0])

    linear = op("Add", op("Add", ahead, forecaster.intercept), op("MatMul", x, forecaster.weights))
    outputs = network(x) if forecaster.is_plain else op("Add", network(x), at(latest, np.array(0)))
    centre = op("Add", linear, op("Mul", op("Sub", outputs, linear), forecaster.share))
    sides = (op(side, centre, forecaster.deviation) for side in ("Sub", "Add"))
    mean = op("Div", op("Add", *(_undo(graph, structural.transform, each) for each in sides)), 2.0)
    if not forecaster.is_nonnegative:
        return mean
    last_value = op("Gather", op("Reshape", history, [-1]), op("Mul", latest, width))
    return op("Where", op("Less", last_value, 0.0), mean, op("Max", mean, 0.0))


def _apply(graph: Graph, transform: BoxCox, values: Value) -> Value:
    op, power = graph.op, float(transform.power)
    if power == 1:
        return values
    ratio = op("Div", values, transform.knot)
    above = op("Max", ratio, 1.0)
    curve = op("Div", op("Sub", op("Pow", above, power), 1.0), power) if power else op("Log", above)
    return op("Add", curve, op("Min", op("Sub", ratio, 1.0), 0.0))


def _undo(graph: Graph, transform: BoxCox, transformed: Value) -> Value:
    op, power = graph.op, float(transform.power)
    if power == 1:
        return transformed
    above = op("Max", transformed, 0.0)
    curve = (
        op("Pow", op("Add", op("Mul", above, power), 1.0), 1 / power) if power else op("Exp", above)
    )
    return op("Mul", op("Add", curve, op("Min", transformed, 0.0)), transform.knot)
