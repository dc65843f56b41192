"""The hidden layer on fixed rows: the responses of many units at once, and their gradient."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.network import FARTHEST


class HiddenLayer:
    """Unlike a fitted network, this prepares the rows once and meets new units at each call."""

    def __init__(self, x: Floats) -> None:
        self._origin = x.mean(axis=0)
        self._lifted = np.ones((x.shape[1] + 2, len(x)))
        moved = np.subtract(x.T, self._origin[:, None], out=self._lifted[:-2])
        self._lifted[-2] = np.einsum("ij,ij->j", moved, moved)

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
        moved = centers - self._origin
        lifted = np.empty((*log_spreads.shape, len(self._lifted)))
        lifted[..., :-2] = 2 * moved
        lifted[..., -2] = -1
        lifted[..., -1] = -(moved * moved).sum(axis=-1)
        lifted *= np.exp(-2 * log_spreads)[..., None]
        return lifted
