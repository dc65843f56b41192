"""A series: a table's rows in time order, with a row for every step of its calendar."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.data.dataset import Dataset, Feature, Schema
from psorbf.data.series.calendar import Calendar
from psorbf.data.series.periods import Periods
from psorbf.data.table import counted, listed


@dataclass(frozen=True)
class Layout:
    """What a model must remember in order to read another history of the same series."""

    schema: Schema  # its features are the other columns, without those of the time
    known: tuple[str, ...] = ()
    time: tuple[Feature, ...] = ()
    calendar: Calendar | None = None
    needs_time: bool = False  # if not, a history may leave out its time
    group: tuple[str, ...] = ()  # the column and the label, if the file held several series
    harmless: tuple[str, ...] = ()  # columns that the user has said tell no series apart
    periods: Periods | None = None  # if the last of `time` numbers those of the day

    @property
    def time_name(self) -> str:
        return self.time[0].name if len(self.time) == 1 else "time"


@dataclass(frozen=True, kw_only=True)
class Series(Dataset):
    """`y` is NaN at a gap and in the future, and `rows` is 0 where the file had no row."""

    layout: Layout
    times: Floats | None
    source: Dataset  # the file's row behind each value, with all its columns

    @cached_property
    def is_true(self) -> Bools:
        return ~np.isnan(self.y[:, 0])

    @cached_property
    def length(self) -> int:
        """Up to the latest value. Any further rows are the future."""
        return int(np.flatnonzero(self.is_true)[-1]) + 1

    def values(self, future: int) -> Floats:
        """The target, the other columns and the time, with so many rows past the latest value.

        A gap holds the value before it.
        """
        rows = self.length + future
        given = np.column_stack([self.y, self.x])[:rows]
        given = np.vstack([given, np.full((rows - len(given), given.shape[1]), np.nan)])
        latest = np.maximum.accumulate(np.where(np.isnan(given), 0, np.arange(rows)[:, None]))
        times = self.times_until(rows)
        times = np.zeros(rows) if times is None else times
        return np.column_stack([np.take_along_axis(given, latest, axis=0), times])

    def times_until(self, rows: int) -> Floats | None:
        if self.times is None or self.layout.calendar is None:
            return None
        return _continued(self.layout.calendar, self.times, np.arange(len(self.times)), rows)

    def with_columns(self, names: set[str]) -> Self:
        kept = [at for at, name in enumerate(self.schema.feature_names) if name in names]
        schema = replace(self.schema, features=tuple(self.schema.features[at] for at in kept))
        layout = replace(self.layout, schema=schema)
        return replace(self, schema=schema, x=self.x[:, kept], layout=layout)


def on_calendar(data: Dataset, times: Floats | None, layout: Layout) -> Series:
    """`data` has all the table's rows in their order, and a value of the target somewhere."""
    columns = [data.schema.features.index(each) for each in layout.schema.features]
    notes, places = list(data.notes), np.arange(len(data.y))
    table, rows = np.column_stack([data.y, data.x[:, columns]]), data.rows
    if times is not None and layout.calendar:
        if len(times) > 1 and np.median(np.diff(times)) < 0:
            notes.append("The file has its newest rows first; they were put in time order.")
        times, first, place = np.unique(times, return_index=True, return_inverse=True)
        if repeats := len(place) - len(times):
            notes.append(f"{counted(repeats, 'row')} with a repeated time, averaged with its twin.")
        is_number = np.array([True, *(not each.categories for each in layout.schema.features)])
        table = np.where(is_number, _means(table, place), table[first]) if repeats else table[first]
        rows, places = rows[first], layout.calendar.places(times)
        if not layout.calendar.is_regular:
            notes.append("The times keep no regular step, so each row counts as one step.")
        times = _continued(layout.calendar, times, places, int(places[-1]) + 1)

    grid, grid_rows = (
        np.full((places[-1] + 1, table.shape[1]), np.nan),
        np.zeros(places[-1] + 1, int),
    )
    grid[places], grid_rows[places] = table, rows
    true = np.flatnonzero(~np.isnan(grid[:, 0]))
    if gaps := true[-1] - true[0] + 1 - len(true):
        notes.append(
            f"{counted(int(gaps), 'step')} without a value, filled from the past and not scored."
        )
    has_future = [not np.isnan(each).all() for each in grid[true[-1] + 1 :, 1:].T]
    given = compress(layout.schema.feature_names, has_future)
    if unread := [name for name in given if name not in layout.known]:
        notes.append(
            f"{listed(unread)}: values after the latest target are used only for a `known` column."
        )
    kept = slice(true[0], None)
    return Series(
        schema=layout.schema,
        x=grid[kept, 1:],
        y=grid[kept, :1],
        rows=grid_rows[kept],
        file=data.file,
        sha256=data.sha256,
        notes=tuple(notes),
        layout=layout,
        source=replace(data.take(grid_rows[true] - 1), notes=tuple(notes)),
        times=None if times is None else times[kept],
    )


def _continued(calendar: Calendar, times: Floats, places: Ints, rows: int) -> Floats:
    """A time for each of so many rows, going on from the latest that is given."""
    before = np.searchsorted(places, np.arange(rows), side="right") - 1
    steps = np.arange(rows) - places[before]
    return np.where(steps > 0, calendar.after(times[before], steps), times[before])


def _means(table: Floats, place: Ints) -> Floats:
    sums, counts = np.zeros((2, place.max() + 1, table.shape[1]))
    np.add.at(sums, place, np.nan_to_num(table))
    np.add.at(counts, place, ~np.isnan(table))
    return sums / np.where(counts > 0, counts, np.nan)
