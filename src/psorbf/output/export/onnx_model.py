"""The model as an ONNX graph in float64, step for step as `Model` computes it."""

import json
import math
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, ValueInfoProto, helper

from psorbf.arrays import Floats
from psorbf.data.dataset import Feature
from psorbf.data.words import is_bare_number, meaning, tidy
from psorbf.errors import UserError
from psorbf.forecasting.forecaster import Forecaster
from psorbf.model import Model
from psorbf.networks.network import FARTHEST, Metric, Network, Units, lift_centers
from psorbf.output.export.onnx_forecast import next_steps
from psorbf.output.export.onnx_graph import Graph, Value
from psorbf.output.files import write_bytes
from psorbf.version import __version__

# Old enough for the runtimes in use, whichever onnx package writes the file.
OPSET, IR_VERSION = 17, 8
MOST_BYTES = 2**31 - 2**20  # protobuf's limit
INPUT, PREDICTED, PROBABILITIES, ROWS = "features", "predicted", "probabilities", "rows"
HISTORY = "history"  # the input of a forecasting model


def write_onnx(model: Model, path: Path) -> str:
    write_bytes(path, _onnx_model(model).SerializeToString())
    message = f"Wrote {path}. Its input '{_input_name(model)}' takes unscaled float64 rows."
    if any(feature.categories for feature in model.input_columns):
        message += " Pass each category as its code, which is in the metadata under 'categories'."
    return message


def category_codes(feature: Feature) -> dict[str, float]:
    """Categories that are all numbers stand for themselves; others are counted from 0."""
    numbers = {category: meaning(category)[1] for category in feature.categories}
    if all(is_bare_number(text) and math.isfinite(value) for text, value in numbers.items()):
        return {text: tidy(value) for text, value in numbers.items()}
    return {category: code for code, category in enumerate(feature.categories)}


def _onnx_model(model: Model) -> ModelProto:
    graph, schema = Graph(), model.schema
    results = (
        _next_steps(graph, model, model.forecaster) if model.forecaster else _rows(graph, model)
    )
    if sum(len(constant.raw_data) for constant in graph.constants) > MOST_BYTES:
        raise UserError("The model is past ONNX's limit of 2 GB. Lower `adaptive.max_centers`.")

    features = _declare(_input_name(model), len(model.input_columns))
    onnx_model = helper.make_model(
        helper.make_graph(graph.nodes, model.kind, [features], results, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="psorbf",
        producer_version=__version__,
    )
    about = {
        "features": [feature.name for feature in model.input_columns],
        "categories": {f.name: category_codes(f) for f in model.input_columns if f.categories},
        "targets": schema.targets,
        "classes": schema.classes,
        "interval": model.interval_level,
    }
    helper.set_model_props(onnx_model, {key: json.dumps(value) for key, value in about.items()})
    return onnx_model


def _input_name(model: Model) -> Value:
    return HISTORY if model.forecaster else INPUT


def _rows(graph: Graph, model: Model) -> list[ValueInfoProto]:
    inputs = _inputs(graph, model, INPUT)
    outputs = _outputs(graph, model.network, inputs)
    if model.schema.classes:
        return _classes(graph, model, outputs)
    values = {PREDICTED: outputs} | _bounds(graph, model, inputs, outputs)
    return [_values(graph, model, value, name) for name, value in values.items()]


def _next_steps(graph: Graph, model: Model, forecaster: Forecaster) -> list[ValueInfoProto]:
    """The forecaster knows a category by its place, and the user and `_inputs` by its code."""

    def recoded(x: Value, features: tuple[Feature, ...], *, to_places: bool) -> Value:
        result = x
        for column, feature in enumerate(features):
            for pair in enumerate(category_codes(feature).values()):
                new, old = map(float, pair if to_places else pair[::-1])
                if new != old:
                    is_old = graph.op(
                        "Equal", x, np.where(np.arange(len(features)) == column, old, np.nan)
                    )
                    result = graph.op("Where", is_old, new, result)
        return result

    def network(x: Value) -> Value:
        x = recoded(x, model.schema.features, to_places=False)
        return _outputs(graph, model.network, _inputs(graph, model, x))

    history = recoded(HISTORY, forecaster.columns, to_places=True)
    results = next_steps(graph, forecaster, history, network)
    names = [graph.op("Reshape", value, [-1], name=name) for name, value in results.items()]
    shape = [forecaster.horizon]
    return [helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape) for name in names]


def _inputs(graph: Graph, model: Model, features: Value) -> Value:
    """`Encoder.apply`, with each category known by its code."""
    encoder = model.encoder
    fill, indicated = encoder.fill.copy(), np.zeros(len(encoder.fill))
    codes = [list(category_codes(feature).values()) for feature in model.schema.features]
    for at in np.flatnonzero(~encoder.is_numeric):
        known = codes[encoder.source[at]]
        fill[at], indicated[at] = known[int(fill[at])], known[encoder.category[at]]
    x = graph.op("Gather", features, encoder.source, axis=1)
    missing = [model.schema.features[source].missing for source in encoder.source]
    for numbers in zip_longest(*missing, fillvalue=np.nan):
        x = graph.op("Where", graph.op("Equal", x, np.array(numbers, float)), fill, x)
    x = graph.op("Where", graph.op("IsNaN", x), fill, x)
    if not encoder.is_numeric.all():
        indicators = graph.op("Cast", graph.op("Equal", x, indicated), to=TensorProto.DOUBLE)
        x = graph.op("Where", encoder.is_numeric, x, indicators)
    if encoder.log_floor.any():
        logs = graph.op("Log", graph.op("Max", x, encoder.log_floor))
        x = graph.op("Where", encoder.log_floor > 0, logs, x)
    x = graph.op("Div", graph.op("Sub", x, encoder.scaler.offset), encoder.scaler.scale)
    return x if encoder.components is None else graph.op("MatMul", x, encoder.components)


