"""A forecast: the usual procedure on a lag table, blended with a linear part."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Settings
from psorbf.data.folds import Folds
from psorbf.data.series.series import Series
from psorbf.experiment.lag_table import LagTable, lag_table, on_lags
from psorbf.experiment.metrics import Metrics
from psorbf.experiment.run import Result, Trained, refit, run_experiment
from psorbf.forecasting.fitting import with_later_rows
from psorbf.forecasting.forecaster import Band, Forecaster
from psorbf.forecasting.ridge import ridge, trusted_share
from psorbf.forecasting.structural import outlier_rows, steps_after
from psorbf.intervals.conformal import conformal_quantile, fewest_rows
from psorbf.networks.registry import trainer_type
from psorbf.progress import Progress, silent
from psorbf.workers import Workers, working


@dataclass(frozen=True)
class ForecastResult(Result):
    """`data`, `train` and `test` are the file's rows. The search was on the lag table."""

    table: LagTable
    forecaster: Forecaster  # of the scored model
    predictions: dict[str, Floats]  # by that model, from each origin
    future: list[tuple[str, Any]]  # the columns of forecast.csv

    @property
    def notes(self) -> tuple[str, ...]:
        """Advice on the spread is idle where the network has no share."""
        idle = self.scan.notes if self.scan and not self.forecaster.share.any() else ()
        return tuple(note for note in super().notes if note not in idle)

    @property
    def ignored_rows(self) -> Ints:
        """The series' outliers. A row of the lag table holds the values of many of the file's."""
        table, series, ignored = self.table, self.table.series, self.fitted.ignored
        if not self.forecaster.is_plain:
            values, effects = self.forecaster.values(series), self.forecaster.structural.effects
            ends = table.end, series.length  # of the scored model's rows, and the delivered one's
            places = np.concatenate([outlier_rows(values[:end], effects) for end in ends])
        else:
            steps = steps_after(table.origins.rows[table.training], self.forecaster.horizon)
            places = steps[np.zeros(steps.shape, bool) if ignored is None else ignored]
        return np.unique(series.rows[places[series.is_true[places]]])


def run_forecast(series: Series, settings: Settings, progress: Progress = silent) -> ForecastResult:
    started = time.perf_counter()
    progress("Finding the seasons and lags")
    trainer_type(settings.network)  # loads SciPy's BLAS, which `working` must find
    with working(settings.jobs):
        table = lag_table(series, settings)
    run = run_experiment(table.train, None, on_lags(settings), progress)

    with working(settings.jobs) as workers:
        forecaster, regression_share, errors = _weighed(table, run)
        forecaster = _with_band(forecaster, table, errors, settings.interval)
        forecaster = _with_limits(forecaster, table, run.scored, workers)
        outputs = run.model.outputs(table.origins.x, workers)
        predictions = forecaster.predictions(table.origins, outputs)
        scored = delivered = _around(run.scored, forecaster)
        if len(table.test_rows):
            later = (table.origins.rows >= table.end - 1)[:, None] & table.is_true
            errors[later] = (table.truth - forecaster.blended(table.origins, outputs))[later]
            latest = with_later_rows(forecaster, table.series)
            whole = LagTable.of(table.series, series.length, latest)
            latest = _with_regression(whole, regression_share)
            latest = _with_band(latest, table, errors, settings.interval)
            network = refit(run, whole.train, progress) if latest.share.any() else run.scored
            delivered = _around(network, _with_limits(latest, whole, network, workers))
        future = delivered.model.next_steps(table.series)

    fields = vars(run) | table.file_rows()
    fields |= {"settings": settings, "scored": scored, "delivered": delivered}
    fields["metrics"] = _metrics(table, forecaster, predictions)
    run.seconds["fit"] += time.perf_counter() - started - sum(run.seconds.values())
    return ForecastResult(
        **fields, table=table, forecaster=forecaster, predictions=predictions, future=future
    )


def _around(trained: Trained, forecaster: Forecaster) -> Trained:
    return replace(trained, model=replace(trained.model, forecaster=forecaster))


