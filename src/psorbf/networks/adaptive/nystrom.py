"""The Nyström method: a bounded number of centres, with the rows taken in blocks (eq. 14)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Folds
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import Kernel
from psorbf.networks.adaptive.kernel_ridge import KernelRidge, cholesky, held_out, solve
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.network import Network
from psorbf.networks.problem import Problem
from psorbf.networks.trainer import Context
from psorbf.workers import Workers, blocks


class NormalEquations:
    """Sums over rows, to which more rows can be added after a solve.

    The unknowns are the units' weights, then the linear term if there is one, then the bias.
    """

    def __init__(self, kernel: Kernel, problem: Problem, centers: Ints, workers: Workers) -> None:
        self.problem, self.workers, self.count = problem, workers, len(centers)
        self.mean, params = problem.targets.mean(axis=0), kernel.params
        self.units = kernel.units(problem.x[centers], np.empty(0))
        self.origin = problem.x.mean(axis=0)
        self.inputs = problem.x.shape[1] if params.linear else 0
        size = self.count + self.inputs + 1
        self.gram, self.moments = np.zeros((size, size)), np.zeros((size, len(self.mean)))
        self.gram[: self.count, : self.count] = self._columns(problem.x[centers])[:, : self.count]
        slopes = self.count + np.arange(self.inputs)
        self.gram[slopes, slopes] = 1 / (params.slope_variance or 1)
        self.gram *= params.penalty

    def add(self, rows: Ints, on_rows: Callable[[int], None]) -> None:
        def sums(block: slice) -> tuple[Floats, Floats]:
            part = self.problem.take(rows[block])
            root = np.sqrt(part.row_weights)[:, None]
            columns = self._columns(part.x)
            columns *= root
            return columns.T @ columns, columns.T @ ((part.targets - self.mean) * root)

        # A few blocks at a time bounds the memory; adding in order keeps the rounding fixed.
        queue, wave = blocks(len(rows), c.BLOCK_ROWS), min(self.workers.jobs, 4)
        for first in range(0, len(queue), wave):
            for gram, moments in self.workers.map(sums, queue[first : first + wave]):
                self.gram += gram
                self.moments += moments
            on_rows(queue[first : first + wave][-1].stop)

    def solve(self) -> Network:
        # Close or repeated centres make the sums singular to rounding, so nudge the diagonal.
        nudge = np.finfo(float).eps * np.trace(self.gram)
        while True:
            matrix = self.gram.copy()
            matrix.flat[:: len(matrix) + 1] += nudge
            if (factor := cholesky(matrix)) is not None:
                break
            nudge *= 10
        solved = cho_solve((factor, False), self.moments, check_finite=False)
        units = tuple(replace(each, weights=solved[: self.count]) for each in self.units)
        linear = np.zeros((self.problem.x.shape[1], len(self.mean)))
        linear[: self.inputs] = solved[self.count : -1]
        return Network(units, self.mean + solved[-1] - self.origin @ linear, linear)

    def _columns(self, x: Floats) -> Floats:
        columns = np.ones((len(x), len(self.gram)))
        columns[:, self.count : -1] = (x - self.origin)[:, : self.inputs]
        for units in self.units:
            for rows in blocks(len(x), c.STRIP_ROWS // 2):
                columns[rows, : self.count] = units.responses(x[rows])
        return columns


def choose_centers(
    kernel: Kernel, problem: Problem, rows: Ints, count: int, context: Context
) -> Ints:
    """Draw centres mostly where a small pilot network does badly, as support vectors lie."""
    if kernel.metric is None:
        return rows[:0]
    rng, workers = context.rng, context.workers
    rows = problem.draw(rows, max(c.CANDIDATES_PER_CENTER * count, c.PILOT_ROWS), rng)
    candidates = problem.take(rows)
    seen = candidates.draw(np.arange(len(rows)), c.PILOT_ROWS, rng)
    pilot = candidates.take(seen)
    factor = KernelRidge(kernel, pilot).factor(kernel.params)
    network = kernel.network(pilot.x, *solve(factor, pilot.targets))
    outputs = outputs_of(network, candidates.x, workers)
    outputs[seen] = held_out(factor, pilot.targets, Folds(np.arange(len(seen))[None]))[0]
    hardness = np.sqrt(row_losses(outputs, candidates))
    odds = hardness + c.EVEN_ODDS * hardness.mean() + 1e-300
    return np.sort(rng.choice(rows, min(count, len(rows)), replace=False, p=odds / odds.sum()))


def outputs_of(network: Network, x: Floats, workers: Workers) -> Floats:
    parts = blocks(len(x), c.STRIP_ROWS // 2) or [slice(0)]
    return np.concatenate(workers.map(lambda rows: network.outputs(x[rows]), parts))
