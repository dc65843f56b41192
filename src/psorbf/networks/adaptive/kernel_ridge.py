"""Kernel ridge regression: every row is a centre, and one Cholesky factor gives every fold.

Throughout, A = UᵀU is the kernel plus the penalty over each row's weight. The bias bears no
penalty, so the weights are w = P y, where P = A⁻¹ - v vᵀ and v = A⁻¹1 / √(1ᵀA⁻¹1).
"""

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Folds
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import Kernel, KernelParams, summed_gaps
from psorbf.networks.problem import Problem
from psorbf.workers import blocks


class KernelRidge:
    """The distances between a problem's rows, ready to be solved with any parameters."""

    def __init__(self, kernel: Kernel, problem: Problem) -> None:
        self.problem, self._centred = problem, problem.x - problem.x.mean(axis=0)
        # Only the lower triangle is needed; it is kept in strips that fit in the cache.
        self._strips: list[tuple[slice, Floats]] = []
        if kernel.metric:
            z = kernel.metric.apply(problem.x)
            z -= z.mean(axis=0)
            for rows in blocks(len(z), c.STRIP_ROWS):
                squares = summed_gaps(z[rows], z[: rows.stop], kernel.norm)
                squares[:, rows][np.diag_indices(len(squares))] = 0
                self._strips.append((rows, np.log(squares.clip(1e-30, np.inf, out=squares))))

    def factor(self, params: KernelParams) -> Floats:
        rows = self.problem.rows
        if params.penalty > c.SINGLE_PENALTY or params.shape < c.ROUGH_SHAPE:
            factor = cholesky(self._matrix(params, params.penalty, np.float32))
            least = c.SINGLE_PIVOT * np.sqrt(rows) * (1 + params.slope_variance)
            if factor is not None and np.diag(factor).min() ** 2 > least:
                return factor
        # A penalty below the rounding error is raised until the factor exists.
        penalty = max(params.penalty, rows * np.finfo(float).eps)
        while (factor := cholesky(self._matrix(params, penalty, np.float64))) is None:
            penalty *= 100
        return factor

    def held_out(self, params: KernelParams) -> Floats:
        return held_out(self.factor(params), self.problem.targets, self.problem.folds)

    def _matrix(self, params: KernelParams, penalty: float, dtype: type[np.floating]) -> Floats:
        matrix = np.zeros((self.problem.rows,) * 2, dtype)
        for rows, log_squares in self._strips:
            exponents = params.log_exponents(log_squares.astype(dtype))
            np.negative(np.exp(exponents, out=exponents), out=exponents)
            np.exp(exponents, out=matrix[rows, : rows.stop])
        matrix.flat[:: len(matrix) + 1] += penalty / self.problem.row_weights
        if params.linear:
            x, syrk = self._centred.astype(dtype), get_blas_funcs("syrk", (matrix,))
            syrk(params.slope_variance, x.T, 1, matrix.T, trans=1, overwrite_c=True)
        return matrix


