"""All that surrounds the network in a forecasting model: from a history to the next values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Feature
from psorbf.data.series.series import Layout, Series
from psorbf.data.table import counted, listed
from psorbf.errors import UserError
from psorbf.forecasting.lags import Lags
from psorbf.forecasting.recovery import faded
from psorbf.forecasting.structural import Structural

# An interval's width follows the latest one-step errors, with these weights.
RECENT = 0.93 ** np.arange(48)
STEADY_SHARE = 0.4  # of the width, which does not follow them


@dataclass(frozen=True)
class Origins:
    """What is known at each row from which a forecast is made. Values are transformed."""

    rows: Ints
    x: Floats  # (origins, inputs): the lag table
    latest: Floats  # (origins, 1)
    structural: Floats  # (origins, horizon)
    recent_error: Floats  # (origins, 1)
    excess: Floats  # (origins, 1): of the latest value, if it is an outlier to be followed


@dataclass(frozen=True)
class Band:
    level: float
    usual_error: float
    reach: Floats  # (horizon,), in units of `scale`

    def scale(self, origins: Origins) -> Floats:
        recent = np.nan_to_num(origins.recent_error / self.usual_error, nan=1)
        return STEADY_SHARE + (1 - STEADY_SHARE) * recent


@dataclass(frozen=True)
class Forecaster:
    """forecast = linear + share * (network - linear), where linear = structural + regression."""

    layout: Layout
    fill: Floats  # for each column of `Series.values`, before its first value
    structural: Structural
    lags: Lags
    is_plain: bool  # the network maps values to values; otherwise it gives changes
    weights: Floats  # (inputs, horizon), of the regression
    intercept: Floats
    share: Floats  # (horizon,)
    deviation: Floats  # (horizon,), of the transformed errors
    is_nonnegative: bool
    # (horizon,) each: the largest corrections in training, past which they are `faded`.
    largest_regression: Floats
    largest_departure: Floats  # of the network from the linear part
    band: Band | None = None

    @property
    def horizon(self) -> int:
        return len(self.share)

    @property
    def rows_needed(self) -> int:
        return max(self.lags.depth, self.structural.period)

    @property
    def columns(self) -> tuple[Feature, ...]:
        """Those of `values` that it reads. The time is in days since 1970."""
        schema = self.layout.schema
        target = Feature(schema.targets[0], schema.target_positions[0])
        return target, *schema.features, *[Feature("days_since_1970", -1)] * self.layout.needs_time

    @property
    def future_rows(self) -> int:
        return self.horizon if self.layout.known else 0

    def values(self, series: Series) -> Floats:
        """`Series.values`, with each gap forecast from the rows before it."""
        values = series.values(self.horizon)
        values = np.where(np.isnan(values), self.fill, values)
        return self.structural.filled(values, np.flatnonzero(~series.is_true[: series.length]))

    def origins(self, series: Series, values: Floats, first: int) -> Origins:
        """Every row from `first` to the latest."""
        start = max(first - len(RECENT), self.structural.period - 1)
        is_true = np.append(False, series.is_true[start + 1 : series.length])
        ahead, errors = self.structural.recovered(
            values, np.arange(start, series.length), is_true, self.horizon
        )
        given = self.structural.transform.apply(values[first : series.length, :1])
        values = np.column_stack([self.structural.cleaned(values), values[:, 1:]])
        sums, counts = (
            np.convolve(each, RECENT)[first - start : len(errors), None]
            for each in (np.abs(errors), is_true)
        )
        rows = np.arange(first, series.length)
        recent = sums / np.where(counts > 0, counts, np.nan)
        x, cleaned = self.lags.table(values, rows), values[rows, :1]
        # An outlier of a new size cannot yet be told from a jump, so it is followed for now.
        excess = (given - cleaned) * (np.abs(given - cleaned) > self.structural.passing_size)
        return Origins(rows, x, cleaned + excess, ahead[first - start :] + excess, recent, excess)

    def anchor(self, origins: Origins) -> Floats:
        """What the network's outputs are measured from."""
        return origins.latest * (not self.is_plain)

    def regression(self, x: Floats) -> Floats:
        return x @ self.weights + self.intercept

    def linear(self, origins: Origins) -> Floats:
        return origins.structural + faded(self.regression(origins.x), self.largest_regression)

    def blended(self, origins: Origins, outputs: Floats) -> Floats:
        linear = self.linear(origins)
        departure = self.anchor(origins) + outputs - linear
        return linear + self.share * faded(departure, self.largest_departure)

    def in_units(self, origins: Origins, transformed: Floats) -> Floats:
        return self._floored(origins, self.structural.transform.mean(transformed, self.deviation))

    def predictions(self, origins: Origins, outputs: Floats) -> dict[str, Floats]:
        """`predicted`, and `lower` and `upper` if there is a band: each (origins, horizon)."""
        centre = self.blended(origins, outputs)
        predicted = self.in_units(origins, centre)
        if not self.band:
            return {"predicted": predicted}
        reach = self.band.reach * self.band.scale(origins) + np.abs(origins.excess)
        lower, upper = (
            self._floored(origins, self.structural.transform.undo(centre + side))
            for side in (-reach, reach)
        )
        return {
            "predicted": predicted,
            "lower": np.minimum(lower, predicted),
            "upper": np.maximum(upper, predicted),
        }

    def next_steps(
        self, series: Series, network: Callable[[Floats], Floats]
    ) -> list[tuple[str, Any]]:
        """The columns of `forecast.csv`."""
        if series.length < self.rows_needed:
            raise UserError(
                f"{series.file} has {counted(series.length, 'row')} of history, and this model "
                f"needs at least {self.rows_needed:,}."
            )
        check_future(series, self.horizon)
        origins = self.origins(series, self.values(series), series.length - 1)
        columns: list[tuple[str, Any]] = [("step", np.arange(1, self.horizon + 1))]
        predictions = self.predictions(origins, network(origins.x))
        times = series.times_until(series.length + self.horizon)
        if times is not None and self.layout.calendar:
            name = self.layout.time_name
            name += "_input" * (name in ("step", *predictions))
            columns.append((name, self.layout.calendar.written(times[series.length :])))
        return columns + [(name, values[0]) for name, values in predictions.items()]

    def notes_on(self, series: Series) -> list[str]:
        if series.length >= len(self.structural.taps):
            return list(series.notes)
        return [
            *series.notes,
            f"The history has {counted(series.length, 'row')}, and the model reads up to "
            f"{len(self.structural.taps):,}. More would tell its trend and season better.",
        ]

    def _floored(self, origins: Origins, values: Floats) -> Floats:
        """A series that has never been negative is not forecast to be, until it is."""
        is_floored = self.is_nonnegative & (self.structural.transform.undo(origins.latest) > -1e-12)
        return np.where(is_floored, np.maximum(values, 0), values)


def check_future(series: Series, horizon: int) -> None:
    for name in series.layout.known:
        future = series.x[series.length :, series.schema.feature_names.index(name)]
        given = int(np.flatnonzero(~np.isnan(future)).max(initial=-1)) + 1
        if given < horizon:
            raise UserError(
                f"{series.file}: '{name}' is `known`, so a horizon of {horizon} needs its values "
                f"in {counted(horizon, 'row')} after the last of {listed(series.schema.targets)}, "
                f"and there are {given}. Add those rows with the target empty."
            )
