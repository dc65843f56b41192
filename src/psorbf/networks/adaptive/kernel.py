"""A kernel: a distance, and the four numbers that turn it into responses (eq. 7)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive.constants import LINEARS, LOG_FARTHEST, RIDGES, SHAPES
from psorbf.networks.network import Metric, Network, Units, city_block_distances, squared_distances


@dataclass(frozen=True)
class KernelParams:
    """`ridge` and `linear` are relative to how far a response falls over a typical distance.

    That keeps the smoothing about the same whatever the spread, so that the four can be
    searched almost independently.
    """

    spread: float  # in typical distances
    shape: float
    ridge: float
    linear: float  # 0 for no linear term

    @property
    def fall(self) -> float:
        return float(-np.expm1(-(self.spread**-self.shape)))

    @property
    def penalty(self) -> float:
        return self.ridge * self.fall

    @property
    def slope_variance(self) -> float:
        """It grows with the ridge, so that a large ridge leaves a linear model, not a constant."""
        return self.linear * (1 + self.ridge) * self.fall

    def moved(self, step: Floats) -> Self:
        """Step in log spread, shape, log ridge and log linear."""
        spread, _, ridge, linear = np.exp(step).tolist()
        return type(self)(
            self.spread * spread,
            _clipped(self.shape + float(step[1]), SHAPES),
            _clipped(self.ridge * ridge, RIDGES),
            self.linear and _clipped(self.linear * linear, LINEARS),
        )

    def log_exponents(self, log_squares: Floats) -> Floats:
        """Turn log squared distances into the log of (distance / spread) ** shape, in place."""
        log_squares *= self.shape / 2
        log_squares -= self.shape * float(np.log(self.spread))
        return log_squares.clip(-np.inf, LOG_FARTHEST, out=log_squares)


@dataclass(frozen=True)
class Kernel:
    """Without a metric there are no units, and it is a linear model."""

    name: str
    params: KernelParams
    metric: Metric | None
    norm: int = 2

    @property
    def shape(self) -> float:
        """The exponent of the distance itself: see `summed_gaps`."""
        return self.params.shape * self.norm / 2

    def moved(self, step: Floats) -> Self:
        return replace(self, params=self.params.moved(step)) if self.metric else self

    def units(self, centers: Floats, weights: Floats) -> tuple[Units, ...]:
        if self.metric is None:
            return ()
        spreads = np.full(len(centers), self.params.spread ** (2 / self.norm))
        centers = self.metric.apply(centers)
        return (Units(centers, spreads, weights, self.shape, self.metric, self.norm),)

    def network(self, centers: Floats, weights: Floats, bias: Floats) -> Network:
        """The kernel's expansion over `centers`, whose linear terms are about their mean."""
        mean = centers.mean(axis=0)
        linear = self.params.slope_variance * (centers - mean).T @ weights
        return Network(self.units(centers, weights), bias - mean @ linear, linear)


def summed_gaps(a: Floats, b: Floats, norm: int) -> Floats:
    """The squared Euclidean distances, or the city-block ones, which then stand in for squares.

    One range of shapes thus keeps either kernel positive definite.
    """
    if norm == 1:
        return city_block_distances(a.astype(np.float32), b.astype(np.float32))
    return squared_distances(a, b)


def typical_size(z: Floats, norm: int) -> tuple[float, Floats]:
    """What to divide `z` by for `summed_gaps` to average 1, and the slope of its log by `z`."""
    centred = z - z.mean(axis=0)
    if norm == 1:
        # Each value is added once for every row below it, and taken away for every row above.
        along: Floats = 2.0 * z.argsort(axis=0).argsort(axis=0) + 1 - len(z)
        along *= centred.any(axis=0) / len(z)
    else:
        along = centred
    total = float(np.vdot(along, centred)) or len(z) / 2
    return (2 * total / len(z)) ** (1 / norm), along / total


def _clipped(value: float, ends: tuple[float, float]) -> float:
    return min(max(value, ends[0]), ends[1])
