"""The Box-Cox transformation, in a form that every value has."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats


@dataclass(frozen=True)
class BoxCox:
    """Below `knot`, the least positive training value, the curve goes on as its tangent.

    A later zero or negative value is then transformed like any other.
    """

    power: float = 1.0
    knot: float = 1.0

    def apply(self, values: Floats) -> Floats:
        if self.power == 1:
            return values
        ratio = values / self.knot
        log = np.log(np.maximum(ratio, 1))
        curve = np.expm1(self.power * log) / self.power if self.power else log
        return curve + np.minimum(ratio - 1, 0)

    def undo(self, transformed: Floats) -> Floats:
        if self.power == 1:
            return transformed
        above = np.maximum(transformed, 0)
        log = np.log1p(self.power * above) / self.power if self.power else above
        return self.knot * (np.exp(log) + np.minimum(transformed, 0))

    def mean(self, transformed: Floats, deviation: Floats) -> Floats:
        """The mean of a value whose transform has this mean and standard deviation.

        This is two-point Gauss-Hermite quadrature. `undo` alone would give the median.
        """
        return (self.undo(transformed - deviation) + self.undo(transformed + deviation)) / 2

    def log_slopes(self, values: Floats) -> Floats:
        """Their sum makes likelihoods under different powers comparable."""
        if self.power == 1:
            return np.zeros(len(values))
        return (self.power - 1) * np.log(np.maximum(values / self.knot, 1)) - np.log(self.knot)
