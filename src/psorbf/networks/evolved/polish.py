"""Gradient steps on the centres and widths, stopped where held-out rows stop gaining."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from psorbf.arrays import Bools, Floats
from psorbf.networks.evolved.descent import Descent
from psorbf.networks.evolved.hidden import HiddenLayer
from psorbf.networks.evolved.ridge import Ridge
from psorbf.networks.problem import Problem

FOLDS = 5
# Only as many folds are used as it takes to hold out this many rows.
ENOUGH_HELD_OUT = 1500
PATIENCE = 60
# For patience, a smaller relative fall in the held-out error is no gain.
LEAST_GAIN = 1e-3


@dataclass(frozen=True)
class Polished:
    units: Floats
    held_out: Floats  # (rows, outputs); NaN for a row in no fold that was used
    evaluations: int


class Polisher:
    """Units are written as a table: a line for each, with its centre and then its log spread."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._hidden = problem, HiddenLayer(problem.x)
        # In these units, a step of a centre does about as much as one of a log spread.
        self._scale = np.append(np.full(problem.x.shape[1], problem.typical_distance or 1), 1)
        folds = [fold for fold in problem.folds.merged(FOLDS) if fold.repeat == 0]
        self._folds = folds[: -(-ENOUGH_HELD_OUT * len(folds) // problem.rows)]

    def polish(
        self,
        units: Floats,
        lower: Floats,
        upper: Floats,
        budget: int,
        on_step: Callable[[int], object],
    ) -> Polished | None:
        """A descent on all rows keeps step with one for each fold, which tell it when to stop."""
        rounds = budget // (len(self._folds) + 1)
        if rounds < 2:
            return None
        start, low, high = ((table / self._scale).ravel() for table in (units, lower, upper))
        left_out = [np.zeros(self._problem.rows, dtype=bool), *(~f.train for f in self._folds)]
        descents = [Descent(self.loss_without(rows), start, low, high) for rows in left_out]
        errors: list[float] = []
        for _ in range(rounds):
            if errors:
                for descent in descents:
                    descent.advance()
            evaluations = sum(descent.evaluations for descent in descents)
            on_step(evaluations)
            held_out = self._held_out(descents[1:])
            error = np.nansum(self._problem.squared_errors(held_out) * self._problem.row_weights)
            if not errors or error < errors[-1]:
                best = descents[0].x, held_out
            errors.append(min([float(error), *errors[-1:]]))
            if len(errors) > PATIENCE and errors[-1] >= (1 - LEAST_GAIN) * errors[-1 - PATIENCE]:
                break
        return Polished(best[0].reshape(units.shape) * self._scale, best[1], evaluations)

    def loss_without(self, rows: Bools) -> Callable[[Floats], tuple[float, Floats, Floats]]:
        """Rows that are left out have no weight, so their outputs come free."""
        return partial(self._loss, Ridge(self._problem.targets, self._problem.row_weights * ~rows))

    def _loss(self, ridge: Ridge, point: Floats) -> tuple[float, Floats, Floats]:
        units = point.reshape(-1, len(self._scale)) * self._scale
        centers, log_spreads = units[:, :-1], units[:, -1]
        responses = self._hidden.responses(centers, log_spreads)
        value, slope, outputs = ridge.loss(responses)
        gradient = np.column_stack(self._hidden.gradient(centers, log_spreads, slope * responses))
        return value, (gradient * self._scale).ravel(), outputs

    def _held_out(self, descents: list[Descent[Floats]]) -> Floats:
        held_out = np.full(self._problem.targets.shape, np.nan)
        for fold, descent in zip(self._folds, descents, strict=True):
            np.copyto(held_out, descent.extra, where=fold.held_out[:, None])
        return held_out
