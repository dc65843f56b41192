"""Centres for the plain network: k-means, which sees no target."""

import numpy as np

from psorbf.arrays import Floats

ROUNDS = 10


def cluster_centers(x: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(count, inputs). Centres coincide if there are too few rows."""
    origin = x.mean(axis=0)
    x = x - origin
    centers = x[np.resize(rng.permutation(len(x)), count)]
    for _ in range(ROUNDS):
        nearest = ((centers**2).sum(axis=1) - 2 * x @ centers.T).argmin(axis=1)
        members = nearest == np.arange(count)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ x, sizes, out=centers, where=sizes > 0)
    return centers + origin
