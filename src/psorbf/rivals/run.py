"""A rival's run: our rows, encoding and folds, our scores, and a folder like ours."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.series.series import Series
from psorbf.errors import UserError
from psorbf.experiment.lag_table import lag_table, on_lags
from psorbf.experiment.metrics import Metrics, measure, measure_test, without_repeats
from psorbf.experiment.run import Result, Survey, run_experiment, run_inspection
from psorbf.output.files import write_json
from psorbf.output.predictions import Columns, run_predictions
from psorbf.output.record import PREDICTIONS_NAME, Rows, save_rows
from psorbf.output.report import REPORT_NAME, build_report
from psorbf.output.tables import write_table
from psorbf.rivals.learning import Learned, learn
from psorbf.rivals.registry import RIVALS
from psorbf.rivals.search import Params
from psorbf.workers import Workers, working

MOST_SEARCHED_STEPS = 3  # of a horizon, evenly spread


@dataclass(frozen=True)
class RivalResult:
    survey: Survey
    tuning: Params | None
    splits: dict[str, Rows]
    predictions: Columns
    metrics: dict[str, Metrics | None]  # train, cv and test


def run_rival(
    name: str, data: Dataset, test: Dataset | None, settings: Settings
) -> Result | RivalResult:
    if RIVALS[name].fixed and not isinstance(data, Series):
        return run_experiment(data, test, settings)
    if learner := RIVALS[name].learner:
        resolve_name(learner)  # so that the import is not timed
    started = time.perf_counter()
    with working(1):
        if isinstance(data, Series):
            result = _forecast(name, data, settings)
        else:
            result = _ordinary(name, run_inspection(data, test, settings))
    result.survey.seconds["fit"] = time.perf_counter() - started
    return result


def write_rival(run: RivalResult, name: str, folder: Path, load_seconds: float) -> None:
    """As a run's folder, but with no model to predict from."""
    save_rows(run.splits, folder)
    write_table(folder / PREDICTIONS_NAME, run.predictions)
    report = build_report(run.survey, folder, {"load": load_seconds, **run.survey.seconds})
    own = {"command": "rival", "model": name, "tuning": run.tuning, "metrics": run.metrics}
    write_json(folder / REPORT_NAME, report | own)


def _ordinary(name: str, survey: Survey) -> RivalResult:
    train, test = survey.train, survey.test
    learned = _learned(
        name, survey, np.vstack([train.x, test.x]) if test else train.x, scored_by_folds=not test
    )
    on_train, on_test = np.vsplit(learned.outputs, [len(train.x)])
    folds, is_scored = learned.folds, ~np.isnan(learned.held_out[..., 0])
    numbers = np.where(folds.is_held_out[0], folds.of_row[0] + 1, np.nan)
    splits = {
        "train": replace(Rows.of(train, on_train), held_out=learned.held_out[0], folds=numbers)
    }
    metrics: dict[str, Metrics | None] = {
        "train": measure(train, on_train, 1),
        "cv": measure(train.take(np.nonzero(is_scored)[1]), learned.held_out[is_scored], 1),
        "test": None,
    }
    if test:
        splits["test"] = Rows.of(test, on_test)
        repeats = without_repeats(train, test, on_test, 1) if survey.has_test_file else {}
        metrics["test"] = measure_test(test, on_test, 1) | repeats
    return RivalResult(survey, learned.tuning, splits, run_predictions(survey, splits), metrics)


def _forecast(name: str, series: Series, settings: Settings) -> RivalResult:
    """From the lag table that our network learns."""
    table = lag_table(series, settings)
    if RIVALS[name].learner:
        # Our network learns a sample of a long series, but our linear part learns all of it.
        affordable = (RIVALS[name].most_rows or table.truth.size) // table.truth.shape[1]
        table = replace(table, sampled_rows=max(affordable, table.sampled_rows))
    survey = run_inspection(table.train, None, on_lags(settings))
    forecasts, tuning = table.persistence, None
    if RIVALS[name].learner:
        learned = _learned(name, survey, table.origins.x, most_searched=MOST_SEARCHED_STEPS)
        forecasts, tuning = table.values(learned.outputs), learned.tuning
    elif RIVALS[name].fixed:  # the network alone, without the linear part that ours is added to
        run = run_experiment(table.train, None, on_lags(settings))
        forecasts = table.values(run.model.outputs(table.origins.x, Workers()))
        tuning = {"best": run.tuning.best}
    splits = {split: Rows.of(*each) for split, each in table.first_steps(forecasts).items()}
    test = table.score(forecasts) if len(table.test_rows) else None
    metrics = {"train": table.score(forecasts, table.train_rows), "cv": None, "test": test}
    survey = replace(survey, settings=settings, **table.file_rows())
    return RivalResult(survey, tuning, splits, table.predictions(forecasts), metrics)


def _learned(name: str, survey: Survey, x: Floats, **options: Any) -> Learned:
    entry = RIVALS[name]
    if entry.most_rows and len(survey.train.x) > entry.most_rows:
        raise UserError(f"It is too slow for more than {entry.most_rows:,} training rows.")
    kind = resolve_name(str(entry.learner))
    return learn(kind, survey.prepared, survey.settings, x, **options)