def _weighed(table: LagTable, run: Result) -> tuple[Forecaster, Floats, Floats]:
    """Add the regression and then the network, each by its worth on rows that it has not seen.

    Also gives the regression's share, and each origin's held-out errors, or NaN.
    """
    rows, origins, folds = table.training, table.origins, run.prepared.problem.folds
    left = (table.truth - origins.structural)[rows]
    regression = np.full(left.shape, np.nan)
    for fold in folds:
        weights, intercept = ridge(origins.x[rows[fold.train]], left[fold.train])
        regression[fold.held_out] = origins.x[rows[fold.held_out]] @ weights + intercept
    network = run.prepared.target_scaler.undo(run.fitted.held_out[0])
    network = network + (table.forecaster.anchor(origins) - origins.structural)[rows]

    left = np.where(table.is_true[rows] & folds.is_held_out[0, :, None], left, np.nan)
    regression_share: Floats = np.ones(left.shape[1])
    share = regression_share
    if not table.forecaster.is_plain:
        unseen = np.where(_overlaps_training(table, folds), np.nan, left)
        regression_share = trusted_share(unseen, regression)
        linear = regression_share * regression
        # It must also beat the plain filter. Otherwise it earns a share for undoing false alarms
        # of a break, and would then undo the recovery from a real one.
        structural, horizon = table.forecaster.structural, table.forecaster.horizon
        plain = structural.ahead(table.forecaster.values(table.series), origins.rows[rows], horizon)
        rivals = linear, linear + plain + (origins.excess - origins.structural)[rows]
        share = np.min([trusted_share(unseen - each, network - each) for each in rivals], axis=0)
    errors = np.full(table.truth.shape, np.nan)
    errors[rows] = left - (1 - share) * regression_share * regression - share * network
    if np.isnan(errors).all(axis=0).any():  # gaps can leave a step without a held-out value
        errors[rows] = np.nan_to_num(errors[rows], nan=np.nanmax(np.abs(errors)))
    deviation = np.sqrt(np.pi / 2) * np.nanmean(np.abs(errors), axis=0)  # a few wild ones aside
    forecaster = _with_regression(table, regression_share)
    return replace(forecaster, share=share, deviation=deviation), regression_share, errors


def _overlaps_training(table: LagTable, folds: Folds) -> Bools:
    """(training origins, horizon): values that the fold's last training rows had as targets."""
    rows, horizon = table.origins.rows[table.training], table.forecaster.horizon
    seen = np.zeros(len(rows), int)
    for fold in folds:
        seen[fold.held_out] = rows[fold.train].max() + horizon
    return steps_after(rows, horizon) <= seen[:, None]


def _with_regression(table: LagTable, share: Floats) -> Forecaster:
    rows, origins = table.training, table.origins
    weights, intercept = ridge(origins.x[rows], (table.truth - origins.structural)[rows])
    return replace(table.forecaster, weights=share * weights, intercept=share * intercept)


def _with_limits(
    forecaster: Forecaster, table: LagTable, network: Trained, workers: Workers
) -> Forecaster:
    """The largest corrections on the training rows. Other columns may rightly pass theirs."""
    if forecaster.is_plain:
        return forecaster

    def largest(corrections: Floats) -> Floats:
        sizes = np.abs(corrections).max(axis=0)
        return np.where(sizes > 0, sizes, np.inf)

    rows, origins = table.training, table.origins
    if not forecaster.layout.schema.features:
        regression = largest(forecaster.regression(origins.x[rows]))
        forecaster = replace(forecaster, largest_regression=regression)
    outputs = network.model.outputs(origins.x[rows], workers)
    departures = outputs + (forecaster.anchor(origins) - forecaster.linear(origins))[rows]
    return replace(forecaster, largest_departure=largest(departures))


def _with_band(
    forecaster: Forecaster, table: LagTable, errors: Floats, level: float | None
) -> Forecaster:
    """Conformal at each step, on errors measured against the recent ones."""
    if level is None:
        return forecaster
    usual = np.nanmean(table.origins.recent_error[~np.isnan(errors[:, 0])])
    band = Band(level, float(np.nan_to_num(usual)) or 1.0, np.ones(forecaster.horizon))
    scores = np.abs(errors) / band.scale(table.origins)
    reach = [_reach(each[~np.isnan(each)], level, step) for step, each in enumerate(scores.T, 1)]
    return replace(forecaster, band=replace(band, reach=np.array(reach)))


def _reach(scores: Floats, level: float, step: int) -> float:
    """Errors that overlap count for fewer. Too few for a quantile are taken to be normal."""
    if len(scores) >= step * fewest_rows(level):
        return float(conformal_quantile(scores, level))
    from scipy.special import stdtrit

    freedom = max(len(scores) / np.sqrt(step), 2)
    return float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(np.mean(scores**2)))


def _metrics(
    table: LagTable, forecaster: Forecaster, predictions: dict[str, Floats]
) -> dict[str, Metrics | None]:
    """There is no `cv`: the held-out rows have chosen the seasons and the shares."""
    bounds = predictions | {"level": forecaster.band.level} if forecaster.band else None
    metrics: dict[str, Metrics | None] = dict.fromkeys(
        ("train", "cv", "test", "linear", "persistence")
    )
    metrics["train"] = table.score(predictions["predicted"], table.train_rows)
    if len(table.test_rows):
        linear = forecaster.in_units(table.origins, forecaster.linear(table.origins))
        metrics["test"] = table.score(predictions["predicted"], bounds=bounds)
        metrics["linear"] = table.score(linear)
        metrics["persistence"] = table.score(table.persistence)
    return metrics
