"""Holding rows out: the test split and the cross-validation folds. All folds are made here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from psorbf.arrays import Bools, Ints
from psorbf.errors import UserError

NEVER = -1  # the fold of a row that is only ever trained on
# In time order, the folds share the later part of the rows. A network that had seen only the
# first few would say little of the one that is delivered.
PAST_SHARE = 0.4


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
    are_rows_independent: bool = False  # so that any row may learn from any other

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

    def trains_on(self, rows: Ints, others: Ints) -> Bools:
        """(rows, others): whether each row's fold, in the first repeat, learns from each other."""
        own, theirs = self.of_row[0, rows, None], self.of_row[0, others]
        if self.given_training is not None:
            return self.given_training[0][own, others]
        return theirs < own if self.is_past_only else theirs != own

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


@dataclass(frozen=True)
class Split:
    """How rows depend on each other, which decides what may be held out from what."""

    kind: Literal["random", "time", "group"] = "random"
    units: Ints | None = None  # (rows,): rows of one number stay together; in time, it rises
    note: str = ""  # the choice and its evidence, for the user
    source: str = "The data"  # the column behind it, as the subject of a message
    positions: tuple[int, ...] = ()  # of the columns that order or group the rows
    given_folds: Folds | None = None  # by a splitter of scikit-learn's

    def take(self, rows: Ints) -> Self:
        return replace(self, units=None if self.units is None else self.units[rows])

    def hold_out(self, strata: Ints, share: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Training and test rows, each in time order if there is one, and else in file order."""
        units, unit_strata = self._units(strata)
        if self.kind == "time":
            order = np.argsort(units, kind="stable")
            wanted = max(round(len(units) * share), int(share > 0))
            ends = np.cumsum(np.bincount(units))[: -1 if wanted else None]
            cut = ends[np.abs(len(units) - wanted - ends).argmin()] if len(ends) else 0
            return order[:cut], order[cut:]
        is_test = np.isin(units, split_rows(unit_strata, share, rng)[1])
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def most_folds(self, strata: Ints) -> int:
        units = self._units(strata)[0]
        most = int(self._later(units).max(initial=NEVER)) + 1
        if most < 2:
            few = {"time": "earlier rows", "group": "groups", "random": "rows"}[self.kind]
            raise UserError(
                f"{self.source} leaves too few {few} to train on and cross-validate. Give more, "
                f"{'' if self.kind == 'random' else 'set `split: random`, '}or lower `test_size`."
            )
        return most

    def draw_folds(self, strata: Ints, count: int, repeats: int, rng: np.random.Generator) -> Folds:
        """At most `count`. In time order there is only one way, so only one repeat."""
        if self.given_folds:
            return self.given_folds
        count, (units, unit_strata) = min(count, self.most_folds(strata)), self._units(strata)
        if self.kind != "time":
            folds = draw_folds(unit_strata, count, repeats, rng).take(units)
            return replace(folds, are_rows_independent=self.kind == "random")
        later = self._later(units)
        of_row = np.where(later == NEVER, NEVER, later * count // (later.max() + 1))
        return Folds(of_row[None], is_past_only=True)

    def _units(self, strata: Ints) -> tuple[Ints, Ints]:
        """Each row's unit counted from 0, and each unit's stratum: the rarest among its rows."""
        if self.units is None:
            return np.arange(len(strata)), strata
        units = np.unique(self.units, return_inverse=True)[1]
        rarest_first = np.argsort(np.bincount(strata)[strata], kind="stable")
        return units, strata[rarest_first][np.unique(units[rarest_first], return_index=True)[1]]

    def _later(self, units: Ints) -> Ints:
        """The units that can be held out, counted from 0, and NEVER for the others."""
        if self.kind != "time" or not len(units):
            return units
        last_of_the_past = np.sort(units)[min(max(int(PAST_SHARE * len(units)), 2), len(units)) - 1]
        return np.maximum(units - last_of_the_past - 1, NEVER)


def folds_of_pairs(pairs: Iterable[tuple[Ints, Ints]], rows: int) -> Folds:
    """From (training, held-out) rows. A fold that holds out a row again starts a new repeat."""
    of_row: list[Ints] = []
    training: list[list[Bools]] = []
    for train, held_out in pairs:
        is_outside = np.any(np.append(train, held_out) >= rows)
        if is_outside or not len(train) or not len(held_out) or np.isin(train, held_out).any():
            raise UserError(
                f"Each of `folds` needs rows to train on and others to hold out, below {rows}."
            )
        if not of_row or (of_row[-1][held_out] != NEVER).any():
            of_row.append(np.full(rows, NEVER))
            training.append([])
        of_row[-1][held_out] = len(training[-1])
        training[-1].append(np.isin(np.arange(rows), train))
    if not of_row:
        raise UserError("`folds` gave no training and held-out rows. A generator serves only once.")
    most = max(map(len, training))
    given = np.array([each + each[-1:] * (most - len(each)) for each in training])
    folds, plain = Folds(np.array(of_row), given_training=given), Folds(np.array(of_row))
    is_plain = all((one.train != one.held_out).all() for one in folds)
    return plain if is_plain else folds  # which has the faster shortcuts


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
