"""The searches of many seeds on one axis of evaluations."""

from collections.abc import Sequence

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.study.records import Search


def quartile_curves(searches: Sequence[Search]) -> tuple[Ints, Floats]:
    """Evaluations, and the lower quartile, median and upper quartile of the best score by then.

    A search that stopped early keeps its last score. The curves begin once every search has one.
    """
    spent = np.unique(np.concatenate([search.history_evaluations for search in searches]))
    best = np.empty((len(searches), len(spent)))
    for row, search in zip(best, searches, strict=True):
        history = np.array([None, *search.history], dtype=float)
        row[:] = history[np.searchsorted(search.history_evaluations, spent, side="right")]
    known = np.isfinite(best).all(axis=0)
    return spent[known], np.percentile(best[:, known], [25, 50, 75], axis=0).reshape(3, -1)
