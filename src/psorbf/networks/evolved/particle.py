"""How a network is written as a point of the search space (eq. E2)."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Bools, Floats


@dataclass(frozen=True)
class Parts:
    """The coordinates of one particle by meaning, or with a leading axis those of a swarm."""

    gates: Floats  # (..., units)
    centers: Floats  # (..., units, inputs)
    log_spreads: Floats  # (..., units)
    weights: Floats  # (..., units + 1, outputs), the bias last; no outputs if they are solved

    @property
    def is_open(self) -> Bools:
        """A unit exists if its gate is positive. The highest always does, so some unit does."""
        is_highest = np.arange(self.gates.shape[-1]) == self.gates.argmax(axis=-1)[..., None]
        return (self.gates > 0) | is_highest

    def position(self) -> Floats:
        parts = self.gates, self.centers, self.log_spreads, self.weights
        return np.concatenate([part.ravel() for part in parts])


@dataclass(frozen=True)
class Layout:
    units: int
    inputs: int
    searched_outputs: int  # 0 if the weights are solved

    def parts(self, positions: Floats) -> Parts:
        units, swarm = self.units, positions.shape[:-1]
        spreads_start = units * (1 + self.inputs)
        weights_start = spreads_start + units
        return Parts(
            gates=positions[..., :units],
            centers=positions[..., units:spreads_start].reshape(*swarm, units, self.inputs),
            log_spreads=positions[..., spreads_start:weights_start],
            weights=positions[..., weights_start:].reshape(
                *swarm, units + 1, self.searched_outputs
            ),
        )

    def uniform(
        self, gate: float, centers: Floats, spread: float, weights: Floats | float
    ) -> Parts:
        """Every unit has this gate and spread. `centers` and `weights` are broadcast."""
        return Parts(
            gates=np.full(self.units, gate),
            centers=np.broadcast_to(centers, (self.units, self.inputs)),
            log_spreads=np.full(self.units, np.log(spread)),
            weights=np.broadcast_to(weights, (self.units + 1, self.searched_outputs)),
        )
