"""The whole procedure, from a dataset to a scored model."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.ignored import without_effect
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.errors import UserError
from psorbf.experiment.metrics import Metrics, measure, measure_test
from psorbf.experiment.prepare import Prepared, hold_out, prepare
from psorbf.experiment.scan import Scan, scan_spread
from psorbf.experiment.seeds import Use, generator
from psorbf.experiment.tuning import Tuning, tune, untuned
from psorbf.model import Model
from psorbf.networks.classes import calibrate
from psorbf.networks.registry import trainer_type
from psorbf.networks.trainer import Context, Fitted, Trainer
from psorbf.progress import Progress, silent
from psorbf.workers import working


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
    def notes(self) -> tuple[str, ...]:
        from_test = self.test.notes if self.test else ()
        from_scan = self.scan.notes if self.scan else ()
        return tuple(dict.fromkeys(self.data.notes + from_test + self.prepared.notes + from_scan))


@dataclass(frozen=True)
class Result(Survey):
    tuning: Tuning
    fitted: Fitted
    model: Model
    train_outputs: Floats
    test_outputs: Floats | None
    metrics: dict[str, Metrics | None]  # train, cv and test

    @property
    def notes(self) -> tuple[str, ...]:
        return super().notes + self.fitted.notes

    @property
    def relevance(self) -> Floats | None:
        """(features,), summing to 1, if the network learns it."""
        if self.fitted.relevance is None:
            return None
        features = len(self.data.schema.features)
        shares = np.bincount(self.model.encoder.source, self.fitted.relevance, minlength=features)
        return shares.astype(float)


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
    with _surveyed(data, test, settings, progress) as (survey, trainer):
        with _timed(survey.seconds, "search"):
            if settings.spread is None:
                tuning = tune(trainer, survey.prepared, survey.scan)
            else:
                tuning = untuned(trainer, settings.spread)
        with _timed(survey.seconds, "fit"):
            progress("Training on all rows")
            return _finish(survey, trainer, tuning)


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
            train, test = hold_out(data, test, settings)
            prepared = prepare(train, settings, kind)
            context = Context(settings, generator(settings.seed, Use.NETWORK), workers, progress)
            trainer = kind(prepared.problem, context)
            wanted = settings.spread is None and settings.scan.points > 0
            scan = scan_spread(trainer) if wanted else None
        yield Survey(settings, data, train, test, prepared, scan, seconds), trainer


def _finish(survey: Survey, trainer: Trainer, tuning: Tuning) -> Result:
    prepared, train, test = survey.prepared, survey.train, survey.test
    scaler, workers = prepared.target_scaler, trainer.context.workers
    fitted = trainer.fit(tuning.position)
    network = fitted.network.rescaled(scaler.scale, scaler.offset)
    model = Model(
        survey.settings.network, train.schema, prepared.encoder, network, inverse_temperature=1
    )

    trainer.context.progress("Scoring")
    train_outputs = model.outputs(train.x, workers)
    # The repeats of the cross-validation are pooled, as if they were further rows.
    held_out = scaler.undo(fitted.held_out).reshape(-1, len(network.bias))
    rows = np.resize(np.arange(len(train.x)), len(held_out))
    is_held_out = prepared.problem.folds.is_held_out.ravel()[: len(rows)]
    has_output = is_held_out & ~np.isnan(held_out).any(axis=1)
    rows, held_out = rows[has_output], held_out[has_output]
    cv_truth = replace(train, y=train.y[rows])
    if train.schema.classes:
        weights = prepared.problem.row_weights[rows]
        model = replace(model, inverse_temperature=calibrate(held_out, cv_truth.y, weights))

    metrics = {
        "train": measure(train, train_outputs, model.inverse_temperature),
        "cv": measure(cv_truth, held_out, model.inverse_temperature)
        if fitted.is_unbiased
        else None,
        "test": None,
    }
    test_outputs = None
    if test:
        test_outputs = model.outputs(test.x, workers)
        metrics["test"] = measure_test(test, test_outputs, model.inverse_temperature)
    return Result(
        **vars(survey),
        tuning=tuning,
        fitted=fitted,
        model=model,
        train_outputs=train_outputs,
        test_outputs=test_outputs,
        metrics=metrics,
    )


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - started
