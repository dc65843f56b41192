"""A small Gaussian network written out in full, to be evaluated by hand on raw features."""

from typing import Any

import numpy as np

from psorbf.data.encoder import NUMERIC
from psorbf.model import Model

FORMULA = (
    "output = bias + sum over units of "
    "weights * exp(-sum over inputs of ((x - center) / scale)^2 / (2 * width^2))"
)
WITH_PCA = (
    "output = bias + sum over units of "
    "weights * exp(-sum over components of (z - center)^2 / (2 * width^2)), "
    "z = sum over inputs of loadings * (x - offset) / scale"
)
WITH_LOGS = ", x = ln(max(value, log_floor)) for an input that has a log_floor"


def written_out(model: Model) -> dict[str, Any]:
    """`center` has an entry for each input or component; `weights` and `bias` for each output."""
    (units,), bias = model.network.groups, model.network.bias
    encoder = model.encoder
    formula, centers = WITH_PCA, units.centers
    if encoder.components is None:
        formula, centers = FORMULA, encoder.scaler.undo(centers)
    return {
        "formula": formula + WITH_LOGS * bool(encoder.log_floor.any()),
        "inputs": [_input(model, index) for index in range(len(encoder.source))],
        # Two classes share one output, which stands for the second.
        "outputs": model.schema.classes[-len(bias) :] or model.schema.targets,
        "units": [
            {"center": center, "width": spread / np.sqrt(2), "weights": weights}
            for center, spread, weights in zip(centers, units.spreads, units.weights, strict=True)
        ],
        "bias": bias,
    }


def _input(model: Model, index: int) -> dict[str, Any]:
    """With a `category`, the input is 1 when the feature has that value and otherwise 0."""
    encoder = model.encoder
    feature, code = model.schema.features[encoder.source[index]], encoder.category[index]
    fill = encoder.fill[index]
    more = {"log_floor": encoder.log_floor[index]} if encoder.log_floor[index] else {}
    if encoder.components is not None:
        more |= {"offset": encoder.scaler.offset[index], "loadings": encoder.components[index]}
    return {
        "feature": feature.name,
        "category": None if code == NUMERIC else feature.categories[code],
        "scale": encoder.scaler.scale[index],
        "if_missing": fill if code == NUMERIC else float(fill == code),
        **more,
    }
