"""The share of each group in the network, from their held-out outputs (eq. 12)."""

import itertools

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.adaptive.sample import Sample

GRID = 6
# The larger this is, the more evidence it takes to move away from equal shares.
CAUTION = 6.0


class Blender:
    """held_out: (groups, rows, outputs), for the rows of `sample`."""

    def __init__(self, held_out: Floats, sample: Sample, least_share: float) -> None:
        self.least_share = least_share
        counts = itertools.product(range(GRID + 1), repeat=len(held_out))
        self.blends = np.array([blend for blend in counts if sum(blend) == GRID]) / GRID
        self.losses = np.array(
            [row_losses(np.tensordot(blend, held_out, 1), sample) for blend in self.blends]
        )

    def shares(self, rows: Ints, evidence: int) -> Floats:
        """The mean of all blends, each weighted by how well it does on `rows`.

        `evidence` is how many of those rows are distinct. Small shares go, to save their cost.
        """
        misfit = evidence * np.log(self.losses[:, rows].mean(axis=1) + 1e-300) / CAUTION
        odds = np.exp(misfit.min() - misfit)
        shares = odds @ self.blends / odds.sum()
        shares[shares < min(self.least_share, shares.max())] = 0
        return shares / shares.sum()
