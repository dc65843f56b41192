"""Training rows as the adaptive network handles them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from psorbf.arrays import Floats, Ints


@dataclass(frozen=True)
class Sample:
    """Some training rows, in units of the typical distance."""

    x: Floats
    targets: Floats  # less `mean`
    mean: Floats  # of all the training targets: the network's bias
    weights: Floats
    labels: Ints | None

    def take(self, rows: Ints) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        return type(self)(self.x[rows], self.targets[rows], self.mean, self.weights[rows], labels)

    def at(self, x: Floats) -> Self:
        return replace(self, x=x)

    def draw(self, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
        """At most `count` of `rows`, with the classes in proportion and none left out."""
        if len(rows) <= count:
            return rows
        rows = rng.permutation(rows)
        if self.labels is None:
            return rows[:count]
        rows = rows[np.argsort(self.labels[rows], kind="stable")]
        _, starts, sizes = np.unique(self.labels[rows], return_index=True, return_counts=True)
        turn = (np.arange(len(rows)) - np.repeat(starts, sizes)) / np.repeat(sizes, sizes)
        return rows[np.argsort(turn, kind="stable")[:count]]