def _outputs(graph: Graph, network: Network, x: Value) -> Value:
    terms = []
    if network.linear is not None:
        terms.append(graph.op("MatMul", _clipped(graph, x, network.linear_limits), network.linear))
    x = _clipped(graph, x, network.limits)
    for group in network.groups:
        terms.append(graph.op("MatMul", _responses(graph, group, x), group.weights))
    total = graph.op("Sum", network.bias, *terms)
    return _floored(graph, network, total)


def _clipped(graph: Graph, x: Value, limits: Floats | None) -> Value:
    return x if limits is None else graph.op("Min", graph.op("Max", x, limits[0]), limits[1])


def _floored(graph: Graph, network: Network, values: Value) -> Value:
    return values if network.floor is None else graph.op("Max", values, network.floor)


def _bounds(graph: Graph, model: Model, inputs: Value, outputs: Value) -> dict[str, Value]:
    """`Intervals.bounds`, if the model has intervals."""
    if not (fit := model.intervals):
        return {}
    points = graph.op("Div", graph.op("Sub", inputs, fit.offset), fit.scale)
    squares = _lifted_product(graph, points, lift_centers(fit.anchors).T)
    distance = graph.op("Sqrt", graph.op("Max", graph.op("ReduceMin", squares, axes=[1]), 0.0))
    variables = graph.op("Concat", inputs, outputs, distance, axis=1)
    rises = []
    for starts, lengths, slopes in zip(fit.starts, fit.lengths, fit.slopes, strict=True):
        covered = graph.op("Min", graph.op("Max", graph.op("Sub", variables, starts), 0.0), lengths)
        rises.append(graph.op("MatMul", covered, slopes))
    noise = graph.op("Exp", graph.op("Sum", *rises))
    beyond = graph.op("Max", graph.op("Sub", distance, fit.reach), 0.0)
    margin = graph.op("Div", graph.op("Mul", beyond, beyond), graph.op("Add", beyond, 1.0))
    lower, upper = (
        graph.op("Sum", outputs, graph.op("Mul", noise, side), graph.op("Mul", margin, growth))
        for side, growth in ((fit.below, -fit.growth), (fit.above, fit.growth))
    )
    return {"lower": _floored(graph, model.network, lower), "upper": upper}


def _measured(graph: Graph, metric: Metric, x: Value) -> Value:
    bent = x
    for bend, turn in zip(metric.bends, metric.turns, strict=True):
        beyond = graph.op("Max", graph.op("Sub", x, bend), 0.0)
        bent = graph.op("Add", bent, graph.op("Mul", beyond, turn))
    if metric.mix is None:
        return graph.op("Mul", bent, metric.scale)
    return graph.op("MatMul", bent, metric.scale[:, None] * metric.mix)


def _scaled_squares(graph: Graph, units: Units, x: Value) -> Value:
    if units.norm == 1:
        # An input at a time, so that no tensor is larger than rows by units.
        total: Any = 0.0
        for index, centers in enumerate(units.centers.T):
            gaps = graph.op("Sub", graph.op("Gather", x, [index], axis=1), centers)
            total = graph.op("Add", total, graph.op("Abs", gaps))
        return graph.op("Pow", graph.op("Div", total, units.spreads), 2.0)
    return _lifted_product(graph, graph.op("Sub", x, units.origin), units.lifted_centers)


def _lifted_product(graph: Graph, x: Value, lifted_centers: Floats) -> Value:
    lifted = graph.op("Concat", x, graph.op("ReduceSumSquare", x, axes=[1]), axis=1)
    # The last row of the lifted centres meets a column of ones, so it is simply added.
    squares = graph.op("MatMul", lifted, lifted_centers[:-1])
    return graph.op("Add", squares, lifted_centers[-1])


def _responses(graph: Graph, units: Units, x: Value) -> Value:
    squares = _scaled_squares(
        graph, units, _measured(graph, units.metric, x) if units.metric else x
    )
    exponent = graph.op("Clip", squares, 0.0, FARTHEST ** (2 / units.shape))
    if units.shape != 2:
        exponent = graph.op("Pow", exponent, units.shape / 2)
    return graph.op("Exp", graph.op("Neg", exponent))


def _values(graph: Graph, model: Model, values: Value, name: str) -> ValueInfoProto:
    targets = len(model.schema.targets)
    if targets == 1:
        return _declare(graph.op("Squeeze", values, [1], name=name))
    return _declare(graph.op("Identity", values, name=name), targets)


def _classes(graph: Graph, model: Model, scores: Value) -> list[ValueInfoProto]:
    labels = _labels(model)
    if len(model.network.bias) == 1:
        scores = graph.op("Concat", graph.op("Sub", 1.0, scores), scores, axis=1)
    graph.op("Gather", labels, graph.op("ArgMax", scores, axis=1, keepdims=0), name=PREDICTED)
    sharpened = graph.op("Mul", scores, float(model.inverse_temperature))
    graph.op("Softmax", sharpened, axis=1, name=PROBABILITIES)
    label_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
    return [_declare(PREDICTED, kind=label_type), _declare(PROBABILITIES, len(labels))]


def _labels(model: Model) -> NDArray[Any]:
    labels = model.classes
    if all(isinstance(label, int | float) for label in labels.tolist()):
        labels = np.array(labels.tolist())  # whole numbers among fractions become floats too
    return labels if labels.dtype.kind in "bif" else np.array(list(map(str, labels)), object)


def _declare(name: Value, *columns: int, kind: int = TensorProto.DOUBLE) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, [ROWS, *columns])
