"""Kernel ridge regression: every row is a centre, and one factor gives every fold."""

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs, solve_triangular

from psorbf.arrays import Floats
from psorbf.data.folds import NEVER, Folds
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.network import lift_centers, lift_rows
from psorbf.workers import blocks

STRIP_ROWS = 96
SMALLEST_HALVED = 80
# exp(-exp(this)) is 1e-13: zero in effect, and far from the slow subnormals of float32.
LOG_FARTHEST = 3.4
# Single precision is twice as fast. It serves while no squared pivot is below this,
# times the root of the number of rows.
SINGLE_PIVOT = 3e-5
NOT_WORTH_TRYING_SINGLE = 1e-6


class KernelRidge:
    """The responses of a sample's rows to each other, for any basis."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        x = sample.x - sample.x.mean(axis=0)
        # Only the lower triangle is needed; it is kept in strips that fit in the cache.
        self._strips = [
            (rows, log_squared_distances(x[rows], x[: rows.stop]))
            for rows in blocks(len(x), STRIP_ROWS)
        ]

    def solve(self, basis: KernelParams) -> "Solution":
        rows = len(self.sample.x)
        if basis.penalty > NOT_WORTH_TRYING_SINGLE:
            factor = cholesky(self._matrix(basis, basis.penalty, np.float32))
            if factor is not None and np.diag(factor).min() ** 2 > SINGLE_PIVOT * np.sqrt(rows):
                return Solution(factor, self.sample.targets)
        # A penalty below the rounding error is raised until the factor exists.
        penalty = max(basis.penalty, rows * np.finfo(float).eps)
        while (factor := cholesky(self._matrix(basis, penalty, np.float64))) is None:
            penalty *= 100
        return Solution(factor, self.sample.targets)

    def _matrix(self, basis: KernelParams, penalty: float, dtype: type[np.floating]) -> Floats:
        matrix = np.zeros((len(self.sample.x),) * 2, dtype)
        for rows, logs in self._strips:
            exponents = log_exponents(logs.astype(dtype), basis)
            np.negative(np.exp(exponents, out=exponents), out=exponents)
            np.exp(exponents, out=matrix[rows, : rows.stop])
        np.fill_diagonal(matrix, 1 + penalty / self.sample.weights)
        return matrix


class Solution:
    def __init__(self, factor: Floats, targets: Floats) -> None:
        self.factor, self.targets = factor, targets
        potrs = get_lapack_funcs("potrs", (factor,))
        self.weights = potrs(factor, targets.astype(factor.dtype))[0].astype(float)

    def held_out(self, folds: Folds) -> Floats:
        """(repeats, rows, outputs): what refitting each fold would give, for the rows held out."""
        if folds.is_past_only and (np.diff(folds.of_row) >= 0).all():
            return self._from_the_past(folds)
        # Eq. 8. The last block of the inverse needs only the last block of the factor, so
        # scoring the last few rows costs little more than the fit.
        first = folds.is_held_out.any(axis=0).argmax() if folds.trains_on_the_rest else 0
        root, weights = triangular_inverse(self.factor[first:, first:]), self.weights[first:]
        outputs = np.repeat(self.targets[None], folds.repeats, axis=0)
        outputs[:, first:] -= weights / np.einsum("ij,ij->i", root, root)[:, None]
        if folds.trains_on_the_rest:  # then the folds of one row are done
            folds = Folds(np.where(folds.sizes > 1, folds.of_row, NEVER))
        for repeat, train, held_out in folds:
            left_out = ~train[first:]
            part = root[left_out].astype(float)
            residuals = np.linalg.solve(part @ part.T, weights[left_out])
            outputs[repeat, held_out] = self.targets[held_out] - residuals[held_out[~train]]
        return outputs

    def _from_the_past(self, folds: Folds) -> Floats:
        """With rows in time order, the factor's leading block is that of the earlier rows.

        If A = UᵀU and z = U⁻ᵀy, the first t rows predict a later row j as U[:t, j] · z[:t].
        """
        z = solve_triangular(self.factor, self.targets, trans="T", check_finite=False)
        outputs = np.zeros((folds.repeats, *self.targets.shape))
        for repeat, train, held_out in folds:
            past = train.sum()
            outputs[repeat, held_out] = self.factor[:past, held_out].T @ z[:past]
        return outputs


def log_squared_distances(a: Floats, b: Floats) -> Floats:
    squares = lift_rows(a) @ lift_centers(b).T
    return np.log(np.maximum(squares, 1e-30, out=squares), out=squares)


def log_exponents(logs: Floats, basis: KernelParams) -> Floats:
    """Turn log squared distances into the log of (distance / spread) ** shape, in place."""
    logs *= basis.shape / 2
    logs -= basis.shape * float(np.log(basis.spread))
    return np.minimum(logs, LOG_FARTHEST, out=logs)


def cholesky(matrix: Floats) -> Floats | None:
    """The upper factor, made in place from the lower triangle; None if there is none."""
    factor, failed = get_lapack_funcs("potrf", (matrix,))(matrix.T, overwrite_a=True)
    return None if failed else factor


def triangular_inverse(upper: Floats) -> Floats:
    """By halves, which for our sizes is up to twice as fast as LAPACK's own routine."""
    if len(upper) <= SMALLEST_HALVED:
        return get_lapack_funcs("trtri", (upper,))(upper)[0]
    half, trmm = len(upper) // 2, get_blas_funcs("trmm", (upper,))
    inverse = np.zeros_like(upper, order="F")
    first = inverse[:half, :half] = triangular_inverse(upper[:half, :half])
    last = inverse[half:, half:] = triangular_inverse(upper[half:, half:])
    corner = trmm(-1, first, upper[:half, half:])
    inverse[:half, half:] = trmm(1, last, corner, side=1, overwrite_b=True)
    return inverse
