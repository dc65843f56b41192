"""Holding rows out: the test split and the cross-validation folds. All folds are made here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from psorbf.arrays import Bools, Ints

NEVER = -1  # the fold of a row that is only ever trained on


class Fold(NamedTuple):
    repeat: int
    train: Bools
    held_out: Bools


@dataclass(frozen=True)
class Folds:
    """Which rows each fold holds out, and which it trains on: by default, all the others."""

    of_row: Ints  # (repeats, rows): the 0-based fold that holds each row out, or NEVER
    is_past_only: bool = False  # a fold trains on the rows of lower folds, and those of NEVER
    given_training: Bools | None = None  # (repeats, folds, rows): any other training rows

    @property
    def repeats(self) -> int:
        return len(self.of_row)

    @property
    def count(self) -> int:
        return int(self.of_row.max()) + 1

    @cached_property
    def is_held_out(self) -> Bools:
        return self.of_row != NEVER

    @property
    def sizes(self) -> Ints:
        """(repeats, rows): how many rows share each row's fold."""
        return np.array([np.bincount(each - NEVER)[each - NEVER] for each in self.of_row])

    @property
    def trains_on_the_rest(self) -> bool:
        return not self.is_past_only and self.given_training is None

    def __iter__(self) -> Iterator[Fold]:
        for repeat, of_row in enumerate(self.of_row):
            for fold in np.unique(of_row[of_row != NEVER]):
                held_out = of_row == fold
                yield Fold(repeat, self.training_for(repeat, held_out), held_out)

    def training_for(self, repeat: int, held_out: Ints | Bools) -> Bools:
        """The rows that the folds of all these rows may learn from."""
        of_row = self.of_row[repeat]
        if self.given_training is not None:
            return self.given_training[repeat, np.unique(of_row[held_out])].all(axis=0)
        if self.is_past_only:
            return of_row < of_row[held_out].min()
        return ~np.isin(of_row, of_row[held_out])

    def take(self, rows: Ints, repeats: slice = slice(None)) -> Self:
        given = self.given_training
        return replace(
            self,
            of_row=self.of_row[repeats, rows],
            given_training=None if given is None else given[repeats, :, rows],
        )

    def ordered(self, rows: Ints) -> Ints:
        """Earlier folds first, where that matters."""
        return rows[np.argsort(self.of_row[0, rows], kind="stable")] if self.is_past_only else rows

    def scoring(self, repeat: int, others: Ints, scored: Ints) -> Self:
        """One repeat over `others` and then `scored`, in which only the second are held out."""
        taken = self.take(np.concatenate([others, scored]), slice(repeat, repeat + 1))
        taken.of_row[:, : len(others)] = NEVER
        return taken

    def merged(self, count: int) -> Self:
        """At most `count` unions of whole folds, for work that is too costly to do for each."""
        if self.count <= count or self.given_training is not None:
            return self
        of_row = self.of_row * count // self.count if self.is_past_only else self.of_row % count
        return replace(self, of_row=np.where(self.is_held_out, of_row, NEVER))


def stratified_order(
    rows: Ints, strata: Ints | None, rng: np.random.Generator, least: int = 1
) -> Ints:
    """Shuffled so that every head has the classes in proportion, and `least` rows of each."""
    rows = rng.permutation(rows)
    if strata is None:
        return rows
    rows = rows[np.argsort(strata[rows], kind="stable")]
    _, starts, sizes = np.unique(strata[rows], return_index=True, return_counts=True)
    place = np.arange(len(rows)) - np.repeat(starts, sizes)
    return rows[np.argsort(place * (place >= least) / np.repeat(sizes, sizes), kind="stable")]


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


def draw_folds(strata: Ints, count: int, repeats: int, rng: np.random.Generator) -> Folds:
    """Classes are dealt out like cards."""
    of_row = np.empty((repeats, len(strata)), dtype=np.intp)
    for each in of_row:
        each[_shuffled_by_class(strata, rng)] = np.arange(len(strata)) % count
    return Folds(of_row)
