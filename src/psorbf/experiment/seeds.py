"""A separate random stream for each use, so that changing one setting disturbs no other."""

from enum import IntEnum

import numpy as np


class Use(IntEnum):
    SPLIT = 0
    FOLDS = 1
    NETWORK = 2
    SEARCH = 3
    FINALISTS = 4


def generator(seed: int, use: Use, number: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(use, number)))
