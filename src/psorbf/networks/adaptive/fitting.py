"""Fitting kernels to the training rows, exactly or by the Nyström method."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.hinge import relaxed_targets
from psorbf.networks.adaptive.kernel import Kernel
from psorbf.networks.adaptive.kernel_ridge import KernelRidge, held_out, solve
from psorbf.networks.adaptive.nystrom import NormalEquations, choose_centers, outputs_of
from psorbf.networks.network import Network
from psorbf.networks.problem import Problem
from psorbf.networks.trainer import Context


@dataclass(frozen=True)
class OuterFold:
    """Of the nested cross-validation: a kernel is learned on `train`, and scores `rows`."""

    repeat: int
    train: Ints
    rows: Ints

    def of(self, problem: Problem) -> Problem:
        """Its training rows and then its scored rows, which alone are held out."""
        folds = problem.folds.scoring(self.repeat, self.train, self.rows)
        return replace(problem.take(np.append(self.train, self.rows)), folds=folds)


@dataclass(frozen=True)
class KernelFit:
    network: Network
    center_rows: Ints
    held_out: Floats  # for the outer fold's rows


def fit(
    kernels: list[Kernel], problem: Problem, fold: OuterFold | None, context: Context
) -> list[KernelFit]:
    """On all rows, scoring an outer fold on the way if one is given."""
    fold = fold or OuterFold(0, np.arange(problem.rows), np.arange(0))
    centers = _center_count(problem.rows, context)
    if centers < problem.rows:
        return [_fit_nystrom(kernel, problem, fold, centers, context) for kernel in kernels]

    def fit_one(kernel: Kernel) -> KernelFit:
        if kernel.metric is None and problem.rows > c.ALL_SCORED_ROWS:
            return _fit_nystrom(kernel, problem, fold, 0, context)  # far cheaper, with no centres
        return _fit_exactly(kernel, problem, fold)

    return context.workers.map(fit_one, kernels, bytes_each=32 * problem.rows**2)


def score(
    kernels: list[Kernel], problem: Problem, fold: OuterFold, context: Context
) -> list[Floats]:
    """Each kernel's outputs for the fold's rows, which feel a user's cap on the centres."""
    centers, part = _center_count(problem.rows, context), fold.of(problem)
    if centers < min(problem.rows, len(fold.train) + len(fold.rows)) and centers < c.SCORING_ROWS:
        return [
            _fit_nystrom(kernel, problem, fold, centers, context).held_out for kernel in kernels
        ]
    return context.workers.map(
        lambda each: _held_out(each, KernelRidge(each, part).factor(each.params), part, fold),
        kernels,
        bytes_each=32 * part.rows**2,
    )


def _center_count(rows: int, context: Context) -> int:
    limit = context.settings.adaptive.max_centers
    if limit != "auto":
        return min(rows, limit)
    if rows <= c.EXACT_ROWS:
        return rows
    return int(np.clip(np.sqrt(c.WORK / rows), c.FEWEST_CENTERS, c.MOST_CENTERS))


def _targets(kernel: Kernel, factor: Floats, part: Problem, rows: int) -> Floats:
    """Between many classes a linear model's margin rests on too few rows to beat their means."""
    is_discriminant = (
        kernel.metric is None and part.labels is not None and part.targets.shape[1] > 1
    )
    return part.targets if is_discriminant else relaxed_targets(factor, part, rows)


def _held_out(kernel: Kernel, factor: Floats, part: Problem, fold: OuterFold) -> Floats:
    """Only the fold's training rows give way, so the scored rows' targets stay unseen."""
    if not len(fold.rows):
        return part.targets[:0]
    first = len(fold.train)
    outputs = held_out(factor, _targets(kernel, factor, part, first), part.folds)
    return outputs[0, first : first + len(fold.rows)]


def _fit_exactly(kernel: Kernel, problem: Problem, fold: OuterFold) -> KernelFit:
    # Rows that the fold leaves over are held out too, so that it does not train on them.
    rest = np.setdiff1d(np.arange(problem.rows), np.append(fold.train, fold.rows))
    part = replace(fold, rows=np.append(fold.rows, rest)).of(problem)
    factor = KernelRidge(kernel, part).factor(kernel.params)
    network = kernel.network(part.x, *solve(factor, _targets(kernel, factor, part, part.rows)))
    centers = np.arange(problem.rows if kernel.metric else 0)
    return KernelFit(network, centers, _held_out(kernel, factor, part, fold))


def _fit_nystrom(
    kernel: Kernel, problem: Problem, fold: OuterFold, count: int, context: Context
) -> KernelFit:
    """Only the fold's training rows can be centres; the others join the sums last."""
    centers = choose_centers(kernel, problem, fold.train, count, context)

    def show(done: int) -> None:
        context.progress(f"Training the {kernel.name} units on all rows", done, problem.rows)

    equations = NormalEquations(kernel, problem, centers, context.workers)
    equations.add(fold.train, show)
    network = equations.solve()
    outputs = outputs_of(network, problem.x[fold.rows], context.workers)
    if len(rest := np.setdiff1d(np.arange(problem.rows), fold.train)):
        equations.add(rest, lambda done: show(len(fold.train) + done))
        network = equations.solve()
    return KernelFit(network, centers, outputs)
