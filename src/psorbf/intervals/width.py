"""The fitted intervals: a width that follows the noise and grows away from the data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.network import squared_distances


class Bounds(NamedTuple):
    lower: Floats
    upper: Floats

    def take(self, index: Any) -> Bounds:
        return Bounds(self.lower[index], self.upper[index])


@dataclass(frozen=True)
class Intervals:
    """The bounds are `output + noise * (below, above)`, pushed apart beyond the data.

    The logarithm of the noise is a sum of broken lines, one for each *variable*: the network's
    inputs, its outputs, and the distance to the nearest anchor. Each is flat past its ends.
    """

    level: float
    offset: Floats  # (inputs,)
    scale: Floats  # (inputs,): with `offset`, gives the space in which distance is measured
    anchors: Floats  # (anchors, inputs): training rows, in that space
    starts: Floats  # (pieces, variables)
    lengths: Floats  # (pieces, variables)
    slopes: Floats  # (pieces, variables, targets)
    below: Floats  # (targets,), at most 0
    above: Floats  # (targets,), at least 0
    reach: float  # held-out rows were seldom farther than this from an anchor
    growth: Floats  # (targets,): what each unit of distance far beyond `reach` adds to a side

    def bounds(self, inputs: Floats, outputs: Floats) -> Bounds:
        """Each is (rows, targets)."""
        squares = squared_distances((inputs - self.offset) / self.scale, self.anchors)
        distance = np.sqrt(np.maximum(squares.min(axis=1, keepdims=True), 0))
        variables = np.hstack([inputs, outputs, distance])
        noise = np.exp(np.matmul(covered(variables, self.starts, self.lengths), self.slopes).sum(0))
        # The margin sets in gently, since a smooth model holds for a little way.
        beyond = np.maximum(distance - self.reach, 0)
        margin = self.growth * beyond**2 / (1 + beyond)
        return Bounds(outputs + noise * self.below - margin, outputs + noise * self.above + margin)


def covered(variables: Floats, starts: Floats, lengths: Floats) -> Floats:
    """(pieces, rows, variables): how much of each piece lies below each value."""
    parts = variables - starts[:, None]
    return np.minimum(np.maximum(parts, 0, out=parts), lengths[:, None], out=parts)
