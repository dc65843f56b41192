"""The two ways to find the output weights, each with its fitness for a whole swarm."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.evolved.particle import Parts
from psorbf.networks.evolved.ridge import Ridge
from psorbf.networks.evolved.validation import CrossValidation
from psorbf.networks.problem import Criterion, Problem, Scores

# What the widest unit costs, in parts per target value: Akaike's price of one weight.
LEAST_PRICE = 2.0


class Fitness(ABC):
    """Each method takes a swarm with its responses, (particles, units, rows), zero if closed."""

    name: ClassVar[Criterion]

    def __init__(self, problem: Problem, whole: Problem) -> None:
        """`problem` is the part of the `whole` that is scored."""
        self.problem, self._whole = problem, whole

    @abstractmethod
    def weights(self, swarm: Parts, responses: Floats) -> Floats:
        """(particles, units + 1, outputs), the bias last."""

    @abstractmethod
    def outputs(self, swarm: Parts, responses: Floats) -> Floats:
        """The outputs that are scored: (particles, repeats, rows, outputs)."""

    @abstractmethod
    def evaluate(self, swarm: Parts, responses: Floats) -> Scores:
        """The error is in the target's own units."""

    def _scores(self, outputs: Floats, row_shares: Floats, price: Floats | float) -> Scores:
        def mean(row_errors: Floats) -> Floats:
            return row_errors.reshape(len(outputs), -1) @ row_shares.ravel()

        mse = mean(self.problem.squared_errors(outputs))
        if self.problem.labels is None:
            return Scores(mse * price, np.sqrt(mse))
        return Scores(mse * price, 1 - mean(self.problem.row_errors(outputs)))


class SearchedWeights(Fitness):
    """The paper's: the particle holds the weights, and the fitness is eq. E3."""

    name = Criterion.TRAINING_MSE

    def weights(self, swarm: Parts, responses: Floats) -> Floats:
        return swarm.weights

    def outputs(self, swarm: Parts, responses: Floats) -> Floats:
        return (responses.mT @ swarm.weights[:, :-1] + swarm.weights[:, -1:])[:, None]

    def evaluate(self, swarm: Parts, responses: Floats) -> Scores:
        row_shares = self.problem.row_weights / self.problem.rows
        return self._scores(self.outputs(swarm, responses), row_shares, price=1)


class SolvedWeights(Fitness):
    """Ridge weights, judged by cross-validation with a price on each unit (eq. E7)."""

    name = Criterion.PENALISED_CV_MSE

    def weights(self, swarm: Parts, responses: Floats) -> Floats:
        solution = self._ridge.solve(responses)
        return np.concatenate([solution.weights, solution.bias], axis=1)

    def outputs(self, swarm: Parts, responses: Floats) -> Floats:
        return self._validation.held_out(responses, self._ridge.solve(responses).ridge)

    def evaluate(self, swarm: Parts, responses: Floats) -> Scores:
        held_out = self.outputs(swarm, responses)
        return self._scores(held_out, self.problem.row_shares, self._price(swarm))

    def _price(self, swarm: Parts) -> Floats:
        """Narrow units cost more: they have more places to choose from, so more noise to fit."""
        whole = self._whole
        narrowness = np.logaddexp(0, 2 * (np.log(whole.typical_distance) - swarm.log_spreads))
        each = LEAST_PRICE + whole.x.shape[1] * narrowness
        return 1 + (each * swarm.is_open).sum(axis=1) / whole.targets.size

    @cached_property
    def _ridge(self) -> Ridge:
        return Ridge(self.problem.targets, self.problem.row_weights)

    @cached_property
    def _validation(self) -> CrossValidation:
        return CrossValidation(self.problem)
