"""A `.mat` file of the model's arrays, and beside it the function that predicts from them."""

import re
import zlib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat

from psorbf.data.dataset import Label
from psorbf.data.words import GAPS_IN_CATEGORIES, meaning
from psorbf.errors import UserError
from psorbf.forecasting import outliers, recovery
from psorbf.forecasting.forecaster import RECENT, STEADY_SHARE, Forecaster
from psorbf.intervals.width import Intervals
from psorbf.model import Model
from psorbf.networks.network import Units
from psorbf.output.files import whole_file

LONGEST_STEM = 40  # MATLAB's names have at most 63 characters


def write_matlab(model: Model, path: Path) -> str:
    name = function_name(path)
    script, code = path.with_name(f"{name}.m"), _code(model, name, path)
    _check_replaceable(script, code)
    # Nested, so that neither file appears if the other cannot be written.
    with whole_file(script) as code_stream:
        code_stream.write(code)
        with whole_file(path) as stream:
            savemat(stream, _variables(model), oned_as="row")
    results = "[predicted, ~, low, high]" if model.interval_level else "predicted"
    results = "[predicted, probabilities]" if model.schema.classes else results
    return (
        f"Wrote {path} and {script}. Keep them together, and in MATLAB or Octave run\n"
        f"{results} = {name}(X);"
    )


def function_name(path: Path) -> str:
    """The prefix keeps it from being a keyword or hiding one of MATLAB's own functions."""
    stem = "_".join(re.findall("[A-Za-z0-9_]+", path.stem))[:LONGEST_STEM]
    if stem != path.stem:
        # Two names in Chinese, say, must not end as the same function.
        stem = f"{stem}_{zlib.crc32(_utf8(path.stem)):08x}".lstrip("_")
    return f"predict_{stem}"


def _code(model: Model, name: str, path: Path) -> bytes:
    parts = ["template.m", "forecast.m"] if model.forecaster else ["template.m"]
    template = "".join((files("psorbf.output.export") / each).read_text("ascii") for each in parts)
    file_bytes = " ".join(map(str, _utf8(path.name)))
    return template.replace("FUNCTION_NAME", name).replace("FILE_BYTES", file_bytes).encode()


def _check_replaceable(script: Path, code: bytes) -> None:
    try:
        is_ours = script.read_bytes().splitlines() == code.splitlines()
    except OSError:
        is_ours = not script.exists()
    if not is_ours:
        raise UserError(
            f"{script} already exists, and differs from the function that would replace it. "
            "Move or delete it, or give --output another name."
        )


def _variables(model: Model) -> dict[str, Any]:
    """Indices count from 1, so a numeric input's category is 0."""
    schema, encoder = model.schema, model.encoder
    features = model.input_columns
    forecaster = {"forecaster": _forecaster(model.forecaster)} if model.forecaster else {}
    return forecaster | {
        "kind": model.kind,
        "features": _texts(feature.name for feature in features),
        "targets": _texts(schema.targets),
        "classes": _classes(schema.classes),
        "categories": _cell(_texts(feature.categories) for feature in features),
        "category_numbers": _cell(
            np.array([meaning(category)[1] for category in feature.categories])
            for feature in features
        ),
        "missing": _cell(np.array(feature.missing, float) for feature in features),
        "gaps": _texts(["", *sorted(GAPS_IN_CATEGORIES)]),
        "source": encoder.source + 1.0,
        "category": encoder.category + 1.0,
        "fill": encoder.fill + ~encoder.is_numeric,
        "log_floor": encoder.log_floor,
        "offset": encoder.scaler.offset,
        "scale": encoder.scaler.scale,
        "components": np.empty((0, 0)) if encoder.components is None else encoder.components,
        "groups": _cell(map(_group, model.network.groups)),
        "bias": model.network.bias,
        "linear": _or_empty(model.network.linear),
        "limits": _or_empty(model.network.limits),
        "linear_limits": _or_empty(model.network.linear_limits),
        "floor": _or_empty(model.network.floor),
        "sharpness": float(model.inverse_temperature),
        "intervals": _intervals(model.intervals),
    }


def _forecaster(forecaster: Forecaster) -> dict[str, Any]:
    structural, effects = forecaster.structural, forecaster.structural.effects
    own = "weights intercept share deviation is_plain is_nonnegative rows_needed future_rows"
    own += " largest_regression largest_departure"
    impulse = structural.impulse(forecaster.horizon)
    fields = {name: getattr(forecaster, name) for name in own.split()}
    fields |= vars(forecaster.lags) | vars(structural.transform)
    fields |= vars(forecaster.band) if forecaster.band else {"level": []}
    fields |= {
        "columns": forecaster.lags.columns + 1,
        "is_category": [bool(each.categories) for each in forecaster.columns],
        "filter": structural.weights(forecaster.horizon),
        "period": structural.period,
        "recent": RECENT,
        "steady_share": STEADY_SHARE,
        "memory": recovery.MEMORY,
        "inertia": recovery.INERTIA * structural.error_variance,
        "begins": recovery.BEGINS,
        "is_full": recovery.IS_FULL,
        "responses": recovery.responses(impulse, forecaster.horizon),
        "drift": structural.drift,
        "largest_error": structural.largest_error,
        "surprise": recovery.SURPRISE,
        "fading": recovery.FADING,
        "outlier_limit": structural.outlier_limit,
        "lately": outliers.LATELY,
        "earlier": recovery.EARLIER,
        "passing_size": structural.passing_size,
        "span": outliers.SPAN,
        "effect_columns": effects.columns[None] + 1,
        "effect_knots": effects.knots[None],
        "effect_weights": effects.weights[None],
    }
    contests = []
    for contest in structural.contests:
        ours, theirs, margin = contest.terms(impulse, structural.error_variance)
        contests.append(vars(contest) | {"ours": ours, "theirs": theirs, "margin": margin})
    return _doubles(fields) | {"contests": _cell(map(_doubles, contests))}


def _doubles(fields: dict[str, Any]) -> dict[str, Any]:
    """One integer or single among MATLAB's operands would make the whole result one."""
    return {name: np.asarray(values, np.float64) for name, values in fields.items()}


def _group(units: Units) -> dict[str, Any]:
    metric, nothing = units.metric, np.empty((0, 0))
    fields = {
        "centers": units.centers,
        "spreads": units.spreads,
        "weights": units.weights,
        "shape": units.shape,
        "norm": units.norm,
        "bends": metric.bends if metric else nothing,
        "turns": metric.turns if metric else nothing,
        "scale": metric.scale if metric else np.ones(units.centers.shape[1]),
        "mix": metric.mix if metric and metric.mix is not None else nothing,
    }
    return _doubles(fields)


def _intervals(intervals: Intervals | None) -> Any:
    if intervals is None:
        return np.empty((0, 0))
    return vars(intervals) | {"slopes": _cell(intervals.slopes)}


def _or_empty(values: NDArray[Any] | None) -> NDArray[Any]:
    return np.empty((0, 0)) if values is None else values


def _classes(labels: tuple[Label, ...]) -> NDArray[Any]:
    if any(isinstance(label, str) or float(label) != label for label in labels):
        return _texts(map(str, labels))
    return np.array(labels, bool if labels and isinstance(labels[0], bool) else np.float64)


def _texts(texts: Iterable[str]) -> NDArray[Any]:
    """As bytes, because MATLAB and Octave read a `.mat` file's characters differently."""
    return _cell(np.frombuffer(_utf8(text), np.uint8) for text in texts)


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _cell(items: Iterable[Any]) -> NDArray[Any]:
    return np.fromiter(items, object)
