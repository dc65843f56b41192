"""The variances of a series' components, by penalised maximum likelihood.

With changes d ~ N(0, K) and K = Σ s_j K_j, the log likelihood is stationary in s_j where
`seen` = d' K⁻¹ K_j K⁻¹ d / 2 equals `expected` = tr(K⁻¹ K_j) / 2. Multiplying each variance by
their ratio keeps it positive and converges in a few dozen steps.
"""

from dataclasses import dataclass

import numpy as np
from numpy.fft import irfft, rfft

from psorbf.arrays import Floats
from psorbf.forecasting.components import RANDOM_WALK

# A gamma prior of this shape keeps every component alive, as averaging over models would.
PRIOR = 0.1
RANDOM_WALK_PRIOR = 3  # times the share of any other component
WHITTLE_STEPS, EXACT_STEPS = 50, 10
EXACT_DAMPING = 0.8  # the full step can overshoot
EXACT_ROWS = 1000  # past this, Whittle's approximation is as good
JITTER = 1e-9


@dataclass(frozen=True)
class Fit:
    variances: Floats
    prior: Floats
    cost: float  # minus the log likelihood, less a constant for each row


class Whittle:
    """The debiased Whittle likelihood: a periodogram beside its exact expectation."""

    def __init__(self, changes: Floats) -> None:
        self.rows = len(changes)
        power = np.abs(rfft(changes)) ** 2 / self.rows
        self.power = power + 1e-12 * (power.mean() or 1)
        # The first frequency, and an even count's last, have no mirror image.
        self.weights = np.where(2 * np.arange(len(power)) % self.rows, 1.0, 0.5)

    def spectra(self, components: Floats) -> Floats:
        tapered = components[:, : self.rows] * (1 - np.arange(self.rows) / self.rows)
        return np.maximum(2 * rfft(tapered).real - 1, 1e-12)

    def cost(self, spectrum: Floats) -> Floats:
        return (np.log(spectrum) + self.power / spectrum) @ self.weights

    @property
    def random_walk_cost(self) -> float:
        variance = np.average(self.power, weights=self.weights)
        return float(self.cost(np.full(len(self.power), variance)))

    def fit(self, components: Floats) -> Fit:
        spectra = self.spectra(components)
        smoothed = np.convolve(self.power, np.full(5, 0.2))[2:-2]
        prior = 1 / (spectra / smoothed).mean(axis=1) / len(spectra)
        prior[RANDOM_WALK] *= RANDOM_WALK_PRIOR
        variances = prior
        for _ in range(WHITTLE_STEPS):
            spectrum = variances @ spectra
            share = self.weights / spectrum
            seen, expected = spectra @ (share * self.power / spectrum), spectra @ share
            variances = variances * _ratio(variances, prior, seen, expected)
        return Fit(variances, prior, float(self.cost(variances @ spectra)))


def refined(fit: Fit, changes: Floats, components: Floats) -> Floats:
    """The variances after some steps on the exact likelihood, if the series is short."""
    variances, components = fit.variances, components[:, : len(changes)]
    for _ in range(EXACT_STEPS if len(changes) <= EXACT_ROWS else 0):
        seen, expected = exact_terms(changes, variances @ components, components)
        variances = variances * _ratio(variances, fit.prior, seen, expected) ** EXACT_DAMPING
    return variances


def exact_terms(changes: Floats, covariance: Floats, components: Floats) -> tuple[Floats, Floats]:
    """`seen` and `expected` in quadratic time.

    K_j is Toeplitz, so both need only sums along diagonals. For K⁻¹ those follow from its first
    column u, by the Gohberg-Semencul formula: Σ_i (n - k - 2i) u_i u_(i+k) / u_0 on diagonal k.
    """
    n, k = len(changes), np.arange(len(changes))
    u, whitened = solved(covariance, np.column_stack([k == 0, changes])).T

    def correlation(a: Floats, b: Floats) -> Floats:
        return irfft(rfft(a, 2 * n).conj() * rfft(b, 2 * n))[:n]

    diagonals = ((n - k) * correlation(u, u) - 2 * correlation(k * u, u)) / u[0]
    halves = components * np.where(k, 1, 0.5)
    return np.maximum(halves @ correlation(whitened, whitened), 0), np.abs(halves @ diagonals)


def solved(covariance: Floats, right: Floats) -> Floats:
    from scipy.linalg import solve_toeplitz  # slow to load, and not needed to predict

    return solve_toeplitz(np.concatenate([covariance[:1] * (1 + JITTER), covariance[1:]]), right)


def _ratio(variances: Floats, prior: Floats, seen: Floats, expected: Floats) -> Floats:
    return (variances * seen + PRIOR) / (variances * (expected + PRIOR / prior))
