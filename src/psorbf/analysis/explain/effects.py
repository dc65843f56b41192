"""Accumulated local effects (ALE) of one feature, and of a pair together.

A row is moved only to the corners of its own cell in a grid, so the model is never asked about
combinations unlike the data. The effect is the function on the grid whose differences agree best
with those within the cells. Along one numeric feature, that is the running sum of their means.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from psorbf.analysis.explain.swaps import Swaps
from psorbf.arrays import Floats, Ints

CURVE_CELLS, SURFACE_CELLS = 20, 8  # along a feature
GUESS_WEIGHT = 1e-8  # so small that it only sets the level of each part that the rows join

Respond = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Effect:
    features: tuple[int, ...]
    knots: tuple[Floats, ...]  # for each feature: its values, or the codes of its categories
    values: Floats  # (*knots, responses), with mean 0 over the rows; NaN where there are none
    rows: Floats  # (*knots,): how many rows each knot stands for


def numeric_effect(
    respond: Respond,
    x: Floats,
    features: Sequence[int],
    budget: int,
    rng: np.random.Generator,
    curves: Sequence[Effect] = (),
) -> Effect:
    """From about `budget` rows, the same number from each cell.

    An island of a surface, which no cell joins to the rest, is level with the sum of `curves`.
    """
    x = x[~np.isnan(x[:, features]).any(axis=1)]
    knots = [_knots(x[:, feature], is_curve=len(features) == 1) for feature in features]
    shape = tuple(map(len, knots))
    cells = [
        np.maximum(np.searchsorted(each, x[:, feature]) - 1, 0)
        for feature, each in zip(features, knots, strict=True)
    ]
    corners = np.array(list(product((0, 1), repeat=len(features)))).T
    nodes = np.ravel_multi_index(tuple(np.array(cells)[..., None] + corners[:, None]), shape)
    # A row counts for the corners of its cell in proportion to its nearness.
    shares = np.ones(nodes.shape)
    for feature, each, cell, corner in zip(features, knots, cells, corners, strict=True):
        along = (x[:, feature] - each[cell]) / np.diff(each)[cell]
        shares *= np.where(corner, along[:, None], 1 - along[:, None])
    rows = np.bincount(nodes.ravel(), shares.ravel(), np.prod(shape)).reshape(shape).astype(float)
    chosen = _from_each(nodes[:, 0], budget, rng)
    guess: Floats | float = 0
    for curve, grid in zip(curves, np.meshgrid(*knots, indexing="ij"), strict=False):
        guess += np.transpose([np.interp(grid.ravel(), curve.knots[0], v) for v in curve.values.T])
    return _accumulated(
        respond, x[chosen], nodes[chosen], tuple(features), tuple(knots), rows, guess
    )


def category_effect(respond: Respond, x: Floats, feature: int, budget: int, swaps: Swaps) -> Effect:
    """Categories have no neighbours, so a row is compared with another that it might have had."""
    x = x[x[:, feature] >= 0]
    codes, own, rows = np.unique(x[:, feature], return_inverse=True, return_counts=True)
    chosen = _from_each(own, budget, swaps.rng)
    x, own = x[chosen], own[chosen]
    likely = np.searchsorted(codes, swaps.values(x, feature)) % len(codes)
    any_other = (own + swaps.rng.integers(1, len(codes), len(own))) % len(codes)
    nodes = np.column_stack([own, np.where(likely == own, any_other, likely)])
    return _accumulated(respond, x, nodes, (feature,), (codes,), rows.astype(float))


def interactions(
    respond: Respond, x: Floats, features: Sequence[int], swaps: Swaps
) -> dict[tuple[int, int], Floats]:
    """For each pair and response, the mean square of what changing both adds to changing each."""
    base, swapped = respond(x), {feature: swaps.swapped(x, feature) for feature in features}
    alone = {feature: respond(rows) for feature, rows in swapped.items()}
    strengths = {}
    for first, second in combinations(features, 2):
        both = swapped[first].copy()
        both[:, second] = swapped[second][:, second]
        extra = respond(both) - alone[first] - alone[second] + base
        strengths[first, second] = (extra**2).mean(axis=0)
    return strengths


def _knots(values: Floats, is_curve: bool) -> Floats:
    """Quantiles, closer together towards the ends, where the rows usually thin out."""
    count, distinct = CURVE_CELLS if is_curve else SURFACE_CELLS, np.unique(values)
    if len(distinct) <= count + 1:
        return (
            distinct if len(distinct) > 1 else np.append(distinct, np.nextafter(distinct, np.inf))
        )
    even = np.linspace(0, 1, count + 1)
    shares = (even + (1 - np.cos(np.pi * even))) / 3
    # Of the distinct values, so that one that most rows share does not take all the knots.
    return np.unique(np.quantile(distinct, shares, method="nearest"))


def _from_each(cells: Ints, budget: int, rng: np.random.Generator) -> Ints:
    """The cells take turns to give a row, until `budget` are chosen and each has given one."""
    order = rng.permutation(len(cells))
    order = order[np.argsort(cells[order], kind="stable")]
    turn = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.argsort(turn, kind="stable")[: max(budget, (turn == 0).sum())]]


def _accumulated(
    respond: Respond,
    x: Floats,
    nodes: Ints,
    features: tuple[int, ...],
    knots: tuple[Floats, ...],
    rows: Floats,
    guess: Floats | float = 0,
) -> Effect:
    """Least squares, with a level for each row. `nodes` (rows, corners) index the flat grid."""
    corners = nodes.shape[1]
    moved = np.repeat(x, corners, axis=0)
    places = np.unravel_index(nodes.ravel(), rows.shape)
    for feature, each, place in zip(features, knots, places, strict=True):
        moved[:, feature] = each[place]
    responses = respond(moved).reshape(*nodes.shape, -1)

    within = np.eye(corners) - 1 / corners
    normal = GUESS_WEIGHT * np.eye(rows.size)
    sums = GUESS_WEIGHT * (np.zeros((rows.size, responses.shape[2])) + guess)
    np.add.at(normal, (nodes[:, :, None], nodes[:, None]), within)
    np.add.at(sums, nodes, within @ responses)
    values = np.linalg.solve(normal, sums)
    values -= np.average(values, axis=0, weights=rows.ravel())
    values[~np.isin(np.arange(rows.size), nodes)] = np.nan
    return Effect(features, knots, values.reshape(*rows.shape, -1), rows)
