"""Column scaling, fitted on training rows."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Scaling


@dataclass(frozen=True)
class Scaler:
    offset: Floats
    scale: Floats

    def apply(self, values: Floats) -> Floats:
        return (values - self.offset) / self.scale

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.scale + self.offset


def fit_scaler(values: Floats, scaling: Scaling) -> Scaler:
    low, high = values.min(axis=0), values.max(axis=0)
    if scaling == "minmax":
        offset, scale = low, high - low
    elif scaling == "symmetric":
        offset, scale = (low + high) / 2, (high - low) / 2
    elif scaling == "standard":
        span = np.where(high > low, high - low, 1.0)
        unit = (values - low) / span  # whose squares cannot overflow or vanish
        offset, scale = low + span * unit.mean(axis=0), span * unit.std(axis=0)
    else:
        offset, scale = np.zeros_like(low), np.ones_like(low)
    return Scaler(offset, np.where(high > low, scale, 1.0))
