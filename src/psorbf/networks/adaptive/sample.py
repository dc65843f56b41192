"""Training rows as the adaptive network handles them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import stratified_order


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
        return rows if len(rows) <= count else stratified_order(rows, self.labels, rng)[:count]
