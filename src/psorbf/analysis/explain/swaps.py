"""Other values that a row's feature could have had, given the rest of that row."""

import numpy as np

from psorbf.arrays import Floats, Ints, at_most
from psorbf.data.dataset import Schema
from psorbf.data.encoder import fit_encoder
from psorbf.networks.network import squared_distances

MOST_DONORS = 1000
# A value is drawn from this share of the donors. It bounds how small a swap can become, so
# that a feature which the others determine still moves.
NEAREST_SHARE = 0.15
RIDGE = 0.1  # for each term, so that many of them do not fit by chance
LARGEST_SQUARE = 9  # so that an outlier does not rule the regression


class Swaps:
    """Each feature is regressed on the others and their squares. A row takes the value of a
    donor for which that regression expects much the same, so swapped rows look like real ones."""

    def __init__(
        self, x: Floats, schema: Schema, rng: np.random.Generator, logs: bool = False
    ) -> None:
        self.rng, self.donors = rng, x[at_most(len(x), MOST_DONORS)]
        self.encoder = fit_encoder(x, schema, "standard", logs)
        self.features: Ints = np.unique(self.encoder.source)  # those that vary
        self._owners = np.append(self.encoder.source, self.encoder.source[self.encoder.is_numeric])
        terms = self._terms(self.donors)
        self._means = terms.mean(axis=0)
        self._centred = terms - self._means
        gram = self._centred.T @ self._centred
        self._precision = np.linalg.inv(gram + RIDGE * len(gram) * np.eye(len(gram)))

    def weights(self, feature: int) -> Floats:
        """(terms, the feature's inputs): its ridge regression on the terms of the others."""
        own = np.flatnonzero(self._owners == feature)
        inputs = (self.encoder.source == feature).sum()
        # The regression of some columns on the rest is in their block of the inverse.
        weights = -self._precision[:, own] @ np.linalg.inv(self._precision[np.ix_(own, own)])
        weights[own] = 0
        return weights[:, :inputs]

    def values(self, x: Floats, feature: int) -> Floats:
        """A new value of `feature` for each row."""
        weights = self.weights(feature)
        order = self.rng.permutation(len(self.donors))  # settles ties fairly
        gaps = squared_distances(
            (self._terms(x) - self._means) @ weights, self._centred[order] @ weights
        )
        count = min(max(round(NEAREST_SHARE * len(order)), 5), len(order))
        nearest = np.argpartition(gaps, count - 1, axis=1)
        chosen = nearest[np.arange(len(x)), self.rng.integers(count, size=len(x))]
        return self.donors[order[chosen], feature]

    def swapped(self, x: Floats, feature: int) -> Floats:
        changed = x.copy()
        changed[:, feature] = self.values(x, feature)
        return changed

    def size(self, x: Floats, swapped: Floats, feature: int) -> float:
        """The mean squared move, as a share of what a plain shuffle would make."""
        own = self.encoder.source == feature
        moves = (self.encoder.apply(swapped) - self.encoder.apply(x))[:, own]
        shuffled = 2 * self._centred[:, : len(own)][:, own].var(axis=0).sum()
        return float((moves**2).sum(axis=1).mean() / shuffled) if shuffled else 1.0

    def _terms(self, x: Floats) -> Floats:
        inputs = self.encoder.apply(x)
        return np.hstack(
            [inputs, np.minimum(inputs[:, self.encoder.is_numeric] ** 2, LARGEST_SQUARE)]
        )
