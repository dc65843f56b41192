"""Learning a metric and its kernel's parameters by gradient steps on small batches of rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import NEVER, Folds
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.gradient import BatchLoss
from psorbf.networks.adaptive.kernel import KernelParams, typical_size
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.problem import Problem

Learned = tuple[Parameters, KernelParams]


def learn(
    metric: LearnedMetric,
    problem: Problem,
    start: Learned,
    rng: np.random.Generator,
    pace: float = 1.0,
) -> Learned:
    """Stopping early is part of the regularisation."""
    (parameters, params), adam, loss = start, Adam(), BatchLoss()
    bulk = problem.rows / c.SMALL_DATA_ROWS * max(problem.x.shape[1] / c.FEW_INPUTS, 1)
    growth = float(np.clip(np.sqrt(bulk), 1, c.MOST_GROWTH))
    steps, size = round(c.STEPS * growth), round(c.BATCH_ROWS * np.sqrt(growth))
    if metric.is_fixed:
        steps, pace = c.FIXED_METRIC_STEPS, pace * c.FIXED_METRIC_PACE
    rates = pace * c.RATE * np.linspace(*c.RATE_DECAY, steps + 1)[1:]
    for rate, (batch, count) in zip(rates, batches(problem, size, rng), strict=False):
        if not batch.folds.is_held_out.any():
            continue
        # The typical distance is held at 1, so that only the spread sets the scale.
        z, parts = metric.forward(parameters, batch.x)
        unit, by_unit = typical_size(z, metric.norm)
        found = loss.gradient(batch, z / unit, params, metric.norm)
        if found is None:  # singular, so try a much larger ridge
            params = replace(params, ridge=params.ridge * 20)
            continue
        gradients = {"kernel": count * found.params}
        if not metric.is_fixed:
            by_z = (found.z - by_unit * np.vdot(found.z, z - z.mean(axis=0))) / unit
            gradients |= metric.backward(parameters, parts, count * by_z)
        moves = adam.moves(gradients, rate)
        params = _moved(params, moves.pop("kernel"))
        haste = c.CITY_BLOCK_PACE if metric.norm == 1 else 1
        parameters = parameters | {name: parameters[name] + haste * moves[name] for name in moves}
    return parameters, params


def _moved(params: KernelParams, move: Floats) -> KernelParams:
    if (depth := np.log(c.NOISE_FREE_RIDGE / params.ridge)) > 0:
        move[1] = max(move[1], 0)
    move[2] *= 1 + c.DIVE * max(depth + 3, 0)
    params = params.moved(move)
    return replace(params, ridge=max(params.ridge, c.LEAST_LEARNED_PENALTY / params.fall))


def batches(
    problem: Problem, size: int, rng: np.random.Generator
) -> Iterator[tuple[Problem, float]]:
    """Batches with the folds to judge them by, and how many such batches the rows would fill."""
    while True:
        rows = independent_rows(problem.folds, rng)
        # Of a few large groups, one row from each would be too few to learn from.
        if len(rows) >= min(size, problem.rows * c.FINE_FOLDS):
            batch = problem.take(problem.draw(rows, size, rng))
            batch = replace(
                batch, folds=Folds(np.arange(batch.rows)[None], are_rows_independent=True)
            )
        else:
            rows = np.arange(problem.rows)
            batch = problem.take(problem.draw(rows, size, rng))
            batch = replace(batch, folds=_inner_folds(batch.folds))
        yield batch, len(rows) / batch.rows
        while batch.rows == problem.rows:
            yield batch, 1


def independent_rows(folds: Folds, rng: np.random.Generator) -> Ints:
    """Rows each of which may learn from all the others: at least one from each plain fold."""
    rows = np.arange(folds.of_row.shape[1])
    if folds.are_rows_independent:
        return rows
    if not folds.trains_on_the_rest:
        return rows[:0]
    rows = rng.permutation(rows)
    return rows[np.unique(folds.of_row[0, rows], return_index=True)[1]]


def _inner_folds(folds: Folds) -> Folds:
    """A few of the first repeat's, without those that have nothing to learn from."""
    folds = folds.take(np.arange(folds.of_row.shape[1]), slice(1)).merged(c.INNER_FOLDS)
    of_row = folds.of_row.copy()
    for _, train, held_out in folds:
        if train.sum() < 2:
            of_row[0, held_out] = NEVER
    return replace(folds, of_row=of_row)


class Adam:
    def __init__(self) -> None:
        self.mean: Parameters = {}
        self.square: Parameters = {}
        self.steps = 0

    def moves(self, gradients: Parameters, rate: float) -> Parameters:
        self.steps += 1
        moves = {}
        for name, slope in gradients.items():
            # The rotation moves as one: a step of its own for each entry would be mostly noise.
            square = np.asarray((slope**2).mean() * len(slope)) if name == "mix" else slope**2
            self.mean[name] = c.MOMENTUM * self.mean.get(name, 0) + (1 - c.MOMENTUM) * slope
            self.square[name] = c.MEMORY * self.square.get(name, 0) + (1 - c.MEMORY) * square
            mean = self.mean[name] / (1 - c.MOMENTUM**self.steps)
            typical = np.sqrt(self.square[name] / (1 - c.MEMORY**self.steps))
            size, noise = c.PACES[name]
            moves[name] = -rate * np.multiply(size, mean) / (typical + noise)
        return moves
