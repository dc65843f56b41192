"""What MATLAB's newrb and newrbe share: the basis, the solve, and a spread as the only setting."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from scipy.linalg.lapack import dgeqp3, dormqr, dtrtrs
from scipy.spatial.distance import cdist

from psorbf.arrays import Floats, Ints
from psorbf.config.settings import Settings
from psorbf.errors import UserError
from psorbf.networks.network import FARTHEST, Network, Units
from psorbf.networks.problem import Problem, Scores
from psorbf.networks.trainer import Context, Fitted, Trainer
from psorbf.workers import blocks

# A pass over a kernel goes by strips that stay in the cache.
STRIP_ROWS = 64
BLOCK = 64  # the most columns that LAPACK takes at a time
EPSILON = float(np.finfo(float).eps)


def gaussian(squared_distances: Floats, spread: Floats | float) -> Floats:
    """Eq. 5: the response falls to one half at a distance of `spread`."""
    exponent = squared_distances * (-np.log(2) / spread**2)
    np.maximum(exponent, -FARTHEST, out=exponent)
    return np.exp(exponent, out=exponent)


def basic_solution(hidden: Floats, targets: Floats, row_weights: Floats) -> Floats:
    """Output weights with the bias last, as MATLAB's backslash finds them."""
    root = np.sqrt(row_weights)[:, None]
    design = np.empty((len(hidden), hidden.shape[1] + 1), order="F")
    np.multiply(hidden, root, out=design[:, :-1])
    design[:, -1:] = root
    return backslash(design, targets * root)


def backslash(design: Floats, targets: Floats) -> Floats:
    """Least squares by pivoted QR, with weight zero past the numerical rank. Spoils `design`.

    It calls LAPACK directly, since SciPy's checks take longer than a small solve.
    """
    unknowns, outputs = design.shape[1], targets.shape[1]
    workspace = BLOCK * (unknowns + outputs + 2 * BLOCK)
    factor, order, tau, _, _ = dgeqp3(design, workspace, overwrite_a=True)
    pivots, reflectors = np.abs(factor.diagonal()), factor[:, : len(tau)]
    rank = np.count_nonzero(pivots > max(design.shape) * EPSILON * pivots[0])
    if targets.flags.f_contiguous:  # from whichever side needs no transposing
        projected = dormqr("L", "T", reflectors, tau, targets, workspace)[0]
    else:
        projected = dormqr("R", "N", reflectors, tau, targets.T, workspace)[0].T
    solved, _ = dtrtrs(factor[:rank, :rank].T, projected[:rank], lower=True, trans=1)
    weights = np.zeros((unknowns, outputs))
    weights[order[:rank] - 1] = solved
    return weights


class MatlabTrainer(Trainer):
    row_limit: ClassVar[int]

    def __init__(self, problem: Problem, context: Context) -> None:
        super().__init__(problem, context)
        self.squared_distances = cdist(problem.x, problem.x, "sqeuclidean")
        self._scanned: list[Floats] = []
        self._known: dict[float, tuple[float, float]] = {}  # by spread: error and score

    @classmethod
    def check(cls, rows: int, inputs: int, settings: Settings) -> None:
        if rows > cls.row_limit:
            raise UserError(
                f"{settings.network} takes at most {cls.row_limit:,} training rows, and there "
                f"are {rows:,}. Use --network adaptive, which is made for large data."
            )

    @abstractmethod
    def cross_validate(self, spreads: Floats) -> Floats:
        """Held-out outputs, (spreads, repeats, rows, outputs)."""

    @abstractmethod
    def choose_centers(self, spread: float) -> Ints:
        """The rows that are the centres of the final network."""

    def untuned_spread(self) -> float:
        return 1.0  # MATLAB's default

    def evaluate(self, positions: Floats) -> Scores:
        # Particles on a wall or at rest come back to the same spread.
        spreads = np.exp(positions[:, 0]).tolist()
        if new := sorted(set(spreads) - self._known.keys()):
            scores = self.problem.score(self.cross_validate(np.array(new)))
            self._known.update(zip(new, zip(scores.error, scores.score, strict=True), strict=True))
        return Scores(*np.array([self._known[spread] for spread in spreads]).T)

    def kernels(self, spreads: Floats) -> Floats:
        """(spreads, rows, rows). Half of each is computed and then mirrored."""
        kernels = np.empty((len(spreads), *self.squared_distances.shape))
        for rows in blocks(self.problem.rows, STRIP_ROWS):
            strip = gaussian(self.squared_distances[rows, : rows.stop], spreads[:, None, None])
            kernels[:, rows, : rows.stop], kernels[:, : rows.stop, rows] = strip, strip.mT
        return kernels

    def scan(self, spreads: Floats) -> Scores:
        # Rounded as the swarm's will be: near rank deficiency the last bit changes the score.
        held_out = self.cross_validate(np.exp(np.log(spreads)))
        self._scanned.extend(held_out)
        return self.problem.score(held_out)

    def fit(self, position: Floats) -> Fitted:
        problem, spread = self.problem, self.describe(position)["spread"]
        rows = self.choose_centers(spread)
        hidden = gaussian(self.squared_distances[:, rows], spread)
        weights = basic_solution(hidden, problem.targets, problem.row_weights)
        spreads = np.full(len(rows), spread / np.sqrt(np.log(2)))
        network = Network((Units(problem.x[rows], spreads, weights[:-1]),), weights[-1])
        if self._scanned:
            # The searched spread has seen every label, so each fold takes a scanned one instead.
            held_out, is_unbiased = problem.choose_per_fold(np.array(self._scanned)), True
        else:
            held_out = self.cross_validate(np.array([spread]))[0]
            is_unbiased = self.context.settings.spread is not None
        return Fitted(network, held_out, is_unbiased, center_rows=rows)
