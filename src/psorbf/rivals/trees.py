"""Rivals made of decision trees."""

from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

import numpy as np
from sklearn import ensemble

from psorbf.arrays import Floats
from psorbf.networks.problem import Problem
from psorbf.rivals.search import Grid, Params, Rival

ROUNDS = [25, 50, 100, 200]


class Forest(Rival):
    finally_with: ClassVar[Params] = {"n_estimators": 300}  # more trees only ever help

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        shares = [1.0, 0.67, 0.34] if problem.labels is None else ["sqrt", 0.5]
        first: Grid = {"n_estimators": [50], "max_features": shares, "min_samples_leaf": [1]}
        return [first, {"min_samples_leaf": [5]}]

    def outputs(self, params: Params) -> Floats:
        kinds = ensemble.RandomForestRegressor, ensemble.RandomForestClassifier
        return self.by_either(*kinds, **params)


class Boosting(Rival):
    """Histogram gradient boosting. A shorter model is the first rounds of the longest."""

    _leaves: int | None = None

    @classmethod
    def grids(cls, problem: Problem) -> list[Grid]:
        return [{"leaves": [4, 24], "rounds": ROUNDS}]

    def outputs(self, params: Params) -> Floats:
        if params["leaves"] != self._leaves:
            self._leaves, self._round = params["leaves"], 0
            self._stages = self._staged(params["leaves"])
        skipped, self._round = params["rounds"] - self._round - 1, params["rounds"]
        return next(islice(self._stages, skipped, None))

    def _staged(self, leaves: int) -> Iterator[Floats]:
        train = self.train
        options = {
            "max_iter": max(ROUNDS),
            "max_leaf_nodes": leaves,
            "min_samples_leaf": int(np.clip(train.rows // 50, 2, 20)),
            "l2_regularization": 1,  # without it, the leaves of a rare class blow up
            "early_stopping": False,
            "random_state": self.seed,
        }
        if train.labels is None:
            kind = ensemble.HistGradientBoostingRegressor
            each = [kind(**options).fit(train.x, y).staged_predict(self.x) for y in train.targets.T]
            return map(np.column_stack, zip(*each, strict=True))
        model = ensemble.HistGradientBoostingClassifier(**options)
        model.fit(train.x, train.labels, self.weights)
        return map(self.as_outputs, model.staged_predict_proba(self.x))
