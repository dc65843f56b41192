"""The Nyström method: a bounded number of centres, with the rows taken in blocks (eq. 13)."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.kernel_ridge import cholesky
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.network import Units
from psorbf.workers import Workers, blocks

BLOCK_ROWS = 2048
STRIP_ROWS = 64


class NormalEquations:
    """Sums over rows, to which more rows can be added after a solve."""

    def __init__(self, units: Units, centers: Floats, penalty: float, workers: Workers) -> None:
        """`centers` are those of `units`, before their metric."""
        self.units, self.workers = units, workers
        self.gram = self._responses(centers)
        self.gram *= penalty
        self.moments = np.zeros_like(units.weights)

    def add(self, sample: Sample, rows: Ints, on_rows: Callable[[int], None]) -> None:
        def sums(block: slice) -> tuple[Floats, Floats]:
            part = sample.take(rows[block])
            root = np.sqrt(part.weights)[:, None]
            hidden = self._responses(part.x)
            hidden *= root
            return hidden.T @ hidden, hidden.T @ (part.targets * root)

        # A few blocks at a time bounds the memory; adding in order keeps the rounding fixed.
        queue, wave = blocks(len(rows), BLOCK_ROWS), min(self.workers.jobs, 4)
        for first in range(0, len(queue), wave):
            for gram, moments in self.workers.map(sums, queue[first : first + wave]):
                self.gram += gram
                self.moments += moments
            on_rows(queue[first : first + wave][-1].stop)

    def solve(self) -> Floats:
        # Close or repeated centres make the sums singular to rounding, so nudge the diagonal.
        nudge = np.finfo(float).eps * np.trace(self.gram)
        while True:
            matrix = self.gram.copy()
            matrix.flat[:: len(matrix) + 1] += nudge
            if (factor := cholesky(matrix)) is not None:
                return cho_solve((factor, False), self.moments, check_finite=False)
            nudge *= 10

    def _responses(self, x: Floats) -> Floats:
        return np.concatenate(
            [self.units.responses(x[rows]) for rows in blocks(len(x), STRIP_ROWS)]
        )


def choose_centers(rows: Ints, losses: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Draw centres mostly where a smaller network does badly, as an SVM's support vectors lie."""
    hardness = np.sqrt(losses)
    odds = hardness + 0.2 * hardness.mean() + 1e-300
    return np.sort(rng.choice(rows, min(count, len(rows)), replace=False, p=odds / odds.sum()))
