"""The graph around a forecasting model's network, step for step as `Forecaster` computes it."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from psorbf.arrays import Floats, Ints
from psorbf.forecasting import recovery
from psorbf.forecasting.forecaster import RECENT, STEADY_SHARE, Forecaster
from psorbf.forecasting.transform import BoxCox
from psorbf.output.export.onnx_graph import Graph, Value


def next_steps(
    graph: Graph, forecaster: Forecaster, history: Value, network: Callable[[Value], Value]
) -> dict[str, Value]:
    """`Forecaster.predictions` at the end of `history`, given the network of a lag table."""
    op, lags, transform = graph.op, forecaster.lags, forecaster.structural.transform
    width = len(forecaster.columns)
    latest = op("Sub", op("Shape", history, end=1), 1 + forecaster.future_rows)
    values = op("Where", np.arange(width) == 0, _apply(graph, transform, history), history)
    ahead, errors, has_error = _structural(graph, forecaster, values, latest)

    def at(table: Value, offsets: Ints | int, columns: Ints | int = 0) -> Value:
        places = op("Add", op("Mul", op("Add", latest, offsets), width), columns)
        return op("Gather", op("Reshape", table, [-1]), places)

    x, waves = at(values, lags.offsets, lags.columns), lags.periods > 0
    x = op("Where", lags.has_base, op("Sub", x, at(values, lags.bases, lags.columns)), x)
    angles = op("Add", op("Mul", x, 2 * np.pi / np.where(waves, lags.periods, 1)), lags.phases)
    x = op("Unsqueeze", op("Where", waves, op("Sin", angles), x), [0])
    linear = op("Sum", ahead, forecaster.intercept, op("MatMul", x, forecaster.weights))
    outputs = network(x) if forecaster.is_plain else op("Add", network(x), at(values, 0))
    centre = op("Add", linear, op("Mul", op("Sub", outputs, linear), forecaster.share))

    def either_side(reach: Value | Floats) -> list[Value]:
        return [_undo(graph, transform, op(side, centre, reach)) for side in ("Sub", "Add")]

    mean = op("Div", op("Add", *either_side(forecaster.deviation)), 2.0)
    results = {"predicted": mean}
    if band := forecaster.band:
        total, count = (op("MatMul", each, RECENT) for each in (op("Abs", errors), has_error))
        recent = op("Div", total, op("Mul", count, band.usual_error))
        recent = op("Where", op("Equal", count, 0.0), 1.0, recent)
        scale = op("Add", op("Mul", recent, 1 - STEADY_SHARE), STEADY_SHARE)
        lower, upper = either_side(op("Mul", scale, band.reach))
        results |= {"lower": op("Min", lower, mean), "upper": op("Max", upper, mean)}
    if not forecaster.is_nonnegative:
        return results
    floor = op("Where", op("Less", at(history, 0), 0.0), -np.inf, 0.0)
    return {name: op("Max", each, floor) for name, each in results.items()}


def _structural(
    graph: Graph, forecaster: Forecaster, values: Value, latest: Value
) -> tuple[Value, Value, Value]:
    """Its forecast, its one-step errors from the latest back, and which of those there are."""
    op, model, steps = graph.op, forecaster.structural, np.arange(1, forecaster.horizon + 1)
    rest, weights = op("Gather", values, 0, axis=1), model.weights(forecaster.horizon)
    terms = []
    if len(model.effects.knots):
        basis = op("Max", op("Gather", values, model.effects.columns, axis=1), model.effects.knots)
        effect = op("MatMul", basis, model.effects.weights)
        rest = op("Sub", rest, effect)
        terms.append(op("Gather", effect, op("Add", latest, steps)))

    def window(ends: Value, length: int) -> Value:
        rows = op("Add", op("Unsqueeze", ends, [1]), np.arange(1 - length, 1))
        sources = op("Where", op("Less", rows, 0), op("Mod", rows, model.period), rows)
        back = op("Cast", op("Sub", rows, sources), to=TensorProto.DOUBLE)
        return op("Add", op("Gather", rest, sources), op("Mul", back, model.drift))

    terms.append(op("MatMul", window(latest, len(model.taps)), weights))
    rows = op("Sub", latest, np.arange(len(RECENT)))
    has_error = op("Cast", op("GreaterOrEqual", rows, model.period), to=TensorProto.DOUBLE)
    errors = op("MatMul", window(rows, len(model.taps) + 1), np.append(-model.taps, 1))
    errors = op("Mul", errors, has_error)
    if model.error_variance:
        expected = op("Pow", _recurrence(graph, errors, model.error_variance), steps.astype(float))
        expected = op("Mul", expected, op("Gather", errors, 0))
        terms.append(op("MatMul", expected, recovery.responses(weights)))
    ahead = op("Sum", *terms)
    if model.may_give_way:
        changes = op("Mul", op("MatMul", window(rows, 2), np.array([-1.0, 1.0])), has_error)
        share = _persistence_share(graph, errors, changes, model.error_variance)
        ahead = op("Add", ahead, op("Mul", share, op("Sub", window(latest, 1), ahead)))
    return ahead, errors, has_error


def _persistence_share(graph: Graph, errors: Value, changes: Value, usual_variance: float) -> Value:
    op, places = graph.op, np.arange(len(recovery.CONTEST))
    ours, theirs = (op("Pow", op("Gather", each, places), 2.0) for each in (errors, changes))
    sizes = op("Sum", ours, theirs, recovery.MARGIN * usual_variance)
    losses = op("Div", op("Sub", ours, theirs), sizes)
    return op("Clip", op("MatMul", losses, recovery.CONTEST / recovery.LOST), 0.0, 1.0)


def _recurrence(graph: Graph, errors: Value, usual_variance: float) -> Value:
    op, places = graph.op, np.arange(len(recovery.MEMORY))
    newer, older = op("Gather", errors, places), op("Gather", errors, places + 1)
    squares = op("Add", op("Mul", newer, newer), op("Mul", older, older))
    size = op("Add", op("MatMul", squares, recovery.MEMORY / 2), recovery.INERTIA * usual_variance)
    correlation = op("Div", op("MatMul", op("Mul", newer, older), recovery.MEMORY), size)
    share = op("Div", op("Sub", correlation, recovery.BEGINS), recovery.IS_FULL - recovery.BEGINS)
    return op("Clip", share, 0.0, 1.0)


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
