"""How the error on a batch of rows changes with their coordinates and with the basis (eq. 11)."""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.kernel_ridge import (
    cholesky,
    log_exponents,
    log_squared_distances,
    triangular_inverse,
)
from psorbf.networks.adaptive.loss import brier_scores
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.classes import probabilities

SINGLE_PENALTY = 3e-4
# Added to the true class's probability, so that a mislabelled row stops pulling.
LABEL_DOUBT = 0.02
# Keeps the slope finite between identical rows.
NEAREST = 1e-7


@dataclass(frozen=True)
class Gradient:
    x: Floats  # (rows, inputs)
    basis: Floats  # by log spread, shape and log penalty


def gradient(batch: Sample, basis: KernelParams) -> Gradient | None:
    """None when the batch's kernel is singular."""
    dtype = np.float32 if basis.penalty > SINGLE_PENALTY else np.float64
    x = (batch.x - batch.x.mean(axis=0)).astype(dtype)
    logs = log_squared_distances(x, x)
    np.maximum(logs, float(np.log(NEAREST)), out=logs)
    log_u = log_exponents(logs.copy(), basis)
    u = np.exp(log_u)
    kernel = np.exp(-u)
    matrix, penalties = kernel.copy(), basis.penalty / batch.weights
    np.fill_diagonal(matrix, 1 + penalties)
    if (factor := cholesky(matrix)) is None:
        return None
    root = triangular_inverse(factor)
    by_kernel = (_by_likelihood if batch.labels is None else _by_log_loss)(root @ root.T, batch)

    by_penalty = np.diag(by_kernel) @ penalties
    # From here on it holds the slope by -log u, and then by -log distance² over that distance².
    slope = by_kernel
    slope *= kernel
    slope *= u
    np.fill_diagonal(slope, 0)
    by_basis = [slope.sum() * basis.shape, -np.vdot(slope, log_u) / basis.shape, by_penalty]
    slope /= np.exp(logs, out=logs)
    by_x = 2 * basis.shape * (slope @ x - slope.sum(axis=1)[:, None] * x)
    return Gradient(by_x, np.array(by_basis))


def _by_likelihood(inverse: Floats, batch: Sample) -> Floats:
    """Of the negative log marginal likelihood, with the targets' variance at its best."""
    targets = batch.targets.astype(inverse.dtype)
    weights = inverse @ targets
    variances = np.maximum((weights * targets).mean(axis=0), 1e-30)
    return (targets.shape[1] * inverse - (weights / variances) @ weights.T) / 2


def _by_log_loss(inverse: Floats, batch: Sample) -> Floats:
    """Of the leave-one-out log loss.

    The likelihood treats labels as measurements, and gains most by squeezing each class's
    training rows together, which overfits.
    """
    diagonal = np.diag(inverse)[:, None]
    weights = inverse @ batch.targets.astype(inverse.dtype)
    residuals = weights / diagonal
    outputs = batch.targets - residuals
    inverse_temperature, _ = brier_scores(outputs, batch)
    p = probabilities(outputs + batch.mean, inverse_temperature)
    right = (np.arange(len(p)), batch.labels)
    pull = inverse_temperature * batch.weights * p[right] / (p[right] + LABEL_DOUBT)
    p[right] -= 1
    by_residual = -pull[:, None] * (2 * p[:, 1:] if outputs.shape[1] == 1 else p)

    by_weight = (by_residual / diagonal).astype(inverse.dtype)
    spread_out = inverse @ by_weight / 2
    by_kernel = (inverse * (by_weight * residuals).sum(axis=1)) @ inverse
    by_kernel -= np.hstack([spread_out, weights]) @ np.hstack([weights, spread_out]).T
    return by_kernel
