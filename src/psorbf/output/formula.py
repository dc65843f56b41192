"""A small Gaussian network written out in full, to be evaluated by hand on raw features."""

from typing import Any

import numpy as np

from psorbf.data.encoder import NUMERIC
from psorbf.model import Model

FORMULA = (
    "output = bias + sum over units of "
    "weights * exp(-sum over inputs of ((x - center) / scale)^2 / (2 * width^2))"
)


def written_out(model: Model) -> dict[str, Any]:
    """`center` has an entry for each input; `weights` and `bias` have one for each output."""
    (units,), bias = model.network.groups, model.network.bias
    centers = model.encoder.scaler.undo(units.centers)
    return {
        "formula": FORMULA,
        "inputs": [_input(model, index) for index in range(centers.shape[1])],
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
    return {
        "feature": feature.name,
        "category": None if code == NUMERIC else feature.categories[code],
        "scale": encoder.scaler.scale[index],
        "if_missing": fill if code == NUMERIC else float(fill == code),
    }
