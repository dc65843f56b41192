"""A dataset's columns, features or not, as candidates to order or group its rows."""

from dataclasses import replace

import numpy as np

from psorbf.data.dataset import Column, Dataset
from psorbf.data.dates import as_days, month_number
from psorbf.data.table import counted, listed
from psorbf.data.words import folded
from psorbf.errors import UserError, did_you_mean


def columns_of(data: Dataset) -> list[Column]:
    """All but the targets, in the table's order."""
    columns = list(data.aside)
    for index, feature in enumerate(data.schema.features):
        column, months = data.column(index), list(map(month_number, feature.categories))
        if months and not np.isnan(months).any():
            numbers = np.interp(column.values, range(len(months)), months, np.nan, np.nan)
            column = replace(column, holds="numbers", values=numbers)
        elif feature.holds_dates:
            column = replace(column, holds="dates", values=as_days(column.values, feature.notation))
        columns.append(column)
    return sorted(columns, key=lambda column: column.position)


def named_column(data: Dataset, wanted: int | str, setting: str) -> Column:
    """The column that the `time` or `group` setting names. It must have no gaps."""
    columns, width = columns_of(data), data.schema.column_count
    number = int(wanted) if str(wanted).removeprefix("-").isdecimal() else 0
    by_name = [each for each in columns if folded(each.name) == folded(str(wanted))]
    by_name.sort(key=lambda each: each.name != wanted)  # t is a time, and T a temperature
    by_number = [each for each in columns if number in (each.position + 1, each.position - width)]
    found = by_number + by_name if isinstance(wanted, int) else by_name + by_number
    if not found:
        names = [column.name for column in columns]
        raise UserError(
            f"`{setting}` is '{wanted}', but {data.file or 'X'} has no such column beside the "
            f"target.{did_you_mean(str(wanted), names)} It has {listed(names, 12)}."
        )
    check_complete(data, found[0], setting)
    return found[0]


def check_complete(data: Dataset, column: Column, setting: str) -> None:
    if (gaps := np.isnan(column.values)).any():
        rows = counted(int(gaps.sum()), "row")
        raise UserError(
            f"The `{setting}` column '{column.name}' has no value in {rows}, "
            f"the first being data row {data.rows[gaps.argmax()]}. Fill them in, remove those "
            "rows, or, unless this is a forecast, set `split: random`."
        )
