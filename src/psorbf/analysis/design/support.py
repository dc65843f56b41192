"""Where the measured rows support the model, which is more than each column's range."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from psorbf.analysis.design.relations import Relations
from psorbf.arrays import Bools, Floats, at_most
from psorbf.data.dataset import Schema
from psorbf.data.encoder import Encoder, fit_encoder
from psorbf.networks.network import squared_distances

MOST_ROWS, MOST_PROBES = 4000, 500
SPACING = 0.95  # a quantile of the distances from each row to its nearest neighbour
LEAST_RADIUS = 0.5  # standard deviations


@dataclass(frozen=True)
class Support:
    low: Floats  # (features,)
    high: Floats
    is_whole: Bools  # true of categories too
    dates: dict[int, Floats]  # by feature, those measured: 20240155 would be none
    relations: Relations
    encoder: Encoder  # to the space in which distance is measured
    rows: Floats  # distinct measured rows, with gaps filled
    points: Floats  # the same in that space
    spacing: float

    @classmethod
    def of(cls, x: Floats, schema: Schema, logs: bool) -> Self:
        encoder = fit_encoder(x, schema, "standard", logs)
        low, high = np.nan_to_num([np.fmin.reduce(x), np.fmax.reduce(x)])
        is_whole = ((x == np.round(x)) | np.isnan(x)).all(axis=0)
        sample = x[at_most(len(x), MOST_ROWS)]
        fill = low.copy()
        fill[encoder.source] = encoder.fill
        rows = np.unique(np.where(np.isnan(sample), fill, sample), axis=0)
        points = encoder.apply(rows)
        probes = at_most(len(rows), MOST_PROBES)
        squares = squared_distances(points[probes], points)
        squares[np.arange(len(probes)), probes] = squares.max()
        spacing = np.sqrt(max(float(np.quantile(squares.min(axis=1), SPACING)), LEAST_RADIUS**2))
        numeric = encoder.source[encoder.is_numeric]
        complete = sample[~np.isnan(sample[:, numeric]).any(axis=1)]
        # A filled gap breaks a relation, so such rows are left out if enough others remain.
        relations = Relations.of(
            complete if 4 * len(complete) > len(sample) else rows, numeric, low
        )
        dates = {
            index: np.unique(rows[:, index])
            for index, feature in enumerate(schema.features)
            if feature.holds_dates and feature.notation != "clock"
        }
        return cls(low, high, is_whole, dates, relations, encoder, rows, points, float(spacing))

    def distance(self, x: Floats) -> Floats:
        """From each row of `x` to the nearest measured one."""
        squares = squared_distances(self.encoder.apply(x), self.points)
        return np.sqrt(np.maximum(squares.min(axis=1), 0))

    def radius(self, anywhere: Floats) -> float:
        """How far from a measured row a design may be, given points from all over the ranges.

        As far as the rows are from each other. Where they fill the ranges, as those of a
        designed experiment do, up to twice that, which takes in the corners.
        """
        filled = np.mean(self.distance(anywhere) <= self.spacing)
        return float(self.spacing * (1 + filled**2))
