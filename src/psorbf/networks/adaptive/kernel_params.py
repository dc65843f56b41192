"""The three numbers that the swarm searches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from psorbf.arrays import Floats

SHAPES = (0.8, 2.0)
RIDGES = (1e-13, 5.0)


@dataclass(frozen=True)
class KernelParams:
    """Eq. 7. `ridge` is relative to how far the response falls over a typical distance.

    That keeps the smoothing about the same whatever the spread, so that the three settings
    can be searched almost independently.
    """

    spread: float  # in typical distances
    shape: float
    ridge: float

    @property
    def penalty(self) -> float:
        return float(self.ridge * -np.expm1(-(self.spread**-self.shape)))

    def within(self, spreads: tuple[float, float]) -> Self:
        return replace(self, spread=float(np.clip(self.spread, *spreads)))

    def moved(self, step: Floats) -> Self:
        """Step in log spread, shape and log ridge."""
        return replace(
            self,
            spread=float(self.spread * np.exp(step[0])),
            shape=float(np.clip(self.shape + step[1], *SHAPES)),
            ridge=float(np.clip(self.ridge * np.exp(step[2]), *RIDGES)),
        )

    def moved_by_penalty(self, step: Floats) -> Self:
        """Step in log spread, shape and log penalty."""
        moved = self.moved(step * [1, 1, 0])
        return moved.moved(np.array([0, 0, step[2] + np.log(self.penalty / moved.penalty)]))
