"""The graph around a forecasting model's network, step for step as `Forecaster` computes it."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from onnx import TensorProto

from psorbf.arrays import Floats, Ints
from psorbf.forecasting import recovery
from psorbf.forecasting.forecaster import RECENT, STEADY_SHARE, Forecaster
from psorbf.forecasting.outliers import LATELY, SPAN
from psorbf.forecasting.structural import Structural
from psorbf.forecasting.transform import BoxCox
from psorbf.output.export.onnx_graph import Graph, Value


def next_steps(
    graph: Graph, forecaster: Forecaster, history: Value, network: Callable[[Value], Value]
) -> dict[str, Value]:
    """`Forecaster.predictions` at the end of `history`, given the network of a lag table."""
    op, lags, transform = graph.op, forecaster.lags, forecaster.structural.transform
    width = len(forecaster.columns)
    latest = op("Sub", op("Shape", history, end=1), 1 + forecaster.future_rows)
    model, is_target = forecaster.structural, np.arange(width) == 0
    given = _apply(graph, transform, op("Gather", history, 0, axis=1))
    rest, effects = given, []
    if len(model.effects.knots):
        basis = op("Max", op("Gather", history, model.effects.columns, axis=1), model.effects.knots)
        effect = op("MatMul", basis, model.effects.weights)
        future = op("Add", latest, np.arange(1, forecaster.horizon + 1))
        rest, effects = op("Sub", given, effect), [op("Gather", effect, future)]
    excesses = _excess(graph, rest, latest, model.outlier_limit)
    values = op("Where", is_target, op("Unsqueeze", op("Sub", given, excesses), [1]), history)
    ahead, errors, has_error = _structural(graph, forecaster, op("Sub", rest, excesses), latest)
    excess = op("Gather", excesses, latest)
    excess = op("Where", op("Greater", op("Abs", excess), float(model.passing_size)), excess, 0.0)
    ahead = op("Sum", ahead, excess, *effects)

    def at(table: Value, offsets: Ints | int, columns: Ints | int = 0) -> Value:
        places = op("Add", op("Mul", op("Add", latest, offsets), width), columns)
        return op("Gather", op("Reshape", table, [-1]), places)

    x, waves = at(values, lags.offsets, lags.columns), lags.periods > 0
    x = op("Where", lags.has_base, op("Sub", x, at(values, lags.bases, lags.columns)), x)
    angles = op("Add", op("Mul", x, 2 * np.pi / np.where(waves, lags.periods, 1)), lags.phases)
    x = op("Unsqueeze", op("Where", waves, op("Sin", angles), x), [0])
    regression = op("Add", op("MatMul", x, forecaster.weights), forecaster.intercept)
    linear = op("Add", ahead, _faded(graph, regression, forecaster.largest_regression))
    level = op("Add", at(values, 0), excess)
    departure = op("Sub", op("Add", network(x), 0.0 if forecaster.is_plain else level), linear)
    departure = _faded(graph, departure, forecaster.largest_departure)
    centre = op("Add", linear, op("Mul", departure, forecaster.share))

    def either_side(reach: Value | Floats) -> list[Value]:
        return [_undo(graph, transform, op(side, centre, reach)) for side in ("Sub", "Add")]

    mean = op("Div", op("Add", *either_side(forecaster.deviation)), 2.0)
    results = {"predicted": mean}
    if band := forecaster.band:
        total, count = (op("MatMul", each, RECENT) for each in (op("Abs", errors), has_error))
        recent = op("Div", total, op("Mul", count, band.usual_error))
        recent = op("Where", op("Equal", count, 0.0), 1.0, recent)
        scale = op("Add", op("Mul", recent, 1 - STEADY_SHARE), STEADY_SHARE)
        lower, upper = either_side(op("Add", op("Mul", scale, band.reach), op("Abs", excess)))
        results |= {"lower": op("Min", lower, mean), "upper": op("Max", upper, mean)}
    if not forecaster.is_nonnegative:
        return results
    floor = op("Where", op("Greater", _undo(graph, transform, level), -1e-12), 0.0, -np.inf)
    return {name: op("Max", each, floor) for name, each in results.items()}


def _excess(graph: Graph, column: Value, latest: Value, limit: float) -> Value:
    op, last = graph.op, graph.op("Squeeze", latest)
    rows = op("Range", 0, op("Squeeze", op("Shape", column)), 1)
    starts = op("Unsqueeze", op("Max", op("Sub", rows, SPAN - 1), 0), [1])
    windows = op("Gather", column, op("Min", op("Add", starts, np.arange(SPAN)), last))
    # TopK has a second output, so the median is taken as the least of each majority's greatest.
    majorities = op("Gather", windows, list(combinations(range(SPAN), SPAN // 2 + 1)), axis=1)
    greatest = op("ReduceMax", majorities, axes=[2], keepdims=0)
    deviations = op("Sub", column, op("ReduceMin", greatest, axes=[1], keepdims=0))
    sizes, back = op("Abs", deviations), np.arange(len(LATELY))[::-1]
    padded = op("Concat", np.zeros(len(LATELY)), sizes, axis=0)
    lately = op("MatMul", op("Gather", padded, op("Add", op("Unsqueeze", rows, [1]), back)), LATELY)
    return op("Where", op("Greater", sizes, op("Max", lately, limit)), deviations, 0.0)


def _structural(
    graph: Graph, forecaster: Forecaster, rest: Value, latest: Value
) -> tuple[Value, Value, Value]:
    """The forecast of `rest`, its one-step errors from the latest back, and which there are."""
    op, model, horizon = graph.op, forecaster.structural, forecaster.horizon

    def window(ends: Value, length: int) -> Value:
        rows = op("Add", op("Unsqueeze", ends, [1]), np.arange(1 - length, 1))
        sources = op("Where", op("Less", rows, 0), op("Mod", rows, model.period), rows)
        back = op("Cast", op("Sub", rows, sources), to=TensorProto.DOUBLE)
        return op("Add", op("Gather", rest, sources), op("Mul", back, model.drift))

    ahead = op("MatMul", window(latest, len(model.taps)), model.weights(horizon))
    rows = op("Sub", latest, np.arange(len(RECENT)))
    has_error = op("Cast", op("GreaterOrEqual", rows, model.period), to=TensorProto.DOUBLE)
    errors = op("MatMul", window(rows, len(model.taps) + 1), np.append(-model.taps, 1))
    errors = op("Mul", errors, has_error)
    if not model.error_variance:
        return ahead, errors, has_error
    expected = op("Pow", _recurrence(graph, errors, model), np.arange(1.0, horizon + 1))
    expected = op("Mul", expected, op("Gather", errors, 0))
    responses = recovery.responses(model.impulse(horizon), horizon)
    ahead = op("Add", ahead, op("MatMul", expected, responses))
    changes = op("Mul", op("MatMul", window(rows, 2), np.array([-1.0, 1.0])), has_error)
    shares = [_persistence_share(graph, errors, changes, model, each) for each in model.contests]
    given_way = op("Mul", op("Max", *shares), op("Sub", window(latest, 1), ahead))
    return op("Add", ahead, given_way), errors, has_error


def _persistence_share(
    graph: Graph, errors: Value, changes: Value, model: Structural, contest: recovery.Contest
) -> Value:
    op, windows = graph.op, np.arange(len(contest.memory))[:, None] + np.arange(contest.steps)

    def squares(one_step: Value, matrix: Floats) -> Value:
        by_step = op("MatMul", op("Gather", one_step, windows), matrix)
        return op("MatMul", op("Mul", by_step, by_step), np.ones(contest.steps))

    of_errors, of_changes, margin = contest.terms(model.impulse(1), model.error_variance)
    ours, theirs = squares(errors, of_errors), squares(changes, of_changes)
    losses = op("Div", op("Sub", ours, theirs), op("Sum", ours, theirs, margin))
    return _ramp(graph, op("MatMul", losses, contest.memory), contest.begins, contest.is_full)


def _recurrence(graph: Graph, errors: Value, model: Structural) -> Value:
    op, places = graph.op, np.arange(len(recovery.MEMORY))
    newer, older = op("Gather", errors, places), op("Gather", errors, places + 1)
    squares = op("Add", op("Mul", newer, newer), op("Mul", older, older))
    inertia = recovery.INERTIA * model.error_variance
    size = op("Add", op("MatMul", squares, recovery.MEMORY / 2), inertia)
    correlation = op("Div", op("MatMul", op("Mul", newer, older), recovery.MEMORY), size)
    bar = op("Max", op("MatMul", op("Abs", older), recovery.EARLIER), model.largest_error)
    latest = op("Div", op("Abs", op("Gather", errors, 0)), bar)
    surprise = _ramp(graph, latest, 1, 1 + recovery.SURPRISE)
    return op("Max", _ramp(graph, correlation, recovery.BEGINS, recovery.IS_FULL), surprise)


def _faded(graph: Graph, correction: Value, largest: Floats) -> Value:
    size = graph.op("Div", graph.op("Abs", correction), largest)
    return graph.op("Mul", correction, _ramp(graph, size, recovery.FADING, 1))


def _ramp(graph: Graph, values: Value, at_zero: float, at_one: float) -> Value:
    share = graph.op("Div", graph.op("Sub", values, float(at_zero)), float(at_one - at_zero))
    return graph.op("Clip", share, 0.0, 1.0)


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
