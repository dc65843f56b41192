"""Held-out outputs for fixed units, without fitting each fold from scratch (eq. E6)."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.problem import Problem


class CrossValidation:
    def __init__(self, problem: Problem) -> None:
        self._targets, self._row_weights = problem.targets, problem.row_weights
        self._folds = problem.folds
        self._repeats = [_Repeat(problem, of_row) for of_row in problem.folds.of_row]

    def held_out(self, responses: Floats, ridge: Floats) -> Floats:
        """(networks, repeats, rows, outputs) from (networks, units, rows) and (networks,)."""
        networks, units, rows = responses.shape
        # The bias absorbs the means, and without them wide units keep their digits.
        design = np.ones((networks, units + 1, rows))
        np.subtract(responses, responses.mean(axis=-1, keepdims=True), out=design[:, :-1])
        penalty = ridge[:, None, None] * np.diag(np.append(np.ones(units), 0))
        if not self._folds.trains_on_the_rest:
            return self._refitted(design, penalty)
        if all(each.count == rows for each in self._repeats):
            outputs = self._leave_one_out(design, penalty)
            return np.repeat(outputs[:, None], len(self._repeats), axis=1)
        return np.stack([each.held_out(design, penalty) for each in self._repeats], axis=1)

    def _refitted(self, design: Floats, penalty: Floats) -> Floats:
        outputs = np.zeros((len(design), self._folds.repeats, *self._targets.shape))
        for repeat, train, held_out in self._folds:
            weighted = design * (self._row_weights * train)
            weights = np.linalg.solve(weighted @ design.mT + penalty, weighted @ self._targets)
            outputs[:, repeat, held_out] = design[..., held_out].mT @ weights
        return outputs

    def _leave_one_out(self, design: Floats, penalty: Floats) -> Floats:
        weighted = design * self._row_weights
        influence = np.linalg.solve(weighted @ design.mT + penalty, weighted)
        leverage = np.einsum("nur,nur->nr", design, influence)
        residuals = self._targets - design.mT @ (influence @ self._targets)
        return self._targets - residuals / np.maximum(1 - leverage, 1e-12)[..., None]


class _Repeat:
    """One division into folds, as a table of rows: a line per fold, padded with weightless rows."""

    def __init__(self, problem: Problem, fold_of_row: Ints) -> None:
        sizes = np.unique(fold_of_row, return_counts=True)[1]
        is_filled = np.arange(sizes.max()) < sizes[:, None]
        order = np.argsort(fold_of_row, kind="stable")
        self.count = len(sizes)
        self._rows = np.zeros(is_filled.shape, dtype=np.intp)
        self._rows[is_filled] = order
        self._place_of_row = np.flatnonzero(is_filled)[np.argsort(order)]
        self._row_weights = (problem.row_weights[self._rows] * is_filled)[:, None]
        self._targets = problem.targets

    def held_out(self, design: Floats, penalty: Floats) -> Floats:
        """A fold's normal equations are those of all rows less its own share."""
        by_fold = design.take(self._rows, axis=-1).swapaxes(1, 2)
        weighted = by_fold * self._row_weights
        grams, products = weighted @ by_fold.mT, weighted @ self._targets[self._rows]
        weights = np.linalg.solve(
            _of_other_folds(grams) + penalty[:, None], _of_other_folds(products)
        )
        outputs = (by_fold.mT @ weights).reshape(len(design), self._rows.size, -1)
        return outputs.take(self._place_of_row, axis=1)


def _of_other_folds(shares: Floats) -> Floats:
    return shares.sum(axis=1, keepdims=True) - shares
