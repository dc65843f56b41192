"""The relations among features that the measured rows keep, such as parts of a total."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from psorbf.arrays import Bools, Floats, Ints

# Of principal components, in the features' standard deviations. One that varies by less than
# NARROW shows that features move together, and by less than TIED that they obey a law.
NARROW, TIED = 0.5, 0.02
TIED_IN_LOGARITHMS = 0.05  # looser, since a ratio is often written with two digits
MOST_RELATIONS = 20  # of each kind, the narrowest; a spectrum would have hundreds
MISTYPED = 0.05  # the share of rows that may break a law
# A law that holds only to rounding is kept within this share of the measured error.
LAW_SLACK = 0.1
TOLERANCE = 1e-7


@dataclass(frozen=True)
class Relations:
    """Weighted sums that stayed within narrow limits: of features, or, for products and ratios,
    of their logarithms."""

    origin: Floats  # (2, features): for the features, and for their logarithms
    weights: Floats  # (2, relations, features): likewise
    limits: Floats  # (2, relations): the lowest and highest sum
    is_law: Bools

    @classmethod
    def of(cls, rows: Floats, numeric: Ints, lowest: Floats) -> Self:
        terms, varying = _terms(rows), numeric[np.ptp(rows[:, numeric], axis=0) > 0]
        origin, weights, limits, variances = zip(
            _narrow_sums(terms[0], varying, NARROW),
            _narrow_sums(terms[1], varying[lowest[varying] > 0], TIED_IN_LOGARITHMS),
            strict=True,
        )
        plain, logarithmic = map(np.zeros_like, weights)
        both = [np.vstack([weights[0], logarithmic]), np.vstack([plain, weights[1]])]
        # In logarithms a linear law can look like a rough one, so those keep their whole limits.
        is_law = np.append(variances[0] < TIED**2, np.zeros(len(logarithmic), bool))
        return cls(np.array(origin), np.array(both), np.hstack(limits), is_law)

    def only(self, chosen: Bools) -> Self:
        weights, limits = self.weights[:, chosen], self.limits[:, chosen]
        return type(self)(self.origin, weights, limits, self.is_law[chosen])

    def breaches(self, x: Floats) -> Floats:
        """(rows, relations): 0 within the measured limits."""
        sums = self._sums(x)
        return np.maximum(np.abs(sums - np.clip(sums, *self.limits)) - TOLERANCE, 0)

    def corrections(self, x: Floats) -> Floats:
        """(rows, relations): what each sum must lose."""
        sums = self._sums(x)
        return sums - np.clip(sums, *(self.limits * np.where(self.is_law, LAW_SLACK, 1)))

    def slopes(self, x: Floats) -> Floats:
        """(rows, relations, features)"""
        return self.weights[0] + self.weights[1] / _positive(x)[:, None]

    def _sums(self, x: Floats) -> Floats:
        return ((_terms(x) - self.origin[:, None]) @ self.weights.mT).sum(axis=0)


def _positive(x: Floats) -> Floats:
    return np.where(x > 0, x, 1)


def _terms(x: Floats) -> Floats:
    return np.array([np.nan_to_num(x), np.log(_positive(x))])


def _narrow_sums(
    values: Floats, columns: Ints, widest: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """The origin, and each narrow principal component's weights, limits and variance."""
    scale = values[:, columns].std(axis=0)
    variances, axes, points = _components(values[:, columns] / scale)
    # A few mistyped rows must not hide a law, so the oddest are set aside if that reveals one.
    oddness = ((points @ axes) ** 2 / (variances + TIED**2)).sum(axis=1)
    usual = values[oddness <= np.quantile(oddness, 1 - MISTYPED)]
    of_usual = _components(usual[:, columns] / scale)
    all_still_vary = (of_usual[2].std(axis=0) > NARROW).all()
    if all_still_vary and (of_usual[0] < TIED**2).sum() > (variances < TIED**2).sum():
        values, (variances, axes, points) = usual, of_usual

    is_narrow = (variances < widest**2) & (np.arange(len(variances)) < MOST_RELATIONS)
    weights, sums = np.zeros((is_narrow.sum(), values.shape[1])), points @ axes[:, is_narrow]
    weights[:, columns] = axes[:, is_narrow].T / scale
    limits = np.array([sums.min(axis=0), sums.max(axis=0)])
    return values.mean(axis=0), weights, limits, variances[is_narrow]


def _components(points: Floats) -> tuple[Floats, Floats, Floats]:
    """The variances, the axes, and the centred points."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    return variances, axes, centred
