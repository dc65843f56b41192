"""Gross errors in a regression target, such as typos, of which one can spoil a least squares fit.

A value is one if it lies far from all the others, and the row's inputs give no reason for it.
That is judged on a scale that is logarithmic in the tails, where floods and heavy-tailed noise
look ordinary.
"""

from dataclasses import replace
from math import comb, factorial

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Scaling
from psorbf.data.folds import Folds
from psorbf.data.scaling import Scaler, fit_scaler
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.distances import plain_kernel
from psorbf.networks.adaptive.kernel_ridge import KernelRidge, held_out, solve
from psorbf.networks.adaptive.nystrom import outputs_of
from psorbf.networks.problem import Problem
from psorbf.workers import Workers


def gross_errors(problem: Problem, rng: np.random.Generator) -> Bools:
    """(rows, outputs)."""
    if problem.labels is not None:
        return np.zeros(problem.targets.shape, bool)
    return np.column_stack([_in_target(problem, values, rng) for values in problem.targets.T])


def without(problem: Problem, errors: Bools, scaling: Scaling) -> tuple[Problem, Scaler]:
    """The same rows and folds, in which those with errors count for nothing.

    The targets are scaled anew, or one that an error had squeezed would count for less.
    """
    if not errors.any():
        return problem, fit_scaler(problem.targets, "none")
    targets = np.where(errors, np.median(problem.targets, axis=0), problem.targets)
    scaler = fit_scaler(targets, scaling)
    return replace(
        problem,
        targets=scaler.apply(targets),
        target_scale=problem.target_scale * scaler.scale,
        row_weights=np.where(errors.any(axis=1), c.NO_WEIGHT, problem.row_weights),
        floor=None if problem.floor is None else scaler.apply(problem.floor),
    ), scaler


def _in_target(problem: Problem, values: Floats, rng: np.random.Generator) -> Bools:
    found = np.zeros(problem.rows, bool)
    # Each value counts once, so that a target that is mostly zero is measured by the rest.
    distinct, counts = np.unique(values, return_counts=True)
    most = max(c.MOST_OUTLIERS, int(c.OUTLIER_SHARE * len(distinct)))
    if problem.rows - counts.max() < c.FEWEST_FOR_OUTLIERS or len(distinct) <= 2 * most:
        return found
    middle = np.median(distinct)
    deviations = np.sort(np.abs(distinct - middle))
    edge, usual = float(deviations[-1 - most]), np.median(deviations)
    is_far = np.abs(values - middle) > c.FENCE * edge
    if not 0 < is_far.sum() <= max(c.MOST_OUTLIERS, c.OUTLIER_SHARE * problem.rows):
        return found

    compressed, edge = np.arcsinh((values - middle) / usual), float(np.arcsinh(edge / usual))
    others = problem.draw(np.flatnonzero(~is_far), c.OUTLIER_PILOT_ROWS, rng)
    for side in (-1, 1):
        if len(far := np.flatnonzero(is_far & (side * compressed > 0))):
            found[far] = _are_gross(problem, side * compressed, edge, far, others)
    return found


def _are_gross(problem: Problem, values: Floats, edge: float, far: Ints, others: Ints) -> Bools:
    """For the `far` rows, whose values lie above the `edge` of all others."""
    expected, of_others = _expected(problem, values, far, others)
    # Several far values are a regime of their own if their inputs set them apart too.
    are_expected = len(far) > 1 and np.mean(expected > np.quantile(of_others, c.REGIME)) > 0.5
    x = problem.x[far], problem.x[others]
    if are_expected or _lie_at_an_end(*x) or _lie_together(*x):
        return np.zeros(len(far), bool)
    noise = np.quantile(np.abs(values[others] - of_others), c.USUAL)
    is_surprise = values[far] - expected > c.GROSS_FACTOR * noise
    is_peak = expected > np.quantile(of_others, c.PEAK)
    return (is_surprise & ~is_peak) | (values[far] > c.LONGEST_TAIL * max(edge, c.NORMAL_EDGE))


def _expected(problem: Problem, values: Floats, far: Ints, others: Ints) -> tuple[Floats, Floats]:
    """By a plain network on the `others`, each of which is left out in turn."""
    folds, kernel = Folds(np.arange(len(others))[None]), plain_kernel(problem, None)
    pilot = replace(problem.take(others), targets=values[others, None], folds=folds)
    factor = KernelRidge(kernel, pilot).factor(kernel.params)
    network = kernel.network(pilot.x, *solve(factor, pilot.targets))
    expected = outputs_of(network, problem.x[far], Workers())
    return expected.ravel(), held_out(factor, pilot.targets, folds).ravel()


def _lie_at_an_end(far: Floats, others: Floats) -> bool:
    """Whether the rows are all so near one end of some input that chance is unlikely."""
    beyond = np.minimum(
        np.sum(others >= far.min(axis=0), axis=0), np.sum(others <= far.max(axis=0), axis=0)
    )
    ranks = np.arange(1, len(far) + 1)
    chance = np.prod((beyond.min() + ranks) / (len(others) + ranks))
    return bool(2 * far.shape[1] * chance < c.BY_CHANCE)


def _lie_together(far: Floats, others: Floats) -> bool:
    """Whether the rows are so close to each other in up to three inputs that chance is unlikely."""
    count, inputs = far.shape
    between = np.sum((far.min(axis=0) <= others) & (others <= far.max(axis=0)), axis=0)
    spans = (between + count) / (len(others) + count)
    # For each input, the chance that as many random rows span no more of the others.
    chances = np.sort(spans ** (count - 1) * (count - (count - 1) * spans))
    product = np.maximum(chances[: c.REGIME_INPUTS].cumprod(), 1e-300)
    # Fisher's combination of the best few, times the ways to pick them.
    few = range(len(product))
    tails = [sum((-np.log(product[k])) ** j / factorial(j) for j in range(k + 1)) for k in few]
    return bool(min(product * tails * [comb(inputs, k + 1) for k in few]) < c.BY_CHANCE)