def solve(factor: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights and the bias."""
    sides, mean = _ones_and_targets(targets, factor)
    solved = get_lapack_funcs("potrs", (factor,))(factor, sides)[0].astype(float)
    bias = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
    return solved[:, 1:] - solved[:, :1] * bias, mean + bias


def held_out(factor: Floats, targets: Floats, folds: Folds) -> Floats:
    """(repeats, rows, outputs): what refitting each fold would give, for the rows held out.

    The factor is overwritten. A row whose fold has nothing to train on gets the mean.
    """
    sides, mean = _ones_and_targets(targets, factor)
    whitened = get_lapack_funcs("trtrs", (factor,))(factor, sides, trans=1)[0].astype(float)
    if folds.is_past_only and (np.diff(folds.of_row) >= 0).all():
        return mean + _from_the_past(factor, whitened, folds)
    return mean + _from_the_inverse(factor, whitened, targets - mean, folds)


def _from_the_past(factor: Floats, whitened: Floats, folds: Folds) -> Floats:
    """With rows in time order, the factor's leading block is that of the earlier rows.

    The first t of them predict a later row j as bias + U[:t, j] · U⁻ᵀ(y - bias)[:t].
    """
    outputs = np.zeros((folds.repeats, *whitened[:, 1:].shape))
    for repeat, train, rows in folds:
        if past := train.sum():
            bias, left = _without_bias(whitened[:past])
            outputs[repeat, rows] = bias + factor[:past, rows].T @ left.astype(factor.dtype)
    return outputs


def _from_the_inverse(factor: Floats, whitened: Floats, targets: Floats, folds: Folds) -> Floats:
    outputs = np.zeros((folds.repeats, *targets.shape))
    # The last rows of U⁻¹ need only the last block of U, so scoring those alone is cheap.
    first = folds.is_held_out.any(axis=0).argmax() if folds.trains_on_the_rest else 0
    root, ones = triangular_inverse(factor[first:, first:]), whitened[:, :1]
    sides = np.hstack([ones / np.linalg.norm(ones), _without_bias(whitened)[1]])
    v, weights = np.hsplit((root @ sides[first:].astype(root.dtype)).astype(float), [1])

    def refitted(left_out: Ints) -> Floats:
        """Eq. 8 for several folds of one size: from (folds, size) to (folds, size, outputs)."""
        if left_out.shape[1] == len(targets):
            return np.zeros_like(targets[left_out])
        rows = left_out - first
        if rows.shape[1] == 1:
            diagonal = np.einsum("ij,ij->i", root, root)[:, None] - v**2
            return targets[left_out] - weights[rows] / diagonal[rows]
        part = root[rows].astype(float)
        inverse = part @ part.mT - v[rows] * v[rows].mT
        return targets[left_out] - np.linalg.solve(inverse, weights[rows])

    if folds.trains_on_the_rest:
        for repeat, sizes in enumerate(folds.sizes * folds.is_held_out):
            by_fold = np.argsort(folds.of_row[repeat], kind="stable")
            for size in set(sizes.tolist()) - {0}:
                left_out = by_fold[sizes[by_fold] == size].reshape(-1, size)
                outputs[repeat, left_out] = refitted(left_out)
    else:
        for repeat, train, rows in folds:
            outputs[repeat, rows] = refitted(np.flatnonzero(~train)[None])[0, rows[~train]]
    return outputs


def _ones_and_targets(targets: Floats, factor: Floats) -> tuple[Floats, Floats]:
    """The mean is taken out only to save digits, and is given too."""
    mean, sides = targets.mean(axis=0), np.ones((len(targets), 1 + targets.shape[1]), factor.dtype)
    sides[:, 1:] = targets - mean
    return sides, mean


def _without_bias(whitened: Floats) -> tuple[Floats, Floats]:
    """Regress the whitened targets on the whitened ones: the bias, and what is left."""
    ones, targets = whitened[:, 0], whitened[:, 1:]
    bias = ones @ targets / (ones @ ones)
    return bias, targets - ones[:, None] * bias


def cholesky(matrix: Floats) -> Floats | None:
    """The upper factor, made in place from the lower triangle; None if there is none."""
    factor, failed = get_lapack_funcs("potrf", (matrix,))(matrix.T, overwrite_a=True)
    return None if failed else factor


def triangular_inverse(upper: Floats) -> Floats:
    """In place and by halves, which is up to twice as fast as LAPACK's own routine."""
    if len(upper) <= c.SMALLEST_HALVED:
        upper[:] = get_lapack_funcs("trtri", (upper,))(upper)[0]
        return upper
    half, trmm = len(upper) // 2, get_blas_funcs("trmm", (upper,))
    first, last = triangular_inverse(upper[:half, :half]), triangular_inverse(upper[half:, half:])
    corner = trmm(-1, first, upper[:half, half:])
    upper[:half, half:] = trmm(1, last, corner, side=1, overwrite_b=True)
    return upper
