"""The blended network's held-out outputs for any step of its kernels: what the search scores."""

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import Kernel
from psorbf.networks.adaptive.kernel_ridge import KernelRidge
from psorbf.networks.adaptive.learning import independent_rows
from psorbf.networks.problem import Problem


class CrossValidator:
    """`rows` are those of the whole problem that it scores, and `problem` has these alone."""

    def __init__(
        self, kernels: list[Kernel], shares: Floats, whole: Problem, rng: np.random.Generator
    ) -> None:
        is_local = len(independent_rows(whole.folds, rng)) >= c.FINE_FOLDS * whole.rows
        most = c.SEARCH_ROWS if is_local else c.DEPENDENT_SEARCH_ROWS
        self.rows = whole.folds.ordered(whole.draw(np.arange(whole.rows), most, rng))
        self.problem = problem = whole.take(self.rows)
        count = -(-problem.rows // c.NEIGHBOURHOOD_ROWS) if is_local else 1

        self._fixed = np.zeros((problem.folds.repeats, *problem.targets.shape))
        self._parts = []
        for kernel, share in zip(kernels, shares, strict=True):
            if kernel.metric is None:  # the linear model has nothing to tune
                self._fixed += share * KernelRidge(kernel, problem).held_out(kernel.params)
                continue
            z = kernel.metric.apply(problem.x)
            for rows in neighbourhoods(z, np.arange(problem.rows), count):
                self._parts.append((kernel, share, rows, KernelRidge(kernel, problem.take(rows))))

    def held_out(self, step: Floats) -> Floats:
        """(repeats, rows, outputs). Each row is predicted from its own neighbourhood."""
        outputs = self._fixed.copy()
        for kernel, share, rows, solver in self._parts:
            outputs[:, rows] += share * solver.held_out(kernel.params.moved(step))
        return outputs


def neighbourhoods(z: Floats, rows: Ints, count: int) -> list[Ints]:
    """Cut `rows` into equal parts, again and again across the direction in which they vary most."""
    if count == 1:
        return [rows]
    centred = z[rows] - z[rows].mean(axis=0)
    along = centred[:, centred.var(axis=0).argmax()]
    for _ in range(c.POWER_STEPS):
        along = centred @ (along @ centred)
        along /= np.abs(along).max() or 1
    first, last = np.split(rows[np.argsort(along)], [len(rows) * (count // 2) // count])
    return neighbourhoods(z, first, count // 2) + neighbourhoods(z, last, count - count // 2)
