"""How the error on a batch of rows changes with their coordinates and the kernel (eq. 12).

Throughout, A is the kernel plus the penalty, P is its inverse with the bias projected out,
and w = P y are the weights. Each loss gives its slope by A, using dP = -P dA P.
"""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import KernelParams, summed_gaps
from psorbf.networks.adaptive.kernel_ridge import cholesky, triangular_inverse
from psorbf.networks.adaptive.loss import Calibration, softmax
from psorbf.networks.problem import Problem


@dataclass(frozen=True)
class Gradient:
    z: Floats  # (rows, inputs)
    params: Floats  # as `KernelParams.moved` takes them


class BatchLoss:
    """It carries the calibration from batch to batch, which then needs one step for each."""

    calibration: Calibration | None = None

    def gradient(
        self, batch: Problem, z: Floats, params: KernelParams, norm: int
    ) -> Gradient | None:
        """`z` are the rows' coordinates. None when the kernel is singular."""
        is_coarse = params.penalty > c.SINGLE_PENALTY * (1 + params.slope_variance)
        dtype = np.float32 if is_coarse else np.float64
        z = (z - z.mean(axis=0)).astype(dtype)
        squares: Floats = summed_gaps(z, z, norm).astype(dtype, copy=False)
        squares.clip(c.NEAREST if is_coarse else c.NEAREST**2, np.inf, out=squares)
        log_u = params.log_exponents(np.log(squares))
        u = np.exp(log_u)
        responses = np.exp(-u)
        matrix, penalties = responses.copy(), params.penalty / batch.row_weights
        np.fill_diagonal(matrix, 1 + penalties)
        x = (batch.x - batch.x.mean(axis=0)).astype(dtype)
        if params.linear:
            matrix += params.slope_variance * x @ x.T.copy()
        if (factor := cholesky(matrix)) is None:
            return None
        root = triangular_inverse(factor)
        inverse = root @ root.T
        sums = inverse.sum(axis=0)
        inverse -= np.outer(sums, sums / sums.sum())
        slope = self.by_matrix(inverse, batch)

        by_penalty = np.diag(slope) @ penalties
        by_linear = params.linear and params.slope_variance * np.vdot(slope @ x, x)
        # From here on it holds the slope by -log u, and then by -log distance² over that distance².
        slope *= responses
        slope *= u
        np.fill_diagonal(slope, 0)
        # The penalty and the linear term follow the response's fall, and so the spread and shape.
        fall = params.spread**-params.shape
        by_fall = (by_penalty + by_linear) * fall * np.exp(-fall) / params.fall
        by_params = [
            (slope.sum() - by_fall) * params.shape,
            -np.vdot(slope, log_u) / params.shape - by_fall * np.log(params.spread),
            by_penalty + by_linear * params.ridge / (1 + params.ridge),
            by_linear,
        ]
        slope /= squares
        return Gradient(params.shape * _pulls(slope, z, norm), np.array(by_params))

    def by_matrix(self, inverse: Floats, batch: Problem) -> Floats:
        """The slope of the loss that suits the batch's targets and folds."""
        if batch.labels is None:  # these losses ignore the scale, which single precision cannot
            deviations = batch.targets.std(axis=0)
            batch = replace(batch, targets=batch.targets / np.where(deviations > 0, deviations, 1))
        targets = (batch.targets - batch.targets.mean(axis=0)).astype(inverse.dtype)
        weights = inverse @ targets
        if not batch.folds.are_rows_independent:
            return self._by_folds(inverse, weights, batch)
        if batch.labels is not None:
            return self._by_leaving_one_out(inverse, weights, batch)
        # The negative log marginal likelihood, with each target's variance at its best.
        variances = np.maximum((weights * targets).sum(axis=0) / (batch.rows - 1), 1e-30)
        return (targets.shape[1] * inverse - (weights / variances) @ weights.T) / 2

    def _by_leaving_one_out(self, inverse: Floats, weights: Floats, batch: Problem) -> Floats:
        """`_by_folds` for folds of one row, all at once.

        The likelihood treats labels as measurements, and gains most by squeezing each class's
        training rows together, which overfits.
        """
        diagonal = np.diag(inverse)[:, None]
        residuals = weights / diagonal
        g = (self._by_residuals(residuals, batch) / diagonal).astype(inverse.dtype)
        spread_out = inverse @ g / 2
        slope = (inverse * (g * residuals).sum(axis=1)) @ inverse
        slope -= np.hstack([spread_out, weights]) @ np.hstack([weights, spread_out]).T
        return slope

    def _by_folds(self, inverse: Floats, weights: Floats, batch: Problem) -> Floats:
        """The loss on the rows that the batch's folds hold out.

        The rows F that a fold does not train on have the residuals r = (P_FF)⁻¹ w_F. If e is
        the loss's slope by r, and g = (P_FF)⁻¹ e, then the loss changes by

            gᵀ (dw_F - dP_FF r) = -(P_·F g)ᵀ dA (w - P_·F r)
        """
        residuals, by_residuals = np.zeros((2, *weights.shape))
        solved = []
        for _, train, rows in batch.folds:
            transfer = np.linalg.solve(inverse[~train][:, ~train], inverse[~train])
            left_out = transfer @ (batch.targets - batch.targets.mean(axis=0))
            residuals[rows] = left_out[rows[~train]]
            solved.append((rows, transfer[rows[~train]], weights - inverse[:, ~train] @ left_out))
        scored = np.flatnonzero(batch.folds.is_held_out[0])
        by_residuals[scored] = self._by_residuals(residuals[scored], batch.take(scored))
        pulls = np.hstack([transfer.T @ by_residuals[rows] for rows, transfer, _ in solved])
        slope = -pulls @ np.hstack([refitted for *_, refitted in solved]).T
        return ((slope + slope.T) / 2).astype(inverse.dtype)

    def _by_residuals(self, residuals: Floats, batch: Problem) -> Floats:
        """Of the calibrated log loss, or of a normal likelihood with the variance at its best."""
        if batch.labels is None:
            return residuals / np.maximum(np.square(residuals).mean(axis=0), 1e-30)
        outputs = batch.targets - residuals
        self.calibration = (self.calibration or Calibration.start(batch)).improved(outputs, batch)
        p, right = (
            softmax(self.calibration.logits(outputs)).T,
            (np.arange(batch.rows), batch.labels),
        )
        pull = self.calibration.slope * batch.row_weights * p[right] / (p[right] + c.LABEL_DOUBT)
        p[right] -= 1
        return -pull[:, None] * (2 * p[:, 1:] if outputs.shape[1] == 1 else p)


def _pulls(slope: Floats, z: Floats, norm: int) -> Floats:
    """For each row i, the sum over j of slope[i, j] times d(distance²) / dz_j."""
    if norm == 2:
        return 2 * (slope @ z - slope.sum(axis=1)[:, None] * z)
    pulls, signs, ones = np.empty_like(z.T), np.empty_like(slope), np.ones(len(z), z.dtype)
    for pull, values in zip(pulls, np.ascontiguousarray(z.T), strict=True):
        # By symmetry, the rows below i are the columns in which i is above.
        np.multiply(slope, values > values[:, None], out=signs)
        pull[:] = signs @ ones - ones @ signs
    return pulls.T
