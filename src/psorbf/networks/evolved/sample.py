"""A share of the rows that stands for all of them."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Ints
from psorbf.networks.problem import Problem


def rows_by_priority(problem: Problem, kept_for_classes: int, rng: np.random.Generator) -> Ints:
    """The rows in random order, except that the first few are shared evenly among the classes."""
    order = rng.permutation(problem.rows)
    if problem.labels is None:
        return order
    labels = problem.labels[order]
    classes = np.unique(labels)
    is_later = np.ones(problem.rows, dtype=bool)
    for label in classes:
        is_later[np.flatnonzero(labels == label)[: kept_for_classes // len(classes)]] = False
    return order[np.argsort(is_later, kind="stable")]


def sampled(problem: Problem, rows: Ints) -> Problem:
    """The problem on these rows, weighted so that each class counts for as much as before."""
    taken = problem.take(rows)
    weights, labels = taken.row_weights, taken.labels
    if problem.labels is not None and labels is not None:
        weights = weights * np.bincount(problem.labels)[labels] / np.bincount(labels)[labels]
    return replace(taken, row_weights=weights / weights.mean())
