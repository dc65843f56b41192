"""Rivals whose output layer is linear. One factorisation serves a whole range of penalties."""

from functools import cached_property

import numpy as np
from scipy.special import expit
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, Ridge

from psorbf.arrays import Floats
from psorbf.networks.classes import per_class
from psorbf.networks.problem import Problem
from psorbf.rivals.search import Grid, Params, Rival

PENALTIES = [10.0**power for power in range(4, -7, -1)]
MOST_COMPONENTS = 30


def ridge_path(rival: Rival, known: Floats, new: Floats) -> dict[float, Floats]:
    """The outputs for `new` by penalty. Each penalty gets its own copy of the targets."""
    targets = rival.train.targets
    ridge = Ridge(np.repeat(PENALTIES, targets.shape[1]), solver="svd")
    ridge.fit(known, np.tile(targets, len(PENALTIES)), rival.weights)
    return dict(zip(PENALTIES, np.hsplit(ridge.predict(new), len(PENALTIES)), strict=True))


class Linear(Rival):
    """Ridge regression, or logistic regression for classes."""

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [{"penalty": PENALTIES if problem.labels is None else PENALTIES[1:-2]}]

    def outputs(self, params: Params) -> Floats:
        if self.train.labels is None:
            return self._path[params["penalty"]]
        model = LogisticRegression(alpha=params["penalty"], max_iter=300)
        model.fit(self.train.x, self.train.labels, self.train.row_weights)
        return self.as_outputs(model.predict_proba(self.x))

    @cached_property
    def _path(self) -> dict[float, Floats]:
        return ridge_path(self, self.train.x, self.x)


class Pls(Rival):
    """Partial least squares; for classes, PLS-DA."""

    gives_probabilities = False

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [{"components": [*range(1, min(problem.x.shape[1], MOST_COMPONENTS) + 1)]}]

    def outputs(self, params: Params) -> Floats:
        (scores, loadings), first = self._components, slice(params["components"])
        outputs = scores[:, first] @ loadings[first] + self.train.targets.mean(axis=0)
        if self.weights is None or self.train.labels is None:
            return outputs
        # PLS takes no weights, so they act on the classes' outputs, as priors would.
        classes, rows = np.unique(self.train.labels, return_index=True)
        weighed = per_class(outputs).clip(1e-9)[:, classes] * self.weights[rows]
        return self.as_outputs(weighed / weighed.sum(axis=1, keepdims=True))

    @cached_property
    def _components(self) -> tuple[Floats, Floats]:
        """Those of a smaller model are the first of a larger one's."""
        x = self.train.x
        rank = int(np.linalg.matrix_rank(x - x.mean(axis=0)))
        if not rank:
            return np.zeros((len(self.x), 0)), np.zeros((0, self.train.targets.shape[1]))
        model = PLSRegression(min(rank, MOST_COMPONENTS), scale=False).fit(x, self.train.targets)
        return model.transform(self.x), model.y_loadings_.T


class Elm(Rival):
    """The regularised extreme learning machine: random sigmoid units, and ridge regression."""

    gives_probabilities = False
    _layer: tuple[int, float] | None = None

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [
            {"units": [100], "gain": [1, 2, 4, 8], "penalty": PENALTIES},
            {"units": [20, 50, 200, 400], "penalty": PENALTIES},
        ]

    def outputs(self, params: Params) -> Floats:
        units, gain = layer = params["units"], params["gain"]
        if layer != self._layer:
            inputs = self.x.shape[1]
            drawn = np.random.default_rng(self.seed).uniform(-gain, gain, (units, inputs + 1)).T
            weights, biases = drawn[1:] / np.sqrt(inputs), drawn[0]
            hidden = (expit(x @ weights + biases) for x in (self.train.x, self.x))
            self._layer, self._path = layer, ridge_path(self, *hidden)
        return self._path[params["penalty"]]
