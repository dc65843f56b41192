"""From features to a network's inputs: fill gaps, expand categories, scale."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Scaling
from psorbf.data.dataset import Schema
from psorbf.data.scaling import Scaler, fit_scaler
from psorbf.errors import UserError

NUMERIC = -1
# No unit responds this far out, and squared distances stay finite.
FAR_AWAY = 1e30


@dataclass(frozen=True)
class Encoder:
    """Every array has an entry per input. A feature that never varies in training has none."""

    source: Ints  # the feature that the input comes from
    category: Ints  # the category that it indicates, or NUMERIC
    fill: Floats  # stands in for a missing value of that feature
    scaler: Scaler

    @property
    def is_numeric(self) -> Bools:
        return self.category == NUMERIC

    def apply(self, x: Floats) -> Floats:
        inputs = x.take(self.source, axis=1)
        np.copyto(inputs, self.fill, where=np.isnan(inputs))
        if not self.is_numeric.all():
            np.copyto(inputs, inputs == self.category, where=~self.is_numeric)
        with np.errstate(over="ignore"):
            return np.clip(self.scaler.apply(inputs), -FAR_AWAY, FAR_AWAY)


def fit_encoder(x: Floats, schema: Schema, scaling: Scaling) -> Encoder:
    """Gaps get the median or the commonest category. Indicators stay 0 or 1."""
    inputs: list[tuple[int, int, float, float, float]] = []
    for index, feature in enumerate(schema.features):
        column = np.ascontiguousarray(x[:, index])
        known = column[~np.isnan(column)]
        if not len(known) or known.min() == known.max():
            continue
        if feature.categories:
            codes, counts = np.unique(known, return_counts=True)
            inputs += [(index, int(code), codes[counts.argmax()], 0.0, 1.0) for code in codes]
        else:
            scaler = fit_scaler(known[:, None], scaling)
            median = float(np.median(known))
            inputs.append((index, NUMERIC, median, scaler.offset[0], scaler.scale[0]))
    if not inputs:
        raise UserError(
            "No feature varies among the training rows, so there is nothing to learn from. "
            "Check the `features`, `drop` and `target` settings."
        )
    source, category, fill, offset, scale = map(np.array, zip(*inputs, strict=True))
    return Encoder(source, category, fill, Scaler(offset, scale))
