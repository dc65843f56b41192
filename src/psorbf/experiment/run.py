"""The whole procedure, from a dataset to a scored model."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.config.ignored import without_effect
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.series.series import Series
from psorbf.data.table import counted
from psorbf.errors import UserError
from psorbf.experiment.intervals import with_interval_metrics, with_intervals
from psorbf.experiment.lag_table import lag_table, on_lags
from psorbf.experiment.metrics import Metrics, measure, measure_test, without_repeats
from psorbf.experiment.prepare import Prepared, hold_out, prepare
from psorbf.experiment.scan import Scan, scan_spread
from psorbf.experiment.seeds import Use, generator
from psorbf.experiment.tuning import Tuning, tune, untuned
from psorbf.model import Model, ranges_of
from psorbf.networks.classes import calibrate
from psorbf.networks.problem import Criterion
from psorbf.networks.registry import trainer_type
from psorbf.networks.trainer import Context, Fitted, Trainer
from psorbf.progress import Progress, silent
from psorbf.workers import working

MOST_NAMED_ROWS = 20


@dataclass(frozen=True)
class Survey:
    """A run as far as the end of its scan."""

    settings: Settings
    data: Dataset
    train: Dataset
    test: Dataset | None
    prepared: Prepared
    scan: Scan | None
    seconds: dict[str, float]

    @property
    def has_test_file(self) -> bool:
        return self.test is not None and len(self.train.x) == len(self.data.x)

    @property
    def notes(self) -> tuple[str, ...]:
        from_test = self.test.notes if self.test else ()
        from_scan = self.scan.notes if self.scan else ()
        return tuple(dict.fromkeys(self.data.notes + from_test + self.prepared.notes + from_scan))


@dataclass(frozen=True)
class Trained:
    """A model, and the rows that it learned from."""

    rows: Dataset
    fitted: Fitted
    model: Model
    cv: Metrics | None
    notes: tuple[str, ...]

    @property
    def ignored_rows(self) -> Ints:
        """The file's rows that the network took for typos."""
        ignored = self.fitted.ignored
        return self.rows.rows[[] if ignored is None else ignored.any(axis=1)]

    @property
    def relevance(self) -> Floats | None:
        """(features,), summing to 1, if the network learns it."""
        if self.fitted.relevance is None:
            return None
        return self.model.encoder.by_feature(self.fitted.relevance, len(self.rows.schema.features))


@dataclass(frozen=True)
class Result(Survey):
    tuning: Tuning
    scored: Trained  # has not seen the test rows, and is what all scores describe
    delivered: Trained  # for model.pkl: the same, or in time order one that knows the latest rows
    train_outputs: Floats
    test_outputs: Floats | None
    metrics: dict[str, Metrics | None]  # train, cv and test

    @property
    def notes(self) -> tuple[str, ...]:
        notes, rows = super().notes + self.scored.notes, self.ignored_rows
        if not len(rows):
            return notes
        named = ", ".join(map(str, rows[:MOST_NAMED_ROWS]))
        if len(rows) > MOST_NAMED_ROWS:
            named += ", ..."
        return (
            *notes,
            f"{counted(len(rows), 'row')} with a target far beyond what the others explain, left "
            f"out of the fit but still scored: {named} (numbered as in predictions.csv). Check "
            "for typos.",
        )

    @property
    def ignored_rows(self) -> Ints:
        return np.union1d(self.scored.ignored_rows, self.delivered.ignored_rows)

    @property
    def is_refitted(self) -> bool:
        return self.delivered is not self.scored

    @property
    def fitted(self) -> Fitted:
        return self.scored.fitted

    @property
    def model(self) -> Model:
        return self.scored.model

    @property
    def relevance(self) -> Floats | None:
        return self.scored.relevance


def run_inspection(data: Dataset, test: Dataset | None, settings: Settings) -> Survey:
    """As far as the split and the folds, without training."""
    if isinstance(data, Series):
        table = lag_table(data, settings)
        survey = run_inspection(table.train, None, on_lags(settings))
        return replace(survey, settings=settings, **table.file_rows())
    train, test = hold_out(data, test, settings)
    prepared = prepare(train, settings, trainer_type(settings.network))
    return Survey(settings, data, train, test, prepared, None, {})


def run_scan(
    data: Dataset, test: Dataset | None, settings: Settings, progress: Progress = silent
) -> Survey:
    if not settings.scan.points:
        raise UserError("scan.points is 0, so there is nothing to scan. Raise it, to 30 say.")
    data = replace(data, notes=(*data.notes, *without_effect(settings, ["spread"], "on a scan")))
    with _surveyed(data, test, settings.model_copy(update={"spread": None}), progress) as (done, _):
        return done


