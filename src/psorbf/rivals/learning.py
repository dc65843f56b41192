"""Tuning a rival on a prepared problem, and predicting with the best."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from psorbf.arrays import Floats, Ints
from psorbf.config.settings import Settings
from psorbf.data.folds import Folds, stratified_order
from psorbf.data.scaling import fit_scaler
from psorbf.experiment.prepare import Prepared
from psorbf.experiment.seeds import Use, generator
from psorbf.networks.classes import calibrate, per_class
from psorbf.networks.problem import Problem
from psorbf.rivals.search import Params, Rival, best_of, grid_search, predict

SEARCH_ROWS = 2_000
AUTO_FOLDS, MOST_FOLDS = 5, 10


@dataclass(frozen=True)
class Learned:
    """Outputs are in the targets' units. For classes, their softmax is the probabilities."""

    outputs: Floats
    held_out: Floats  # (repeats, rows, outputs), cross-validated; NaN for what was not
    folds: Folds
    tuning: Params  # the best values, and how they were searched for


def learn(
    kind: type[Rival],
    prepared: Prepared,
    settings: Settings,
    x: Floats,
    *,
    most_searched: int | None = None,
    scored_by_folds: bool = False,
) -> Learned:
    """Predicts the features `x`. The search heeds at most `most_searched` of the targets.

    If the held-out outputs are all that it will be judged on, say `scored_by_folds`. They then
    come from full models on all rows, and not from the search's cheaper ones.
    """
    from sklearn import config_context

    prepared, x = _standardised(prepared, prepared.encoder.apply(x))
    folds = prepared.problem.folds.merged(AUTO_FOLDS if settings.folds == "auto" else MOST_FOLDS)
    problem, rng = replace(prepared.problem, folds=folds), generator(settings.seed, Use.NETWORK)
    seed, width = int(rng.integers(2**31)), problem.targets.shape[1]
    rows = np.sort(stratified_order(np.arange(problem.rows), problem.labels, rng)[:SEARCH_ROWS])
    columns = np.linspace(0, width - 1, min(width, most_searched or width)).round().astype(int)
    few = {"targets": problem.targets[:, columns], "target_scale": problem.target_scale[columns]}
    sample = replace(problem, **few).sampled(rows)
    with (
        threadpool_limits(limits=1),  # of OpenMP too
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore"),  # a grid's corners need not converge
    ):
        candidates, tried = grid_search(kind, sample, seed)
        candidates = [each | kind.finally_with for each in candidates]
        best = best_of(candidates, tried, sample)
        (outputs,) = predict(kind, problem, x, [best], seed)
        how = {"best": best, "grids": kind.grids(sample), "folds": folds.count, "rows": len(rows)}
        if scored_by_folds:
            folds = prepared.problem.folds.merged(MOST_FOLDS)
            whole = replace(problem, folds=folds)
            chosen = _cross_validated(kind, whole, sample, rows, candidates, tried, seed)
            sample, rows = whole, np.arange(whole.rows)
        else:
            chosen = sample.choose_per_fold(tried)

    is_scored = sample.folds.is_held_out
    held_out = np.full((len(chosen), *problem.targets.shape), np.nan)
    held_out[:, rows[:, None], columns] = np.where(is_scored[..., None], chosen, np.nan)
    if sample.labels is None:
        outputs, held_out = map(prepared.target_scaler.undo, (outputs, held_out))
    elif kind.gives_probabilities:
        outputs, held_out = (np.log(per_class(each).clip(1e-300)) for each in (outputs, held_out))
    else:
        scored = np.nonzero(is_scored)[1]
        factor = calibrate(chosen[is_scored], sample.labels[scored], sample.row_weights[scored])
        outputs, held_out = (factor * per_class(each) for each in (outputs, held_out))
    return Learned(outputs, held_out, folds, how)


def _cross_validated(
    kind: type[Rival],
    whole: Problem,
    sample: Problem,
    rows: Ints,
    candidates: list[Params],
    tried: Floats,
    seed: int,
) -> Floats:
    """Each fold by the candidate that did best on the `sample`'s `rows` outside that fold."""
    outputs = np.zeros((whole.folds.repeats, *whole.targets.shape))
    for repeat, train, inside in whole.folds:
        others = replace(sample, row_weights=sample.row_weights * ~inside[rows])
        best, known = best_of(candidates, tried, others), whole.take(np.flatnonzero(train))
        (outputs[repeat, inside],) = predict(kind, known, whole.x[inside], [best], seed)
    return outputs


def _standardised(prepared: Prepared, x: Floats) -> tuple[Prepared, Floats]:
    """The grids suit unit variances. One factor for all inputs keeps the encoding's geometry."""
    problem, scaler = prepared.problem, prepared.target_scaler
    middle, unit = problem.x.mean(axis=0), np.sqrt(problem.x.var(axis=0).mean())
    problem = replace(problem, x=(problem.x - middle) / unit)
    if problem.labels is None:
        y = scaler.undo(problem.targets)
        scaler = fit_scaler(y, "standard")
        problem = replace(problem, targets=scaler.apply(y), target_scale=scaler.scale)
    return replace(prepared, problem=problem, target_scaler=scaler), (x - middle) / unit
