"""A series as a table that any regression can learn, and the scoring of what it predicts."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset, Feature, Schema
from psorbf.data.folds import Split
from psorbf.data.series.series import Series
from psorbf.data.table import counted, listed
from psorbf.errors import UserError
from psorbf.experiment.metrics import Metrics, regression_metrics
from psorbf.forecasting.fitting import choose_forecaster
from psorbf.forecasting.forecaster import Forecaster, Origins, check_future
from psorbf.forecasting.lags import FEWEST_LAGS
from psorbf.forecasting.structural import steps_after
from psorbf.intervals.conformal import interval_metrics

FEWEST_TABLE_ROWS = 8  # to train on
# Neighbouring origins say much the same, so a long series gives a sample: this many, or the
# root of their number times the growth.
SAMPLED_ROWS, SAMPLE_GROWTH = 700, 12
MOST_CELLS = 20_000_000  # rows times (steps + inputs)


@dataclass(frozen=True)
class LagTable:
    """A row for each origin, which is the latest row that a forecast sees, and a target per step.

    `values` and `score` take a line for each of the latest origins, up to the series' last row.
    """

    series: Series
    end: int  # of the training rows
    forecaster: Forecaster
    origins: Origins
    truth: Floats  # (origins, horizon), transformed; a gap holds what fills it
    sampled_rows: int = SAMPLED_ROWS

    @classmethod
    def of(cls, series: Series, end: int, forecaster: Forecaster) -> Self:
        values = forecaster.values(series)
        origins = forecaster.origins(series, values, forecaster.rows_needed - 1)
        target = forecaster.structural.cleaned(values)
        truth = target[steps_after(origins.rows, forecaster.horizon)] + origins.excess
        return cls(series, end, forecaster, origins, truth)

    @cached_property
    def is_true(self) -> Bools:
        """(origins, horizon): whether the file has the value."""
        horizon = self.forecaster.horizon
        padded = np.append(self.series.is_true, np.zeros(horizon, bool))
        return padded[steps_after(self.origins.rows, horizon)]

    @cached_property
    def training(self) -> Ints:
        """The origins to train on: those without a gap, or else the half with the fewest."""
        inside = np.flatnonzero(self.origins.rows + self.forecaster.horizon < self.end)
        gaps = (~self.is_true[inside]).sum(axis=1) + ~self.series.is_true[self.origins.rows[inside]]
        inside = inside[gaps <= np.median(gaps)] if len(inside) else inside
        most = max(self.sampled_rows, round(SAMPLE_GROWTH * np.sqrt(len(inside))))
        if self.forecaster.is_plain or len(inside) <= most:
            return inside
        # At random, since even steps could fall in with a season.
        return np.sort(np.random.default_rng(0).choice(inside, most, replace=False))

    @property
    def train(self) -> Dataset:
        return self._dataset(self.training)

    @property
    def test(self) -> Dataset | None:
        """The origins from which a test row is forecast. Score them only through `score`."""
        needed = self.origins.rows >= self.end - self.forecaster.horizon
        return self._dataset(np.flatnonzero(needed)) if len(self.test_rows) else None

    @cached_property
    def test_rows(self) -> Ints:
        return self.end + np.flatnonzero(self.series.is_true[self.end :])

    @cached_property
    def train_rows(self) -> Ints:
        """Those that have a forecast from every step before them."""
        rows = np.flatnonzero(self.series.is_true[: self.end])
        return rows[rows >= self.origins.rows[0] + self.forecaster.horizon]

    @property
    def persistence(self) -> Floats:
        latest = self.series.values(0)[self.origins.rows, :1]
        return np.broadcast_to(latest, self.truth.shape)

    def file_rows(self) -> dict[str, Any]:
        """A run's `data`, `train` and `test`, as the file has them."""
        data, count = self.series.source, len(self.series.source.y) - len(self.test_rows)
        train, test = map(data.take, np.split(np.arange(len(data.y)), [count]))
        return {"data": data, "train": train, "test": test if len(self.test_rows) else None}

    def first_steps(self, predicted: Floats) -> dict[str, tuple[Dataset, Floats]]:
        """The scored rows of each split as a regression on the lags, and their forecasts."""
        parts = {}
        for split, rows in (("train", self.train_rows), ("test", self.test_rows)):
            if len(rows):
                data = self._dataset(rows - 1 - self.origins.rows[0])
                data = replace(data, y=self.series.y[rows], rows=self.series.rows[rows])
                parts[split] = data, self.by_row(predicted, rows)[:, :1]
        return parts

    def values(self, outputs: Floats) -> Floats:
        """Forecasts in the target's units, from a regression's outputs for `test`."""
        anchor = self.forecaster.anchor(self.origins)[-len(outputs) :]
        return self.forecaster.structural.transform.undo(anchor + outputs)

    def by_row(self, forecasts: Floats, rows: Ints) -> Floats:
        """(rows, horizon): what was forecast for each row from 1, 2, ... rows before it."""
        steps = np.arange(self.forecaster.horizon)
        return forecasts[rows[:, None] - steps - 1 - self.series.length, steps]

    def score(
        self, predicted: Floats, rows: Ints | None = None, bounds: dict[str, Any] | None = None
    ) -> Metrics:
        """Over all steps, and `per_step`. `bounds` has `lower`, `upper` and their `level`."""
        rows = self.test_rows if rows is None else rows
        true, predicted = self.series.y[rows], self.by_row(predicted, rows)
        naive_error = np.abs(
            np.diff(self.series.y[np.flatnonzero(self.series.is_true[: self.end]), 0])
        ).mean()

        def measured(steps: slice) -> Metrics:
            def column(values: Floats) -> Floats:
                return values[:, steps].reshape(-1, 1)

            truth = column(np.broadcast_to(true, predicted.shape))
            with np.errstate(all="ignore"):
                metrics = regression_metrics(truth, column(predicted), self.series.schema.targets)
            metrics["mase"] = metrics["mae"] / (naive_error or np.nan)
            if bounds:
                scores = interval_metrics(truth, column(lower), column(upper), bounds["level"])
                metrics |= {name: each[0] for name, each in scores.items()}
            return metrics

        if bounds:
            lower, upper = (self.by_row(bounds[side], rows) for side in ("lower", "upper"))
        steps = range(predicted.shape[1])
        per_step = [{"step": k + 1, **measured(slice(k, k + 1))} for k in steps]
        return measured(slice(None)) | {"per_step": per_step}

    def predictions(self, predicted: Floats, **bounds: Floats) -> list[tuple[str, Any]]:
        """The columns of `predictions.csv`: step 1 as for any regression, then the later steps."""
        series, first = self.series, self.series.length - len(predicted) + self.forecaster.horizon
        rows = np.concatenate([self.train_rows[self.train_rows >= first], self.test_rows])
        ours: list[tuple[str, Any]] = [
            ("row", series.rows[rows]),
            ("split", np.where(rows < self.end, "train", "test")),
        ]
        theirs = [(series.schema.targets[0], series.y[rows, 0])]
        if series.times is not None and series.layout.calendar:
            times = series.layout.calendar.written(series.times[rows])
            theirs.insert(0, (series.layout.time_name, times))
        lines = {"predicted": predicted, **bounds}
        lines = {name: self.by_row(values, rows) for name, values in lines.items()}
        results = [(name, values[:, 0]) for name, values in lines.items()]
        results.insert(1, ("error", lines["predicted"][:, 0] - series.y[rows, 0]))
        results += [
            (f"{name}_step{step + 1}", np.where(rows < self.end, np.nan, values[:, step]))
            for step in range(1, self.forecaster.horizon)
            for name, values in lines.items()
        ]
        taken = {name for name, _ in ours + results}
        return ours + [(name + "_input" * (name in taken), each) for name, each in theirs] + results

    def _dataset(self, kept: Ints) -> Dataset:
        series, lags = self.series, self.forecaster.lags
        names = lags.names([*series.schema.targets, *series.schema.feature_names, "time"])
        categories = [(), *(each.categories for each in series.schema.features), ()]
        features = tuple(
            Feature(name, at, () if lags.has_base[at] else categories[lags.columns[at]])
            for at, name in enumerate(names)
        )
        steps = range(1, self.forecaster.horizon + 1)
        targets = tuple(f"{series.schema.targets[0]}(t+{step})" for step in steps)
        positions = tuple(len(names) + step - 1 for step in steps)
        schema = Schema(features, targets, positions, (), len(names) + len(steps), True)
        y = self.truth[kept] - self.forecaster.anchor(self.origins)[kept]
        rows = series.rows[self.origins.rows[kept]]
        data = Dataset(schema, self.origins.x[kept], y, rows, series.file, series.sha256)
        return replace(data, split=Split("time", np.arange(len(kept))))