def run_experiment(
    data: Dataset, test: Dataset | None, settings: Settings, progress: Progress = silent
) -> Result:
    if isinstance(data, Series):
        from psorbf.experiment.forecast import run_forecast  # which calls this on its lag table

        return run_forecast(data, settings, progress)
    with _surveyed(data, test, settings, progress) as (survey, trainer):
        with _timed(survey.seconds, "search"):
            if settings.spread is None:
                tuning = tune(trainer, survey.prepared, survey.scan)
            else:
                tuning = untuned(trainer, settings.spread)
        with _timed(survey.seconds, "fit"):
            progress("Training on all rows")
            result = _finish(survey, trainer, tuning)
            if data.split.kind == "time" and test is None and survey.test:
                result = replace(result, delivered=refit(result, data, progress))
            return result


def refit(result: Result, data: Dataset, progress: Progress = silent) -> Trained:
    """The network of `result`, with the settings that its search found, on all these rows."""
    settings, kind = result.settings, trainer_type(result.settings.network)
    on_all_rows = settings.model_copy(update={"test_size": 0})
    afresh = run_inspection(data, None, on_all_rows)
    # A position has no place for inputs that only the later rows bring, and may hold the weights.
    has_new_inputs = len(afresh.prepared.encoder.source) > len(result.prepared.encoder.source)
    if has_new_inputs or result.tuning.objective == Criterion.TRAINING_MSE:
        return run_experiment(data, None, on_all_rows, progress).scored
    rows = afresh.train
    prepared = prepare(rows, settings, kind, scaled_as=result.prepared)
    with working(settings.jobs) as workers:
        progress("Training again with the latest rows")
        context = Context(settings, generator(settings.seed, Use.NETWORK), workers, progress)
        return _trained(rows, prepared, kind(prepared.problem, context), result.tuning.position)


@contextmanager
def _surveyed(
    data: Dataset, test: Dataset | None, settings: Settings, progress: Progress
) -> Iterator[tuple[Survey, Trainer]]:
    # The trainer's import loads SciPy's BLAS, which `working` must find in order to limit it.
    kind = trainer_type(settings.network)
    seconds: dict[str, float] = {}
    with working(settings.jobs) as workers:
        with _timed(seconds, "scan"):
            progress("Preparing")
            survey = run_inspection(data, test, settings)
            prepared = survey.prepared
            if data.split.kind == "time":  # which ends with a fit on all rows
                kind.check(len(data.x), len(prepared.encoder.source), settings)
            context = Context(settings, generator(settings.seed, Use.NETWORK), workers, progress)
            trainer = kind(prepared.problem, context)
            wanted = settings.spread is None and settings.scan.points != 0
            scan = scan_spread(trainer) if wanted else None
        yield replace(survey, scan=scan, seconds=seconds), trainer


def _trained(train: Dataset, prepared: Prepared, trainer: Trainer, position: Floats) -> Trained:
    scaler, fitted = prepared.target_scaler, trainer.fit(position)
    network = fitted.network.rescaled(scaler.scale, scaler.offset)
    kind = trainer.context.settings.network
    model = Model(kind, train.schema, prepared.encoder, network, 1, ranges=ranges_of(train))

    # The repeats of the cross-validation are pooled, as if they were further rows.
    is_held_out = prepared.problem.folds.is_held_out[: len(fitted.held_out)]
    has_output = is_held_out & ~np.isnan(fitted.held_out).any(axis=2)
    rows = np.nonzero(has_output)[1]
    held_out = network.floored(scaler.undo(fitted.held_out[has_output]))
    truth = replace(train, y=train.y[rows])
    if train.schema.classes:
        weights = prepared.problem.row_weights[rows]
        model = replace(model, inverse_temperature=calibrate(held_out, truth.y, weights))
    cv = measure(truth, held_out, model.inverse_temperature) if fitted.is_unbiased else None
    model, notes = with_intervals(model, train, prepared, fitted, trainer.context.settings)
    return Trained(train, fitted, model, cv, (*fitted.notes, *notes))


def _finish(survey: Survey, trainer: Trainer, tuning: Tuning) -> Result:
    train, test, workers = survey.train, survey.test, trainer.context.workers
    trained = _trained(train, survey.prepared, trainer, tuning.position)
    model = trained.model

    trainer.context.progress("Scoring")
    train_outputs, test_outputs = model.outputs(train.x, workers), None
    metrics = {
        "train": measure(train, train_outputs, model.inverse_temperature),
        "cv": trained.cv,
        "test": None,
    }
    if test:
        test_outputs = model.outputs(test.x, workers)
        scores = measure_test(test, test_outputs, model.inverse_temperature)
        if bounds := model.bounds(test.x, test_outputs, workers):
            scores = with_interval_metrics(scores, test, bounds, model)
        if survey.has_test_file:
            scores |= without_repeats(train, test, test_outputs, model.inverse_temperature)
        metrics["test"] = scores
    return Result(
        **vars(survey),
        tuning=tuning,
        scored=trained,
        delivered=trained,
        train_outputs=train_outputs,
        test_outputs=test_outputs,
        metrics=metrics,
    )


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - started
