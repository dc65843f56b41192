"""What a rival is, and the grid search that tunes it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.problem import Problem

Params = dict[str, Any]
Grid = dict[str, Sequence[Any]]


class Rival(ABC):
    """Learns from `train` and predicts the rows `x`.

    One instance serves a whole grid in order, so it may keep the work that neighbours share.
    """

    gives_probabilities: ClassVar[bool] = True  # else its outputs for classes are mere scores
    finally_with: ClassVar[Params] = {}  # for the last fit, what the search could do without

    def __init__(self, train: Problem, x: Floats, seed: int) -> None:
        self.train, self.x, self.seed = train, x, seed
        self.weights = train.row_weights if np.ptp(train.row_weights) else None

    @classmethod
    @abstractmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        """Searched in turn. A parameter that a later grid lacks keeps its best value so far."""

    @abstractmethod
    def outputs(self, params: Params) -> Floats:
        """(rows, outputs), coded as the targets are."""

    def by_either(self, regressor: Any, classifier: Any, **options: Any) -> Floats:
        """The outputs of whichever of these scikit-learn classes suits the task."""
        train, options = self.train, options | {"random_state": self.seed}
        if train.labels is None:
            targets = train.targets if train.targets.shape[1] > 1 else train.targets[:, 0]
            model = regressor(**options).fit(train.x, targets)
            return model.predict(self.x).reshape(len(self.x), -1)
        model = classifier(**options).fit(train.x, train.labels, sample_weight=self.weights)
        return self.as_outputs(model.predict_proba(self.x))

    def as_outputs(self, scores: Floats) -> Floats:
        """From a column for each class that the training rows have."""
        assert self.train.labels is not None
        width = self.train.targets.shape[1]
        outputs = np.full((len(scores), max(width, 2)), 0.0 if self.gives_probabilities else -1.0)
        outputs[:, np.unique(self.train.labels)] = scores
        return outputs[:, -width:]


def predict(
    kind: type[Rival], train: Problem, x: Floats, candidates: Sequence[Params], seed: int
) -> Floats:
    """(candidates, rows, outputs)."""
    if not np.ptp(train.targets, axis=0).any():  # as an early fold may have but one class
        return np.tile(train.targets[0], (len(candidates), len(x), 1))
    rival = kind(train, x, seed)
    return np.array([rival.outputs(params) for params in candidates])


def grid_search(kind: type[Rival], problem: Problem, seed: int) -> tuple[list[Params], Floats]:
    """The candidates, and their held-out outputs of shape (candidates, repeats, rows, outputs)."""
    tried: list[Params] = []
    held_out = np.empty((0, problem.folds.repeats, *problem.targets.shape))
    for grid in kind.grids(problem):
        start = best_of(tried, held_out, problem) if tried else {}
        crossed = (start | dict(zip(grid, each, strict=True)) for each in product(*grid.values()))
        candidates = [params for params in crossed if params not in tried]
        outputs = np.zeros((len(candidates), *held_out.shape[1:]))
        for repeat, train, inside in problem.folds:
            known = problem.take(np.flatnonzero(train))
            outputs[:, repeat, inside] = predict(kind, known, problem.x[inside], candidates, seed)
        tried, held_out = tried + candidates, np.concatenate([held_out, outputs])
    return tried, held_out


def best_of(candidates: Sequence[Params], held_out: Floats, problem: Problem) -> Params:
    return candidates[int(np.fmin(problem.score(held_out).error, np.inf).argmin())]