def lag_table(series: Series, settings: Settings) -> LagTable:
    """Every choice behind it is made on the training rows."""
    horizon, given = settings.horizon or 1, settings.lags
    lags = (
        None if given == "auto" else list(range(1, given + 1) if isinstance(given, int) else given)
    )
    true = np.flatnonzero(series.is_true)
    needed = (max(lags) if lags else FEWEST_LAGS) + horizon + FEWEST_TABLE_ROWS - 1
    _check_size(series, settings, needed, horizon + len(lags or ()) * (1 + series.x.shape[1]))
    check_future(series, horizon)
    training = _training_count(len(true), settings.test_size)
    end = int(np.append(true, series.length)[training])
    if np.ptp(series.y[true[: training - horizon]]) == 0:
        raise UserError(
            f"{series.file}: {listed(series.schema.targets)} is constant at "
            f"{series.y[0, 0]:g} in its first {training - horizon:,} rows, so there is nothing to "
            f"forecast. It needs at least {needed:,} training rows that vary."
        )
    forecaster = choose_forecaster(series, end, horizon, lags)
    series = series.with_columns(set(forecaster.layout.schema.feature_names))
    table = LagTable.of(series, end, forecaster)
    if (short := FEWEST_TABLE_ROWS - len(table.training)) > 0:
        _check_size(series, settings, training + short, 0)
    return table


def on_lags(settings: Settings) -> Settings:
    """The settings under which a lag table is an ordinary regression."""
    of_the_series = ("horizon", "lags", "known", "time", "group")
    defaults = {name: Settings.model_fields[name].default for name in of_the_series}
    return settings.model_copy(update=defaults | {"test_size": 0, "interval": None})


def _training_count(rows: int, test_size: float) -> int:
    return rows - max(round(test_size * rows), int(test_size > 0))


def _check_size(series: Series, settings: Settings, training_rows: int, width: int) -> None:
    rows, share = int(series.is_true.sum()), settings.test_size
    if _training_count(rows, share) < training_rows:
        start = max(int((training_rows - 1) / (1 - share)), 0)
        needed = next(n for n in count(start) if _training_count(n, share) >= training_rows)
        raise UserError(
            f"{series.file} has {counted(rows, 'row')} with a value, and a horizon of "
            f"{settings.horizon} with these lags needs at least {needed:,}. Give more rows, or "
            "lower `horizon`, `lags` or `test_size`."
        )
    if series.length * width > MOST_CELLS:
        raise UserError(
            f"{series.length:,} rows times {width:,} steps and lags is past the limit of "
            f"{MOST_CELLS:,}. Lower `horizon` or `lags`, or give only the later rows."
        )
