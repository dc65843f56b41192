"""Holding rows out: the test split and the cross-validation folds."""

import numpy as np

from psorbf.arrays import Ints


def _shuffled_by_class(strata: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]


def split_rows(strata: Ints, test_share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Training and test rows, each in file order. Every class keeps a training row."""
    sizes = np.bincount(strata)
    exact = sizes * test_share
    quota = np.floor(exact).astype(np.intp)
    # The rows left by rounding down go to the classes that lost most and can spare one.
    wanted = max(round(len(strata) * test_share), int(test_share > 0))
    neediest = np.argsort(quota - exact, kind="stable")
    neediest = neediest[(quota + 1 < sizes)[neediest]]
    quota[neediest[: wanted - quota.sum()]] += 1

    order = _shuffled_by_class(strata, rng)
    place_in_class = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    held_out = place_in_class < np.repeat(quota, sizes)
    return np.sort(order[~held_out]), np.sort(order[held_out])


def draw_folds(strata: Ints, count: int, repeats: int, rng: np.random.Generator) -> Ints:
    """(repeats, rows): each row's 0-based fold. Classes are dealt out like cards."""
    folds = np.empty((repeats, len(strata)), dtype=np.intp)
    for fold_of_row in folds:
        fold_of_row[_shuffled_by_class(strata, rng)] = np.arange(len(strata)) % count
    return folds
