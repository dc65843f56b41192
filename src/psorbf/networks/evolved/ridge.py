"""Output weights by regularised least squares, for a whole swarm at once.

Responses have the shape (..., units, rows). A closed unit has responses of zero, and so gets a
weight of zero.
"""

from dataclasses import dataclass

import numpy as np

from psorbf.arrays import Floats

# A weight is expected to be about this many standard deviations of the targets.
WEIGHT_SIZE = 5.0
# Per row. A smaller ridge would be lost in the rounding of the normal equations.
LEAST_RIDGE = 1e-14
NOISE_ROUNDS = 8


@dataclass(frozen=True)
class Solution:
    weights: Floats  # (..., units, outputs)
    bias: Floats  # (..., 1, outputs)
    ridge: Floats  # (...)

    def outputs(self, responses: Floats) -> Floats:
        return responses.mT @ self.weights + self.bias


class Ridge:
    """Minimises eq. E4, whose ridge follows the noise: strong on noisy data, slight on exact."""

    def __init__(self, targets: Floats, row_weights: Floats) -> None:
        self.targets, self.row_weights = targets, row_weights
        self._rows = float(row_weights.sum())
        self._values = self._rows * targets.shape[1]
        self._mean = row_weights @ targets / self._rows
        self._weighted = (targets - self._mean) * row_weights[:, None]
        self._total_squares = float((self._weighted * (targets - self._mean)).sum())
        self._weight_variance = WEIGHT_SIZE**2 * (self._total_squares / self._values or 1)

    def solve(self, responses: Floats) -> Solution:
        means = (responses @ self.row_weights / self._rows)[..., None]
        centered = responses - means
        strengths, axes = np.linalg.eigh((centered * self.row_weights) @ centered.mT)
        strengths = np.maximum(strengths, 0)
        products = axes.mT @ (centered @ self._weighted)
        ridge = self._settled_ridge(strengths, (products**2).sum(axis=-1))
        weights = axes @ (products / (strengths + ridge[..., None])[..., None])
        return Solution(weights, self._mean - means.mT @ weights, ridge)

    def loss(self, responses: Floats) -> tuple[float, Floats, Floats]:
        """For one network: eq. E4 at the solved weights, its slope by response, and the outputs.

        The weights are at a minimum, so their own change adds nothing to the slope.
        """
        solution = self.solve(responses)
        outputs = solution.outputs(responses)
        residuals = outputs - self.targets
        weighted = residuals * self.row_weights[:, None]
        noise = self._noise(np.asarray(np.vdot(weighted, residuals)))
        penalty = (solution.weights**2).sum() / self._weight_variance
        slope = solution.weights * (2 / (noise * self._values)) @ weighted.T
        return float(np.log(noise) + penalty / self._values), slope, outputs

    def _noise(self, squared_error: Floats) -> Floats:
        return squared_error / self._values + LEAST_RIDGE * self._rows * self._weight_variance

    def _settled_ridge(self, strengths: Floats, squared_products: Floats) -> Floats:
        """Eq. E5. Along the Gram matrix's axes, the error at any ridge is a short sum."""
        ridge = np.full((*strengths.shape[:-1], 1), 1 / WEIGHT_SIZE**2)
        for _ in range(NOISE_ROUNDS):
            damped = strengths + ridge
            explained = (squared_products * (damped + ridge) / damped**2).sum(-1, keepdims=True)
            left = np.maximum(self._total_squares - explained, 0)
            ridge = self._noise(left) / self._weight_variance
        return ridge[..., 0]
