"""The share of each kernel in the network, from their held-out outputs (eq. 13)."""

from itertools import combinations_with_replacement

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.loss import Calibration, softmax
from psorbf.networks.problem import Problem


class Blender:
    """Every blend on a grid, and its loss on each row. The last kernel is the linear model."""

    def __init__(self, held_out: Floats, problem: Problem, most: int, periods: Ints) -> None:
        """`held_out` is (kernels, rows, outputs). At most `most` kernels with units are kept.

        `periods` numbers the rows that share a variance.
        """
        self.periods = periods[:, None] == np.unique(periods)
        self.problem, self.most, count = problem, most, len(held_out)
        # The last of these would be the linear model alone, which is no RBF network.
        picks = np.array(list(combinations_with_replacement(range(count), c.GRID))[:-1])
        self.blends, self.slopes = np.eye(count)[picks].mean(axis=1), np.ones(count)
        errors = problem.floored(held_out) - problem.targets
        if problem.labels is None:
            losses = sum(np.square(self.blends @ each.T) for each in errors.T)
        else:
            # Logits are blended, since a linear model's outputs vary far less than the others'.
            fits = [Calibration.fit(outputs, problem) for outputs in held_out]
            self.slopes = np.array([fit.slope for fit in fits])
            logits = np.array(
                list(map(Calibration.logits, fits, held_out, strict=True)), np.float32
            )
            right = (slice(None), problem.labels, np.arange(problem.rows))
            parts = np.array_split(self.blends.astype(np.float32), count * c.GRID)
            p = np.concatenate([softmax(np.tensordot(part, logits, 1))[right] for part in parts])
            losses = -np.log(p + c.LEAST_PROBABILITY)
        self.losses = losses * problem.row_weights
        self.worth = _worth_in_time(errors) if problem.folds.is_past_only else 1.0

    def shares(self, rows: Bools, distinct: int) -> Floats:
        """The mean of all blends, weighted by likelihood on `rows`, of which `distinct` differ."""
        counted = self.periods & rows[:, None]
        means = self.losses @ counted / np.maximum(counted.sum(axis=0), 1)
        if self.problem.labels is None:
            misfits = c.TRUST_IN_VALUES * np.log(np.maximum(means, 1e-300)) / 2
        else:
            misfits = c.TRUST_IN_CLASSES * means
        per_row = misfits @ counted.sum(axis=0) / max(rows.sum(), 1)
        prior = c.LINEAR_PRIOR_IN_TIME if self.problem.folds.is_past_only else c.LINEAR_PRIOR
        blends, misfit = self.blends, self.worth * distinct * per_row - prior * self.blends[:, -1]
        while True:
            odds = np.exp(misfit.min() - misfit)
            shares = odds @ blends / odds.sum()
            too_many = np.count_nonzero(shares[:-1]) > self.most
            kept = np.flatnonzero(shares[:-1] if too_many else shares)
            least = kept[shares[kept].argmin()]
            if not too_many and shares[least] >= c.LEAST_SHARE:
                return shares * self.slopes / (shares @ self.slopes)
            blends, misfit = blends[blends[:, least] == 0], misfit[blends[:, least] == 0]


def _worth_in_time(errors: Floats) -> float:
    """How many independent rows one is worth, by the autocorrelation of the least errors."""
    least = errors[np.square(errors).sum(axis=(1, 2)).argmin()]
    rho = max(float(np.vdot(least[1:], least[:-1]) / (np.vdot(least, least) + 1e-300)), 0)
    return (1 - rho) / (1 + rho)
