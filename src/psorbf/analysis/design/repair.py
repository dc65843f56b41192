"""Moving points onto the conditions and relations that they break.

A swarm would never land on an equation by chance, and this lets it slide along a boundary too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from psorbf.analysis.design.conditions import MARGIN, Condition
from psorbf.analysis.design.relations import Relations
from psorbf.arrays import Bools, Floats
from psorbf.swarm.state import Box

NEWTON_STEPS = 12
LEAST_PART = 0.1  # standard deviations by which a feature's range moves a law's sum
NUDGE = 1e-6  # of a feature's range, for slopes


@dataclass(frozen=True)
class Repair:
    limits: Box
    is_whole: Bools
    relations: Relations
    conditions: Sequence[Condition]

    def __call__(self, x: Floats) -> Floats:
        """Nearby points that break nothing, where such are found."""
        is_held = np.tile(self.limits.width == 0, (len(x), 1))
        x = self._projected(self.limits.clip(x), is_held)
        is_rounded = self.is_whole & (self.limits.width > 0)
        # Parts of a total are rounded one by one, and those still free make up the difference.
        for columns in (*np.flatnonzero(is_rounded & self._is_in_an_equation()), is_rounded):
            if is_rounded.any():
                x[:, columns], is_held[:, columns] = np.round(x[:, columns]), True
                x = self._projected(x, is_held)
        for limit in (self.limits.lower, self.limits.upper):  # 0, and not 1e-18
            x = np.where(np.abs(x - limit) <= MARGIN / 1000 * self.limits.width, limit, x)
        return x

    def _is_in_an_equation(self) -> Bools:
        shares = np.abs(self.relations.weights[0, self.relations.is_law]) * self.limits.width
        found = shares.max(axis=0, initial=0) > LEAST_PART
        for condition in self.conditions:
            found[list(condition.columns)] |= condition.relation == "=="
        return found

    def _projected(self, x: Floats, is_held: Bools) -> Floats:
        """Gauss-Newton: the shortest step that mends all that is broken, until nothing is.

        What was once broken stays in the system, and a feature that meets its limit stays there.
        """
        x, is_held, was_broken = x.copy(), is_held.copy(), np.zeros((len(x), 1), bool)
        for _ in range(NEWTON_STEPS):
            errors = self._errors(x)
            is_broken = np.abs(errors) > MARGIN / 2
            was_broken = was_broken | is_broken
            rows = np.flatnonzero(is_broken.any(axis=1) & ~is_held.all(axis=1))
            if not len(rows):
                break
            slopes = self._slopes(x[rows]) * (was_broken[rows, :, None] & ~is_held[rows, None])
            gram = slopes @ slopes.mT
            gram += np.eye(errors.shape[1]) * (1e-11 * gram.max((1, 2), keepdims=True) + 1e-14)
            steps = (slopes.mT @ np.linalg.solve(gram, errors[rows, :, None]))[..., 0]
            moved = x[rows] - steps * self.limits.width
            x[rows] = self.limits.clip(moved)
            is_held[rows] |= x[rows] != moved
            is_held[rows[np.abs(steps).max(axis=1) < MARGIN / 100]] = True  # as near as it gets
        return x

    def _errors(self, x: Floats) -> Floats:
        """(rows, relations and conditions): what each must lose in order to hold."""
        related = self.relations.corrections(x)
        return np.column_stack([related, *(each.correction(x) for each in self.conditions)])

    def _slopes(self, x: Floats) -> Floats:
        """(rows, relations and conditions, features), by each feature's whole range."""
        count = len(self.relations.is_law)
        slopes = np.zeros((len(x), count + len(self.conditions), x.shape[1]))
        slopes[:, :count] = self.relations.slopes(x) * self.limits.width
        for index, condition in enumerate(self.conditions, count):
            columns = list(condition.columns)
            nudged = np.repeat(x[None], len(columns) + 1, axis=0)
            nudged[np.arange(len(columns)), :, columns] += NUDGE * self.limits.width[columns, None]
            excess = condition.excess(nudged.reshape(-1, x.shape[1])).reshape(len(nudged), -1)
            slopes[:, index, columns] = np.nan_to_num(excess[:-1] - excess[-1]).T / NUDGE
        return slopes
