"""Rivals with Gaussian kernels. A fold's distances are found once, for every width."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, SVR

from psorbf.arrays import Floats
from psorbf.networks.problem import Problem
from psorbf.rivals.search import Grid, Params, Rival
from psorbf.workers import blocks

MOST_CELLS = 2**23  # of a matrix of distances that is held whole


class Svm(Rival):
    gives_probabilities = False
    _gamma: float | None = None

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        gammas = [4.0**power / problem.x.shape[1] for power in range(-4, 3)]
        if problem.labels is not None:
            return [{"gamma": gammas, "C": [4.0**power for power in range(-1, 6)]}]
        costs = [3.0**power for power in range(-2, 5)]
        return [{"gamma": gammas, "C": costs, "epsilon": [0.1]}, {"epsilon": [0.01, 0.03, 0.3]}]

    def outputs(self, params: Params) -> Floats:
        train, known, new = self.train, self.train.x, self.x
        options: dict[str, Any] = params
        if len(known) * (len(known) + len(new)) <= MOST_CELLS:
            if params["gamma"] != self._gamma:
                self._gamma, self._kernel = (
                    params["gamma"],
                    np.exp(-params["gamma"] * self._squares),
                )
            known, new = np.vsplit(self._kernel, [len(known)])
            options = params | {"kernel": "precomputed"}
        if train.labels is None:
            models = (SVR(**options).fit(known, target) for target in train.targets.T)
            return np.column_stack([model.predict(new) for model in models])
        margins = SVC(**options).fit(known, train.labels, self.weights).decision_function(new)
        if margins.ndim == 1:
            return self.as_outputs(0.5 + np.outer(margins, [-0.5, 0.5]))
        return self.as_outputs(margins / (margins.shape[1] - 1))  # shares of the pairs' votes

    @cached_property
    def _squares(self) -> Floats:
        return euclidean_distances(np.vstack([self.train.x, self.x]), self.train.x, squared=True)


class Grnn(Rival):
    """Specht's general regression network; for classes, his probabilistic network."""

    _kept: tuple[slice, Floats] | None = None

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [{"sigma": [problem.x.shape[1] ** 0.5 * 2 ** (-step / 2) for step in range(17)]}]

    def outputs(self, params: Params) -> Floats:
        parts = []
        for block in blocks(len(self.x), MOST_CELLS // self.train.rows):
            if not self._kept or self._kept[0] != block:
                squares = euclidean_distances(self.x[block], self.train.x, squared=True)
                # From the nearest row, so that the responses cannot all vanish.
                self._kept = block, squares - squares.min(axis=1, keepdims=True)
            exponents = np.maximum(self._kept[1] / (-2 * params["sigma"] ** 2), -100)
            responses = np.exp(exponents) * self.train.row_weights
            parts.append(responses @ self.train.targets / responses.sum(axis=1, keepdims=True))
        return np.concatenate(parts)
