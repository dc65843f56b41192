"""The hidden layer on fixed rows: the responses of many units at once, and their gradient."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.network import FARTHEST, lift_centers, lift_rows

K_MEANS_ROUNDS = 10


class HiddenLayer:
    """Unlike a fitted network, this prepares the rows once and meets new units at each call."""

    def __init__(self, x: Floats) -> None:
        self._origin = x.mean(axis=0)
        self._lifted = lift_rows(x - self._origin).T

    def responses(self, centers: Floats, log_spreads: Floats) -> Floats:
        """Eq. E1: (..., units, rows) from (..., units, inputs) and (..., units)."""
        lifted = self._lift(centers, log_spreads)
        exponent = lifted.reshape(-1, lifted.shape[-1]) @ self._lifted
        exponent.clip(-FARTHEST, 0, out=exponent)
        return np.exp(exponent, out=exponent).reshape(*log_spreads.shape, -1)

    def gradient(self, centers: Floats, log_spreads: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """Eq. E8, by centre and by log spread. `pull` is the slope by each unit's exponent."""
        moments = pull @ self._lifted.T
        toward_rows = moments[:, :-2] - moments[:, -1:] * (centers - self._origin)
        by_center = 2 * toward_rows * np.exp(-2 * log_spreads)[:, None]
        return by_center, -2 * (moments * self._lift(centers, log_spreads)).sum(axis=1)

    def _lift(self, centers: Floats, log_spreads: Floats) -> Floats:
        """Its product with a lifted row is (2 x·c - |x|² - |c|²) / spread²."""
        return lift_centers(centers - self._origin) * -np.exp(-2 * log_spreads)[..., None]


def cluster_centers(x: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(count, inputs), by k-means, which sees no target. With too few rows, centres coincide."""
    origin = x.mean(axis=0)
    x = x - origin
    centers = x[np.resize(rng.permutation(len(x)), count)]
    for _ in range(K_MEANS_ROUNDS):
        nearest = ((centers**2).sum(axis=1) - 2 * x @ centers.T).argmin(axis=1)
        members = nearest == np.arange(count)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ x, sizes, out=centers, where=sizes > 0)
    return centers + origin
