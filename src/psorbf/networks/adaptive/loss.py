"""The smooth error by which settings and blends are judged (eq. 9)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.classes import probabilities

INVERSE_TEMPERATURES = (1.5, 2.5, 4.0, 6.5, 10.0, 16.0)


def row_losses(outputs: Floats, sample: Sample) -> Floats:
    """Each row's weighted squared error: of the outputs, or for classes of the probabilities.

    The squared error of class outputs would punish being more than right, which costs accuracy
    where classes separate cleanly.
    """
    if sample.labels is None:
        return ((outputs - sample.targets) ** 2).mean(axis=1) * sample.weights
    return brier_scores(outputs, sample)[1]


def brier_scores(outputs: Floats, sample: Sample) -> tuple[float, Floats]:
    """The inverse temperature that gives the best Brier score, and each row's share of it."""
    p = probabilities(outputs + sample.mean, np.array(INVERSE_TEMPERATURES)[:, None, None])
    p[:, np.arange(len(outputs)), sample.labels] -= 1
    losses = np.einsum("src,src->sr", p, p) * sample.weights
    best = losses.sum(axis=1).argmin()
    return INVERSE_TEMPERATURES[best], losses[best]
