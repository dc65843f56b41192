"""A rival's run: our rows, encoding and folds, its own search, and our scores."""

import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from psorbf.arrays import Floats
from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.folds import stratified_order
from psorbf.data.scaling import fit_scaler
from psorbf.errors import UserError
from psorbf.experiment.metrics import Metrics, measure, measure_test, without_repeats
from psorbf.experiment.prepare import Prepared, hold_out, prepare
from psorbf.experiment.run import Survey
from psorbf.experiment.seeds import Use, generator
from psorbf.networks.classes import calibrate, per_class
from psorbf.networks.registry import trainer_type
from psorbf.output.files import write_json
from psorbf.output.predictions import run_predictions
from psorbf.output.record import PREDICTIONS_NAME, Rows, save_rows
from psorbf.output.report import REPORT_NAME, build_report
from psorbf.output.tables import write_table
from psorbf.rivals.registry import RIVALS
from psorbf.rivals.search import Params, Rival, grid_search, predict

SEARCH_ROWS = 2_000
AUTO_FOLDS, MOST_FOLDS = 5, 10


@dataclass(frozen=True)
class RivalResult(Survey):
    """For classes, the softmax of its outputs is their probabilities."""

    tuning: Params  # the best values, and how they were searched for
    splits: dict[str, Rows]
    metrics: dict[str, Metrics | None]  # train, cv and test


def run_rival(name: str, data: Dataset, test: Dataset | None, settings: Settings) -> RivalResult:
    entry = RIVALS[name]
    kind: type[Rival] = resolve_name(str(entry.learner))
    started = time.perf_counter()
    train, test = hold_out(data, test, settings)
    if entry.most_rows and len(train.x) > entry.most_rows:
        raise UserError(f"It is too slow for more than {entry.most_rows:,} training rows.")
    prepared = prepare(train, settings, trainer_type(settings.network))
    parts = {"train": train, "test": test} if test else {"train": train}
    x = prepared.encoder.apply(np.vstack([part.x for part in parts.values()]))
    prepared, x = _standardised(prepared, x, AUTO_FOLDS if settings.folds == "auto" else MOST_FOLDS)
    outputs, held_out, tuning = _learn(kind, prepared, x, generator(settings.seed, Use.NETWORK))

    folds = prepared.problem.folds
    splits = {}
    for (split, part), own in zip(parts.items(), np.vsplit(outputs, [len(train.x)]), strict=False):
        unknown = np.full(own.shape, np.nan)
        splits[split] = Rows(part.rows, part.x, part.y, own, unknown, unknown[:, 0])
    numbers = np.where(folds.is_held_out[0], folds.of_row[0] + 1, np.nan)
    splits["train"] = replace(splits["train"], held_out=held_out[0], folds=numbers)
    is_scored = ~np.isnan(held_out[..., 0])
    metrics: dict[str, Any] = {
        "train": measure(train, splits["train"].outputs, 1),
        "cv": measure(train.take(np.nonzero(is_scored)[1]), held_out[is_scored], 1),
        "test": test and measure_test(test, splits["test"].outputs, 1),
    }
    if test and len(train.x) == len(data.x):
        metrics["test"] |= without_repeats(train, test, splits["test"].outputs, 1)
    seconds = {"fit": time.perf_counter() - started}
    return RivalResult(
        settings, data, train, test, prepared, None, seconds, tuning, splits, metrics
    )


def write_rival(run: RivalResult, name: str, folder: Path, load_seconds: float) -> None:
    """As a run's folder, but with no model to predict from."""
    save_rows(run.splits, folder)
    write_table(folder / PREDICTIONS_NAME, run_predictions(run, run.splits))
    report = build_report(run, folder, {"load": load_seconds, **run.seconds})
    own = {"command": "rival", "model": name, "tuning": run.tuning, "metrics": run.metrics}
    write_json(folder / REPORT_NAME, report | own)


def _standardised(prepared: Prepared, x: Floats, most_folds: int) -> tuple[Prepared, Floats]:
    """The grids suit unit variances. One factor for all inputs keeps the encoding's geometry."""
    problem, scaler = prepared.problem, prepared.target_scaler
    x = (x - problem.x.mean(axis=0)) / np.sqrt(problem.x.var(axis=0).mean())
    problem = replace(problem, x=x[: problem.rows], folds=problem.folds.merged(most_folds))
    if problem.labels is None:
        y = scaler.undo(problem.targets)
        scaler = fit_scaler(y, "standard")
        problem = replace(problem, targets=scaler.apply(y), target_scale=scaler.scale)
    return replace(prepared, problem=problem, target_scaler=scaler), x


def _learn(
    kind: type[Rival], prepared: Prepared, x: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Params]:
    """The outputs for `x`, the cross-validated ones or NaN, and the account of the search."""
    from sklearn import config_context

    problem, seed = prepared.problem, int(rng.integers(2**31))
    rows = np.sort(stratified_order(np.arange(problem.rows), problem.labels, rng)[:SEARCH_ROWS])
    sample = problem.sampled(rows)
    with (
        threadpool_limits(limits=1),
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore"),  # a grid's corners need not converge
    ):
        best, tried = grid_search(kind, sample, seed)
        best |= kind.finally_with
        (outputs,) = predict(kind, problem, x, [best], seed)
    chosen, is_scored = sample.choose_per_fold(tried), sample.folds.is_held_out
    held_out = np.full((len(chosen), *problem.targets.shape), np.nan)
    held_out[:, rows] = np.where(is_scored[..., None], chosen, np.nan)

    if sample.labels is None:
        finished = [prepared.target_scaler.undo(each) for each in (outputs, held_out)]
    elif kind.gives_probabilities:
        finished = [np.log(per_class(each).clip(1e-300)) for each in (outputs, held_out)]
    else:
        scored = np.nonzero(is_scored)[1]
        factor = calibrate(chosen[is_scored], sample.labels[scored], sample.row_weights[scored])
        finished = [factor * per_class(each) for each in (outputs, held_out)]
    how = {"grids": kind.grids(sample), "folds": sample.folds.count, "rows": len(rows)}
    return finished[0], finished[1], {"best": best, **how}
