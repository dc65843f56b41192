"""A repeated label, such as a patient or a batch, whose rows resemble each other."""

import re

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.dataset import Column, Dataset
from psorbf.data.splitting.columns import columns_of
from psorbf.data.splitting.ranks import MOST_COLUMNS, are_unordered, centred_ranks, evenly

# What is sampled rather than set, so that its levels will not recur when the model is used.
_UNIT_NAME = re.compile(
    r"(subj(ect)?|patient|participant|person|volunteer|user|speaker|student|animal|mouse|rat|cow"
    r"|batch|lot|specimen|sample|run|session|unit|engine|battery|cell|bearing|well|borehole|name)"
    r"([ _.-]?(id|no\.?|nr|num(ber)?|code|name|#))?|(.*[ _.-])?(?-i:[iI][dD])|(?-i:.*[a-z]I[Dd])"
    r"|(患者|病人|受试者|被试|姓名|批次|炉次|试件|试样|样品|样本|电池)(号|名称?)?"
    r"|.*(编|序|批|炉|井|孔|桩|学|工|住院|病[历案例])号",
    re.IGNORECASE,
)
FEWEST_NAMED, FEWEST_UNNAMED = 5, 10
MOST_ROWS = 20_000
# Intraclass correlations: what a name needs to back it, what suffices without one, and that of a
# value that belongs to the group.
ALIKE, VERY_ALIKE, SAME = 0.15, 0.5, 0.99
LEADING = 4  # the columns among which a number without a telling name may be a label
SIGNIFICANT = 4  # standard errors


def find_label(data: Dataset) -> Column | None:
    """Of nested labels the outermost, since keeping a patient together keeps her samples too."""
    found = [
        (strength, len(np.unique(column.values)), column)
        for column in columns_of(data)
        if (strength := _strength(data, column))
    ]
    strongest = max((strength for strength, _, _ in found), default=0)
    strong = [each for each in found if each[0] > strongest / 2]
    return min(strong, key=lambda each: each[1])[2] if strong else None


def _strength(data: Dataset, column: Column) -> float:
    """How alike the rows of one value are, if the column is a label, and else 0."""
    is_named = column.is_identifier or column.holds == "dates" or _UNIT_NAME.fullmatch(column.name)
    is_number = column.holds == "numbers" and not column.is_identifier
    if is_number and (
        (column.position >= LEADING and not is_named) or np.any(column.values % 1 > 0)
    ):
        return 0
    groups = group_numbers(column.values)
    count = int(groups.max()) + 1
    if not (FEWEST_NAMED if is_named else FEWEST_UNNAMED) <= count <= 0.9 * len(groups):
        return 0
    if is_number and not is_named and not _numbers_groups(data, column, groups):
        return 0
    features, target = resemblance(data, groups, column)
    if is_named:
        is_label = max(features, target) > ALIKE
    else:
        is_label = target > ALIKE and features > (ALIKE if target > SAME else VERY_ALIKE)
    return max(features, target) if is_label and can_be_held_out(data, groups) else 0


def _numbers_groups(data: Dataset, column: Column, groups: Ints) -> bool:
    """Whether it counts through them. Under a quantity, the nearest values have like rows."""
    is_dense = np.ptp(column.values) < 1.25 * groups.max()
    return bool(is_dense and are_unordered(groups, data.x[:, _other_features(data, column)]))


def can_be_held_out(data: Dataset, groups: Ints) -> bool:
    """Not if the groups are the classes, as where the task is to tell whose a reading is."""
    if not data.schema.classes:
        return True
    pairs = np.unique(data.y * len(groups) + groups)
    return bool(np.mean(np.bincount(pairs // len(groups))[data.y] > 1) > 0.5)


def group_numbers(values: Floats | Ints) -> Ints:
    """From 0. A row without a label is a group of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def resemblance(data: Dataset, groups: Ints, column: Column) -> tuple[float, float]:
    """How alike a group's rows are in the other features, on average, and in the target."""
    rows = (
        np.flatnonzero(groups % -(-len(groups) // MOST_ROWS) == 0)
        if groups.max() > 1000
        else evenly(len(groups), MOST_ROWS)
    )
    x, y = data.x[np.ix_(rows, _other_features(data, column))], data.y[rows]
    if data.schema.classes:
        y = y[:, None] == np.argsort(-np.bincount(y))[:MOST_COLUMNS]
    groups = group_numbers(groups[rows])
    features, targets = (
        [intraclass_correlation(each, groups) for each in table.T] for table in (x, y)
    )
    return float(np.mean(features or 0)), max(targets)


def _other_features(data: Dataset, column: Column) -> Ints:
    others = np.flatnonzero([each.position != column.position for each in data.schema.features])
    return others[evenly(len(others), MOST_COLUMNS)]


def intraclass_correlation(values: Floats, groups: Ints) -> float:
    """The share of the ranks' variance that lies between groups; 0 if chance explains it."""
    ranks = centred_ranks(values)
    sizes, rows = np.bincount(groups), len(ranks)
    count, total = len(sizes), ranks @ ranks
    if not total or not 1 < count < rows:
        return 0.0
    explained = np.sum(np.bincount(groups, ranks) ** 2 / sizes) / total
    # Among shuffled labels, `explained` has a beta distribution with this mean and variance.
    mean = (count - 1) / (rows - 1)
    variance = 2 * mean * (1 - mean) / (rows + 1)
    is_real = explained - mean > min(SIGNIFICANT * np.sqrt(variance), 0.9 * (1 - mean))
    return float((explained - mean) / (1 - mean) * is_real)
