"""The fitted network that every kind of training ends as."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from psorbf.arrays import Floats

# Past this exponent a response is zero in effect; going further only makes slow subnormals.
FARTHEST = 230.0


@dataclass(frozen=True)
class Units:
    """Hidden units that measure distance the same way: exp(-(distance / spread) ** shape)."""

    centers: Floats  # (units, inputs)
    spreads: Floats  # (units,)
    weights: Floats  # (units, outputs)
    shape: float = 2.0

    @cached_property
    def _origin(self) -> Floats:
        # Measuring from amid the centres keeps the digits of data that lie far from zero.
        return self.centers.mean(axis=0)

    @cached_property
    def _lifted_centers(self) -> Floats:
        centers = self.centers - self._origin
        squares = (centers**2).sum(axis=1)
        return np.vstack([-2 * centers.T, np.ones(len(centers)), squares]) / self.spreads**2

    def responses(self, x: Floats) -> Floats:
        """(rows, units). One product gives |x|² - 2 x·c + |c|² over the squared spread."""
        x = x - self._origin
        lifted = np.column_stack([x, np.einsum("ij,ij->i", x, x), np.ones(len(x))])
        exponent = lifted @ self._lifted_centers
        np.clip(exponent, 0, FARTHEST ** (2 / self.shape), out=exponent)
        if self.shape != 2:
            exponent **= self.shape / 2
        return np.exp(np.negative(exponent, out=exponent), out=exponent)


@dataclass(frozen=True)
class Network:
    groups: tuple[Units, ...]
    bias: Floats  # (outputs,)

    @property
    def neurons(self) -> int:
        return sum(len(group.centers) for group in self.groups)

    def outputs(self, x: Floats) -> Floats:
        """(rows, outputs). Takes memory for rows by units, so callers pass blocks of rows."""
        total = np.tile(self.bias, (len(x), 1))
        for group in self.groups:
            total += group.responses(x) @ group.weights
        return total

    def rescaled(self, scale: Floats, offset: Floats) -> Self:
        groups = tuple(replace(group, weights=group.weights * scale) for group in self.groups)
        return replace(self, groups=groups, bias=self.bias * scale + offset)
