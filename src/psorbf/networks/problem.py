"""The training rows as a network sees them, and how held-out outputs are scored."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Folds, stratified_order
from psorbf.networks.classes import decode

# Smaller than any step in accuracy, so that the smooth error only ever breaks ties.
TIE_BREAK = 1e-9
OFTEN = 0.005  # of the rows
# Deviation over mean. Values spread evenly from zero, which may well go on below it, have 0.58.
PILED_UP = 2 / 3


def typical_distance(x: Floats) -> float:
    """The root mean square distance between two rows."""
    return float(np.sqrt(2 * x.var(axis=0).sum()))


def zero_floor(targets: Floats) -> Floats | None:
    """0 for each target that is plainly bounded there, else minus infinity; None if none is.

    Such a target is never negative, and is either zero time and again or piled up near it.
    """
    size = np.abs(targets).max(axis=0)
    relative = targets / np.where(size > 0, size, 1)
    often_zero = (targets == 0).sum(axis=0) > max(1, OFTEN * len(targets))
    piled_up = relative.std(axis=0) > PILED_UP * relative.mean(axis=0)
    bounded = (targets >= 0).all(axis=0) & (often_zero | piled_up)
    return np.where(bounded, 0, -np.inf) if bounded.any() else None


class Criterion(StrEnum):
    """What a search optimises. The values are those of `search.objective` in a report."""

    CV_ACCURACY = "CV accuracy"
    CV_RMSE = "CV RMSE"
    CV_BRIER = "CV Brier score"
    BALANCED_CV_MSE = "balanced CV MSE"  # in which every target counts alike
    TRAINING_MSE = "training MSE"
    PENALISED_CV_MSE = "penalised CV MSE"


@dataclass(frozen=True)
class Scores:
    """For each candidate: the `error` to minimise, and the `score` that users read."""

    error: Floats
    score: Floats


@dataclass(frozen=True)
class Problem:
    x: Floats  # (rows, inputs), scaled
    targets: Floats  # (rows, outputs): scaled numbers, or encoded classes
    target_scale: Floats  # (outputs,): one scaled unit in the target's own units
    labels: Ints | None  # (rows,) class indices; None for regression
    row_weights: Floats  # (rows,), with mean 1
    folds: Folds
    floor: Floats | None = None  # (outputs,), scaled: see `zero_floor`

    @property
    def rows(self) -> int:
        return len(self.x)

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            x=self.x[rows],
            targets=self.targets[rows],
            labels=None if self.labels is None else self.labels[rows],
            row_weights=self.row_weights[rows],
            folds=self.folds.take(rows),
        )

    def draw(self, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
        """At most `count` of `rows`, with the classes in proportion and none left out."""
        return rows if len(rows) <= count else stratified_order(rows, self.labels, rng)[:count]

    def floored(self, outputs: Floats) -> Floats:
        return outputs if self.floor is None else np.maximum(outputs, self.floor)

    def sampled(self, rows: Ints) -> Self:
        """These rows, weighted so that each class counts for as much as before."""
        taken = self.take(rows)
        weights, labels = taken.row_weights, taken.labels
        if self.labels is not None and labels is not None:
            weights = weights * np.bincount(self.labels)[labels] / np.bincount(labels)[labels]
        return replace(taken, row_weights=weights / weights.mean())

    @cached_property
    def typical_distance(self) -> float:
        return typical_distance(self.x)

    @cached_property
    def row_shares(self) -> Floats:
        """(repeats, rows), summing to 1: averaging with these gives the mean over folds."""
        shares = self.row_weights / self.folds.sizes * self.folds.is_held_out
        return shares / shares.sum()

    def row_errors(self, outputs: Floats) -> Floats:
        """(..., rows): squared error in the target's units, or 1 for a wrong class and else 0."""
        if self.labels is not None:
            return (decode(outputs) != self.labels).astype(float)
        return self.squared_errors(outputs)

    def squared_errors(self, outputs: Floats) -> Floats:
        """(..., rows). Several targets count alike, at the mean of their squared scales."""
        return ((outputs - self.targets) ** 2).mean(axis=-1) * (self.target_scale**2).mean()

    def score(self, held_out: Floats) -> Scores:
        """Score outputs of shape (candidates, repeats, rows, outputs) by accuracy or RMSE.

        A row that no fold holds out may have any finite outputs.
        """
        mse = (self.squared_errors(held_out) * self.row_shares).sum(axis=(1, 2))
        if self.labels is None:
            own_units = (((held_out - self.targets) * self.target_scale) ** 2).mean(axis=-1)
            return Scores(mse, np.sqrt((own_units * self.row_shares).sum(axis=(1, 2))))
        wrong = (self.row_errors(held_out) * self.row_shares).sum(axis=(1, 2))
        return Scores(wrong + TIE_BREAK * mse / (1 + mse), 1 - wrong)

    def choose_per_fold(self, held_out: Floats) -> Floats:
        """Give each fold the outputs of the candidate that does best on the other folds.

        Takes (candidates, repeats, rows, outputs). The best candidate's own score flatters
        it, since it was picked for that score; these outputs do not.
        """
        squared = np.nan_to_num(self.squared_errors(held_out), nan=np.inf)
        errors = self.row_errors(held_out) + TIE_BREAK * np.minimum(squared, 1)
        errors = np.nan_to_num(errors * self.row_weights, nan=np.inf)
        chosen = np.zeros_like(held_out[0])
        for repeat, _, inside in self.folds:
            best = errors[:, repeat, self.folds.is_held_out[repeat] & ~inside].sum(axis=1).argmin()
            chosen[repeat, inside] = held_out[best, repeat, inside]
        return chosen
