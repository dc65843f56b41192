"""A distance with free parameters: a ruler along each input, and a rotation (eq. 11).

Each input's range is cut into pieces at its quantiles. A piece's length on the ruler starts
between its length as measured and its share of the rows, and is then learned.
"""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive.constants import PRIORS, QUANTILES
from psorbf.networks.network import Metric

Parameters = dict[str, Floats]


@dataclass(frozen=True)
class Pieces:
    """Arrays are (pieces, inputs). An input with fewer pieces is padded with empty ones."""

    starts: Floats
    lengths: Floats
    log_crowding: Floats  # log of a piece's length by rank over its length as measured

    @classmethod
    def cut(cls, x: Floats, quantiles: tuple[float, ...]) -> Pieces:
        starts, lengths, log_crowding = np.zeros((3, len(quantiles) - 1, x.shape[1]))
        places = np.round(np.array(quantiles) * (len(x) - 1)).astype(int)
        for index, column in enumerate(np.sort(x, axis=0).T):
            knots = np.unique(column[places])
            if count := len(knots) - 1:
                ranks = np.searchsorted(column, knots) + np.searchsorted(column, knots, "right")
                ranks = ranks * column.std() / np.interp(column, knots, ranks).std()
                starts[:count, index], lengths[:count, index] = knots[:-1], np.diff(knots)
                log_crowding[:count, index] = np.log(np.diff(ranks) / np.diff(knots))
        return cls(starts, lengths, log_crowding)

    def covered(self, x: Floats) -> Floats:
        """(pieces, rows, inputs): how much of each piece lies below each value."""
        covered = x - self.starts[:, None]
        return np.minimum(np.maximum(covered, 0, out=covered), self.lengths[:, None], out=covered)


class LearnedMetric:
    """A family of metrics, of which `Parameters` pick one.

    `ranking` is where the pieces start, from 0 (as measured) to 1 (by rank); None allows no
    bends. `rotates` lets inputs mix. One that `is_fixed` stays at its start.
    """

    def __init__(
        self, x: Floats, ranking: float | None, rotates: bool, norm: int, is_fixed: bool
    ) -> None:
        self.ranking, self.bends, self.rotates = ranking, ranking is not None, rotates
        self.norm, self.is_fixed = norm, is_fixed
        self.pieces = Pieces.cut(x, QUANTILES if self.bends else (0, 1))

    def start(self) -> Parameters:
        count, inputs = self.pieces.starts.shape
        parameters: Parameters = {"width": np.zeros(inputs)}
        if self.bends:
            parameters["shared_ranking"] = np.array(self.ranking)
            parameters["ranking"] = np.zeros(inputs)
            parameters["piece"] = np.zeros((count, inputs))
        if self.rotates:
            parameters["mix"] = np.zeros((inputs, inputs))
        return parameters

    def slopes(self, parameters: Parameters) -> Floats:
        logs = parameters["width"][None]
        if self.bends:
            ranking = parameters["shared_ranking"] + parameters["ranking"]
            logs = logs + ranking * self.pieces.log_crowding + parameters["piece"]
        return np.exp(logs)

    def forward(self, parameters: Parameters, x: Floats) -> tuple[Floats, Floats]:
        """The coordinates of `x`, and each piece's part in them for `backward`."""
        parts = self.pieces.covered(x)
        parts *= self.slopes(parameters)[:, None]
        along = parts.sum(axis=0)
        return (along + along @ parameters["mix"] if self.rotates else along), parts

    def backward(self, parameters: Parameters, parts: Floats, by_x: Floats) -> Parameters:
        """The gradient by each parameter, given that by the coordinates; priors included."""
        gradients = {}
        if self.rotates:
            mix = parameters["mix"]
            gradients["mix"] = parts.sum(axis=0).T @ by_x + PRIORS["mix"] * len(mix) * mix
            by_x = by_x + by_x @ mix.T
        by_piece = np.einsum("pri,ri->pi", parts, by_x)
        width = parameters["width"]
        gradients["width"] = by_piece.sum(axis=0) + PRIORS["width"] * (width - width.mean())
        if self.bends:
            by_ranking = (by_piece * self.pieces.log_crowding).sum(axis=0)
            gradients["shared_ranking"] = by_ranking.sum()
            gradients["ranking"] = by_ranking + PRIORS["ranking"] * parameters["ranking"]
            gradients["piece"] = by_piece + PRIORS["piece"] * parameters["piece"]
        return gradients

    def metric(self, parameters: Parameters) -> Metric:
        """The same distance in its stored form, whose outer pieces go on for ever."""
        slopes = self.slopes(parameters)
        turns = np.diff(slopes, axis=0) / slopes[0] * (self.pieces.lengths[1:] > 0)
        mix = np.eye(slopes.shape[1]) + parameters["mix"] if self.rotates else None
        return Metric(self.pieces.starts[1:], turns, slopes[0], mix)
