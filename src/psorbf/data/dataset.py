"""The checked arrays that training sees, and the description of their columns."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from numpy.typing import NDArray

from psorbf.arrays import Floats, Ints
from psorbf.data.folds import Split

Label = str | int | float | bool
Task = Literal["classification", "regression"]
# Why a column is no feature. "dropped" is the user's choice, through `drop` or `features`.
Reason = Literal["id", "dates", "texts", "remarks", "split", "empty", "dropped", "group", "target"]

UNSEEN_CATEGORY = -1.0


@dataclass(frozen=True)
class Feature:
    name: str
    position: int  # 0-based among the training table's columns
    categories: tuple[str, ...] = ()  # sorted; empty for a numeric feature
    notation: str = ""  # of dates, times and ratios: see `columns.notation`
    missing: tuple[float, ...] = ()  # the numbers that stand for a gap

    @property
    def holds_dates(self) -> bool:
        """If so, `dates.as_days(values, notation)` gives days since 1970."""
        return self.notation not in ("", "ratio")


@dataclass(frozen=True)
class Column:
    """A column other than a target, as a candidate to order or group the rows."""

    name: str
    position: int
    holds: Literal["dates", "numbers", "texts"]
    values: Floats  # days since 1970, the numbers, or a code for each text; NaN for a gap
    reason: Reason | None = None  # why it is no feature

    @property
    def is_identifier(self) -> bool:
        return self.reason in ("id", "texts")


@dataclass(frozen=True)
class Form:
    """How a file was written, where another of its kind may not show it."""

    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None  # if the user set it
    transposed: bool = False
    variables: tuple[str, ...] = ()  # of a .mat file


@dataclass(frozen=True)
class Schema:
    """What a model must remember of its training table in order to read another one."""

    features: tuple[Feature, ...]
    targets: tuple[str, ...]
    target_positions: tuple[int, ...]
    classes: tuple[Label, ...]  # sorted; empty for regression
    column_count: int
    has_header: bool
    id_positions: tuple[int, ...] = ()  # of the columns that were ignored as IDs
    form: Form = Form()
    target_missing: tuple[tuple[float, ...], ...] = ()  # as `Feature.missing`, for each target
    finds_missing: bool = False  # whether another table may bring codes of its own
    may_count_rows: bool = True  # false if the first column was seen not to go 1, 2, 3

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def is_one_hot(self) -> bool:
        """Whether the table had a column for each class: `target_positions` is in their order."""
        return bool(self.classes) and len(self.target_positions) > 1

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def arrangements(self) -> list[tuple[int, ...]]:
        """The sets of training columns that a table without names may have kept."""
        features = {feature.position for feature in self.features}
        targets = set(self.target_positions)
        others = set(range(self.column_count)) - targets
        inputs = (others, others - set(self.id_positions), features)
        kept = [tuple(sorted(each | extra)) for each in inputs for extra in (targets, set())]
        return list(dict.fromkeys(kept))


@dataclass(frozen=True)
class Dataset:
    """Rows that have a target.

    x: (rows, features), float64. A category is its index in `Feature.categories`, or
       UNSEEN_CATEGORY; a missing value is NaN.
    y: (rows,) indices into `schema.classes`, or (rows, targets) float64 for regression.
    """

    schema: Schema
    x: Floats
    y: NDArray[Any]
    rows: Ints  # 1-based among the file's data rows, so dropped rows leave gaps
    file: str = ""
    sha256: str = ""
    notes: tuple[str, ...] = ()
    aside: tuple[Column, ...] = ()  # those that are no features
    split: Split = field(default_factory=Split)
    place: str = ""  # where in its file the table lies
    unlabelled: int = 0  # the table's rows that have no target

    def take(self, indices: Ints) -> Self:
        aside = tuple(replace(each, values=each.values[indices]) for each in self.aside)
        x, y, rows = self.x[indices], self.y[indices], self.rows[indices]
        return replace(self, x=x, y=y, rows=rows, aside=aside, split=self.split.take(indices))

    def column(self, index: int, reason: Reason | None = None) -> Column:
        feature, values = self.schema.features[index], self.x[:, index]
        holds: Literal["texts", "numbers"] = "texts" if feature.categories else "numbers"
        return Column(feature.name, feature.position, holds, values, reason)

    def without(self, features: list[int], reason: Reason) -> Self:
        """With these features set aside."""
        aside = [self.column(at, reason) for at in features]
        kept = [index for index in range(self.x.shape[1]) if index not in features]
        schema = replace(self.schema, features=tuple(self.schema.features[at] for at in kept))
        return replace(self, schema=schema, x=self.x[:, kept], aside=(*self.aside, *aside))
