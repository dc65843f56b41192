"""The fitted network that every kind of training ends as."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from psorbf.arrays import Floats

# Past this exponent a response is zero in effect; going further only makes slow subnormals.
FARTHEST = 230.0


def lift_rows(x: Floats) -> Floats:
    """A lifted row times a lifted centre is their squared distance, |x|² - 2 x·c + |c|²."""
    lifted = np.ones((x.shape[1] + 2, len(x)), x.dtype)
    lifted[:-2] = x.T
    lifted[-2] = np.einsum("ij,ij->j", lifted[:-2], lifted[:-2])
    return lifted.T


def lift_centers(centers: Floats) -> Floats:
    squares = (centers * centers).sum(axis=-1, keepdims=True)
    return np.concatenate([-2 * centers, np.ones_like(squares), squares], axis=-1)


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(rows of a, rows of b). Rounding can leave a tiny negative in place of zero."""
    return lift_rows(a) @ lift_centers(b).T


def city_block_distances(a: Floats, b: Floats) -> Floats:
    """(rows of a, rows of b). Quickest when the result is small enough for the cache."""
    total = np.zeros((len(a), len(b)), a.dtype)
    gaps = np.empty_like(total)
    for of_a, of_b in zip(a.T, np.ascontiguousarray(b.T), strict=True):
        total += np.abs(np.subtract(of_a[:, None], of_b, out=gaps), out=gaps)
    return total


@dataclass(frozen=True)
class Metric:
    """A learned change of coordinates: bend each input, scale it, then mix the inputs."""

    bends: Floats  # (bends, inputs): where an input's slope changes
    turns: Floats  # (bends, inputs): by how much, from a first slope of 1
    scale: Floats  # (inputs,)
    mix: Floats | None  # (inputs, inputs)

    def along(self, x: Floats) -> Floats:
        bent = x.copy()
        for bend, turn in zip(self.bends, self.turns, strict=True):
            bent += turn * np.maximum(x - bend, 0)
        return bent * self.scale

    def apply(self, x: Floats) -> Floats:
        return self.along(x) if self.mix is None else self.along(x) @ self.mix


@dataclass(frozen=True)
class Units:
    """Hidden units that measure distance the same way: exp(-(distance / spread) ** shape)."""

    centers: Floats  # (units, inputs), after the metric
    spreads: Floats  # (units,)
    weights: Floats  # (units, outputs)
    shape: float = 2.0
    metric: Metric | None = None
    norm: int = 2  # 2 for the Euclidean distance, 1 for the city-block distance

    @cached_property
    def origin(self) -> Floats:
        # Measuring from amid the centres keeps the digits of data that lie far from zero.
        return self.centers.mean(axis=0)

    @cached_property
    def lifted_centers(self) -> Floats:
        return lift_centers(self.centers - self.origin).T / self.spreads**2

    def scaled_squares(self, x: Floats) -> Floats:
        """(rows, units): the squared distance over the squared spread."""
        x = self.metric.apply(x) if self.metric else x
        if self.norm == 1:
            squares = np.square(city_block_distances(x, self.centers) / self.spreads)
        else:
            squares = lift_rows(x - self.origin) @ self.lifted_centers
        return np.clip(squares, 1e-300, FARTHEST ** (2 / self.shape), out=squares)

    def responses(self, x: Floats) -> Floats:
        exponent = self.scaled_squares(x)
        if self.shape != 2:
            # A power by way of the logarithm is a third faster than NumPy's own.
            np.log(exponent, out=exponent)
            np.exp(np.multiply(exponent, self.shape / 2, out=exponent), out=exponent)
        return np.exp(np.negative(exponent, out=exponent), out=exponent)


@dataclass(frozen=True)
class Network:
    groups: tuple[Units, ...]
    bias: Floats  # (outputs,)
    linear: Floats | None = None  # (inputs, outputs): carries a trend past the last centre
    limits: Floats | None = None  # (2, inputs): the units see each input clipped to these
    floor: Floats | None = None  # (outputs,): the least of each output, or minus infinity
    linear_limits: Floats | None = None  # (2, inputs): as `limits`, for the linear term

    @property
    def neurons(self) -> int:
        return sum(len(group.centers) for group in self.groups)

    def outputs(self, x: Floats) -> Floats:
        """(rows, outputs). Takes memory for rows by units, so callers pass blocks of rows."""
        total = np.tile(self.bias, (len(x), 1))
        if self.linear is not None:
            seen = x if self.linear_limits is None else np.clip(x, *self.linear_limits)
            total += seen @ self.linear
        if self.limits is not None:
            x = np.clip(x, *self.limits)
        for group in self.groups:
            total += group.responses(x) @ group.weights
        return self.floored(total)

    def floored(self, outputs: Floats) -> Floats:
        return outputs if self.floor is None else np.maximum(outputs, self.floor)

    def rescaled(self, scale: Floats, offset: Floats) -> Self:
        groups = tuple(replace(group, weights=group.weights * scale) for group in self.groups)
        linear = None if self.linear is None else self.linear * scale
        # In this order of operations, a floor that was zero before scaling is exactly zero again.
        floor = None if self.floor is None else (self.floor + offset / scale) * scale
        bias = self.bias * scale + offset
        return replace(self, groups=groups, bias=bias, linear=linear, floor=floor)
