"""How much a network's outputs depend on each input (eq. 14)."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.network import Network, Units


def relevance(network: Network, x: Floats) -> Floats:
    """Shares of the mean squared change in the outputs per standard deviation of each input."""
    slopes = sum(_slopes(group, x) for group in network.groups)
    squares = np.square(slopes).sum(axis=(0, 1))
    return squares / squares.sum() if squares.any() else np.full(x.shape[1], 1 / x.shape[1])


def _slopes(group: Units, x: Floats) -> Floats:
    """(outputs, rows, inputs). A bent input's deviation is measured along its ruler."""
    assert group.metric is not None  # even the plain group has one
    z = group.metric.apply(x)
    squares = group.scaled_squares(x)
    exponents = squares ** (group.shape / 2)
    # A unit has no slope at its own centre, where the quotient is undefined.
    pull = np.where(squares > 1e-12, exponents * np.exp(-exponents) / (squares + 1e-300), 0)
    pull *= group.shape / group.spreads**2
    slopes = np.array(
        [pull @ (w[:, None] * group.centers) - (pull @ w)[:, None] * z for w in group.weights.T]
    )
    if group.metric.mix is not None:
        slopes = slopes @ group.metric.mix.T
    return slopes * group.metric.along(x).std(axis=0)
