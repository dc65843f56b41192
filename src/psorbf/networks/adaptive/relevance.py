"""How much a network's outputs depend on each input (eq. 15)."""

from collections.abc import Iterator

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive import constants as c
from psorbf.networks.network import Network, Units, city_block_distances, squared_distances


def relevance(network: Network, x: Floats, rng: np.random.Generator) -> Floats:
    """Shares of the mean squared change in the outputs when an input takes another row's value."""
    count = int(np.clip(c.RELEVANCE_WORK / network.neurons / x.shape[1], *c.RELEVANCE_PAIRS))
    rows = np.resize(rng.permutation(len(x)), count)
    squares = np.square(changes(network, x[rows], x[rng.permutation(rows)])).sum(axis=(1, 2))
    return squares / squares.sum() if squares.any() else np.full(x.shape[1], 1 / x.shape[1])


def changes(network: Network, x: Floats, others: Floats) -> Floats:
    """(inputs, rows, outputs): what taking each input in turn from `others` does to the outputs."""
    assert network.linear is not None
    total = (others - x).T[:, :, None] * network.linear[:, None]
    for group in network.groups:
        before = group.responses(x) @ group.weights
        for change, distances in zip(total, _distances(group, x, others), strict=True):
            exponents = np.exp(group.shape * np.log(distances / group.spreads + 1e-150))
            change += np.exp(-exponents.clip(0, 200)) @ group.weights - before
    return total


def _distances(group: Units, x: Floats, others: Floats) -> Iterator[Floats]:
    """(rows, units) for each input: updated, so that an input costs the same however many."""
    metric = group.metric
    assert metric is not None  # even the plain group has one
    z, centers = metric.apply(x) - group.origin, group.centers - group.origin
    moves = (metric.along(others) - metric.along(x)).T[:, :, None]
    if group.norm == 1:
        distances = city_block_distances(z, centers)
        for move, of_z, of_centers in zip(moves, z.T, centers.T, strict=True):
            gaps = of_z[:, None] - of_centers
            yield np.abs(distances + np.abs(gaps + move) - np.abs(gaps))
        return
    # An input moves z along its row m of the mix:
    # |z + t m - c|² = |z - c|² + 2 t m·(z - c) + t² m·m
    squares = squared_distances(z, centers)
    lengths: Floats = np.ones(len(moves))
    if metric.mix is not None:
        z, centers, lengths = z @ metric.mix.T, centers @ metric.mix.T, (metric.mix**2).sum(axis=1)
    for move, of_z, of_centers, length in zip(moves, z.T, centers.T, lengths, strict=True):
        yield np.sqrt(np.abs(squares + move * (2 * of_z[:, None] + move * length - 2 * of_centers)))
