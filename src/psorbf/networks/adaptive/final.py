"""Fitting one group of units to all the training rows."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Folds
from psorbf.networks.adaptive.kernel_ridge import KernelRidge
from psorbf.networks.adaptive.kernels import Kernel
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.adaptive.nystrom import NormalEquations, choose_centers
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.network import Units
from psorbf.networks.trainer import Context
from psorbf.workers import blocks

EXACT_ROWS = 8000
# Beyond that, rows times centres squared is held near this, which is some ten seconds' work.
WORK = 4e11
FEWEST_CENTERS, MOST_CENTERS = 1000, 4000
PILOT_ROWS = 2000
CANDIDATES_PER_CENTER = 8


@dataclass(frozen=True)
class KernelFit:
    units: Units
    center_rows: Ints
    held_out: Floats  # for the scored rows


def center_count(rows: int, context: Context) -> int:
    limit = context.settings.adaptive.max_centers
    if limit != "auto":
        return min(rows, limit)
    if rows <= EXACT_ROWS:
        return rows
    return int(np.clip(np.sqrt(WORK / rows), FEWEST_CENTERS, MOST_CENTERS))


def fit_kernel_ridge(kernel: Kernel, sample: Sample, rows: Ints, folds: Folds) -> KernelFit:
    """Every one of these rows is a centre. `folds` are theirs, of one repeat."""
    solution = KernelRidge(kernel.measure(sample.take(rows))).solve(kernel.basis)
    units = kernel.units(sample.x[rows], solution.weights)
    return KernelFit(units, rows, solution.held_out(folds)[folds.is_held_out])


def fit_nystrom(
    group: Kernel, sample: Sample, others: Ints, scored: Ints, count: int, context: Context
) -> KernelFit:
    """The scored rows are never centres, and join the sums only after they are predicted."""
    candidates = sample.draw(others, max(CANDIDATES_PER_CENTER * count, PILOT_ROWS), context.rng)
    losses = _pilot_losses(group, sample.take(candidates), context)
    centers = choose_centers(candidates, losses, count, context.rng)
    units = group.units(sample.x[centers], np.zeros((len(centers), sample.targets.shape[1])))

    def show(done: int) -> None:
        context.progress(f"Training the {group.name} units on all rows", done, len(sample.x))

    equations = NormalEquations(units, sample.x[centers], group.basis.penalty, context.workers)
    equations.add(sample, others, show)
    held_out = _outputs(replace(units, weights=equations.solve()), sample.x[scored], context)
    rest = np.concatenate(
        [scored, np.setdiff1d(np.arange(len(sample.x)), np.append(others, scored))]
    )
    equations.add(sample, rest, lambda done: show(len(others) + done))
    return KernelFit(replace(units, weights=equations.solve()), centers, held_out)


def _pilot_losses(group: Kernel, sample: Sample, context: Context) -> Floats:
    """How badly a small exact network predicts each row when it has not seen it."""
    everything = np.arange(len(sample.x))
    seen = sample.draw(everything, PILOT_ROWS, context.rng)
    pilot = fit_kernel_ridge(group, sample, seen, Folds(np.arange(len(seen))[None]))
    outputs = _outputs(pilot.units, sample.x, context)
    outputs[seen] = pilot.held_out
    return row_losses(outputs, sample)


def _outputs(units: Units, x: Floats, context: Context) -> Floats:
    return np.concatenate(
        context.workers.map(
            lambda rows: units.responses(x[rows]) @ units.weights, blocks(len(x), 128)
        )
    )
