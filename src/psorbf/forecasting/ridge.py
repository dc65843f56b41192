"""Ridge regression for the linear part, and the share of a correction that is worth keeping."""

import numpy as np

from psorbf.arrays import Floats

PENALTIES = 10.0 ** np.arange(-12, 3.1, 0.5)  # per row, on inputs of unit variance
# Counting each parameter for a little more than one curbs GCV's habit of fitting noise.
GCV_CAUTION = 1.4
# A share is shrunk to nothing if it is within this many standard errors of zero.
DOUBT = 1.5
LEAST_SHARE = 0.15  # a correction that never reaches this is not worth fitting again
# Held-out corrections come from fewer rows than the final one, so a share this high understates it.
WHOLE_SHARE = 0.85
DOUBTFUL_ROWS = 40  # with so few independent errors, their variance counts double


def ridge(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Weights (inputs, outputs) and intercepts. Generalised cross-validation sets each penalty."""
    centre, deviation = x.mean(axis=0), x.std(axis=0)
    deviation[deviation <= 1e-12 * np.abs(centre)] = np.inf
    scaled, centred = (x - centre) / deviation, y - y.mean(axis=0)
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    values, along = np.maximum(values, 0), vectors.T @ (scaled.T @ centred)
    inverse = 1 / (values + len(x) * PENALTIES[:, None])
    total = (centred**2).sum(axis=0)
    left = np.maximum(total - (inverse * (2 - values * inverse)) @ along**2, 1e-14 * total)
    freedom = np.maximum(len(x) - 1 - GCV_CAUTION * inverse @ values, 1e-9)
    best = (left / freedom[:, None] ** 2).argmin(axis=0)
    weights = vectors @ (inverse[best].T * along) / deviation[:, None]
    return weights, y.mean(axis=0) - centre @ weights


def trusted_share(errors: Floats, corrections: Floats) -> Floats:
    """(steps,) from 0 to 1: how much of each step's held-out correction to apply.

    Both are (rows, steps), with NaN for what cannot be scored. The share must also be earned
    without the means: a constant is a drift, which a random walk seems to have for long stretches.
    """
    shares = np.zeros(errors.shape[1])
    for step, both in enumerate(np.stack([errors.T, corrections.T], axis=1), 1):
        both = both[:, np.isfinite(both).all(axis=0)]
        if both.shape[1] >= 4 * step:
            centred = both - both.mean(axis=1, keepdims=True)
            shares[step - 1] = min(_shrunk_share(a, b, step) for a, b in (both, centred))
    shares[shares > WHOLE_SHARE] = 1
    return shares * (shares.max() >= LEAST_SHARE)


def _shrunk_share(error: Floats, correction: Floats, overlap: int) -> float:
    """The least-squares share, shrunk by a standard error that allows for overlapping errors."""
    size = correction @ correction
    if not size or (share := error @ correction / size) <= 0:
        return 0
    terms = (error - share * correction) * correction
    variance = (np.convolve(terms, np.ones(overlap)) ** 2).sum() / overlap / size**2
    variance *= 1 + DOUBTFUL_ROWS * overlap / len(error)
    return float(np.clip(share - DOUBT**2 * variance / share, 0, 1))
