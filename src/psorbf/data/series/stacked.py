"""Several series in one table, which must never be taken for one."""

import re
from collections.abc import Collection
from itertools import combinations

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.dataset import Column, Dataset
from psorbf.data.splitting.columns import columns_of
from psorbf.data.splitting.labels import group_numbers
from psorbf.errors import UserError

_SERIES_NAME = re.compile(
    r"(.*[ _.-])?(id|series|station|site|store|sensor|group|item|city)|.*(站点?|测点|编号)", re.I
)
STRAY_REPEATS = 0.1  # up to this share of the rows may repeat a time by accident
MOST_KEYS = 5  # columns that are tried in pairs
FEWEST_ROWS = 8  # in a series that is told apart by its label alone


def check_one_series(data: Dataset, times: Floats | None, harmless: Collection[str]) -> None:
    labels = [
        (column, groups)
        for column in columns_of(data)
        if column.holds != "dates"
        and 1 <= (groups := group_numbers(np.nan_to_num(column.values))).max() < len(data.y) / 4
    ]
    labels.sort(key=lambda each: (not is_a_label(each[0]), each[1].max()))
    if times is None or len(np.unique(times)) == len(times):
        for column, groups in labels:
            # Beside a time, blocks of a label may as well be the phases of one series.
            are_blocks = times is None and np.count_nonzero(np.diff(groups)) == groups.max()
            is_telling = _SERIES_NAME.fullmatch(column.name) or (are_blocks and is_a_label(column))
            if (
                is_telling
                and np.bincount(groups).min() >= FEWEST_ROWS
                and column.name not in harmless
            ):
                raise _stacked(data, column, " If it is one series, list that column in `drop`.")
        return

    def repeats(*columns: Floats) -> int:
        return len(times) - len(np.unique(np.column_stack([times, *columns]), axis=0))

    # A row that is there twice, value and all, is only a copy.
    copies = repeats(np.nan_to_num(data.y))
    clashes = repeats() - copies
    for column, groups in labels if clashes >= FEWEST_ROWS else ():
        is_telling = is_a_label(column) or clashes > STRAY_REPEATS * len(times)
        if is_telling and repeats(groups.astype(float)) - copies <= STRAY_REPEATS * clashes:
            raise _stacked(data, column)
    if clashes > 3 * STRAY_REPEATS * len(times):
        for (one, first), (other, second) in combinations(labels[:MOST_KEYS], 2):
            if repeats(first.astype(float), second.astype(float)) == copies:
                raise UserError(
                    f"{data.file} holds several series, which the columns '{one.name}' and "
                    f"'{other.name}' tell apart. Join them in one column, and set `group` to it."
                )
        raise UserError(
            f"{data.file}: {clashes:,} of {len(times):,} rows repeat an earlier row's time with "
            "another value. If these are several series, add a column that names them and set "
            "`group` to it. If they are one, add the time of day."
        )


def is_a_label(column: Column) -> bool:
    return column.holds == "texts" or bool(_SERIES_NAME.fullmatch(column.name))


def _stacked(data: Dataset, column: Column, otherwise: str = "") -> UserError:
    count = len(np.unique(column.values))
    return UserError(
        f"{data.file} holds {count} series, which the column '{column.name}' tells apart. To "
        f'forecast each, add --set "group={column.name}".{otherwise}'
    )
