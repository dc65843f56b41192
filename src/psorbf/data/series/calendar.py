"""The times at which a series has a value: its step, and the days and hours that it skips."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psorbf.arrays import Bools, Floats, Ints

DAY, WEEK, YEAR = 1.0, 7.0, 365.25
MILLISECONDS = 86_400_000  # in a day
SLACK = 0.25  # of a step: how far a time may be off the beat
ON_THE_BEAT = 0.8  # the least share of rows, in a regular series
MOST_GAPS = 2  # for each row that is there; past this, the rows are events and not a series
RARE = 0.15  # an hour or weekday with this share of the commonest's rows is closed
FEWEST_REPEATS = 3  # of the day or week, to tell a closed time from a gap
MOST_DAILY_STEPS = 1440

_MONTH = np.timedelta64(1, "M")


@dataclass(frozen=True)
class Calendar:
    """Times are days since 1970 if `are_dates`, and otherwise plain numbers."""

    step: float
    are_dates: bool
    months: int = 0  # in a step, if it goes by months
    is_regular: bool = True  # if not, each row counts as one step
    # Which steps of the week have a value, from Thursday 0:00 as 1970 began. [True] is all.
    is_open: Bools = field(default_factory=lambda: np.ones(1, bool))

    def places(self, times: Floats) -> Ints:
        """How many steps each of these rising times lies after the first."""
        if not self.is_regular:
            return np.arange(len(times))
        if self.months:
            steps = np.round(np.diff(_month(times).astype(float)) / self.months)
        elif self.is_open.all():
            steps = np.round(np.diff(times) / self.step)
        else:
            steps = np.diff(self._open_count(times))
        return np.concatenate([[0], np.maximum(steps, 1).cumsum()]).astype(np.intp)

    def after(self, times: Floats, steps: Ints) -> Floats:
        """The time so many steps after each of `times`."""
        if self.months:
            month = _month(times)
            later = month + steps * self.months * _MONTH
            start, end = _days(later), _days(later + _MONTH)
            into = times - _days(month)
            ends_month = np.all(_month(times + 1) > month)
            return np.where(ends_month | (start + into >= end), end - 1 + into % 1, start + into)
        if not self.is_open.all():
            weeks, place = np.divmod(self._open_count(times) + steps - 1, self.is_open.sum())
            ticks = weeks * len(self.is_open) + np.flatnonzero(self.is_open)[place]
            steps = np.where(steps > 0, ticks - _ticks(times, self.step), 0)
        return times + steps * self.step

    def seasons(self) -> dict[float, float]:
        """By its length in days, the rows in a day, a week and a year."""
        if not (self.are_dates and self.is_regular):
            return {}
        daily = self.is_open.mean() / self.step
        rows = {WEEK: WEEK * daily, YEAR: 12 / self.months if self.months else YEAR * daily}
        if len(self.is_open) > 1:
            rows[DAY] = int(self.is_open.reshape(7, -1).sum(axis=1).max())
        else:
            rows[DAY] = daily
        return {days: round(float(rows[days]), 2) for days in sorted(rows) if rows[days] >= 2}

    def written(self, times: Floats) -> NDArray[Any]:
        """Dates as ISO text, with a time of day if the series has one."""
        if not self.are_dates:
            is_whole = np.all(times % 1 == 0) and np.abs(times).max() < 2**53
            return times.astype(np.int64) if is_whole else np.round(times, 10)
        ticks = np.round(times * MILLISECONDS).astype(np.int64)
        has_hours = self.step < 1 or np.any(ticks % MILLISECONDS)
        unit = "ms" if self.step * MILLISECONDS < 999 else "s" if has_hours else "D"
        stamps = (
            (ticks + 500 * (unit == "s")).astype("datetime64[ms]").astype(f"datetime64[{unit}]")
        )
        return np.strings.replace(stamps.astype(str), "T", " ")

    def _open_count(self, times: Floats) -> Ints:
        weeks, tick = np.divmod(_ticks(times, self.step), len(self.is_open))
        return weeks * self.is_open.sum() + self.is_open.cumsum()[tick]


def find_calendar(times: Floats, are_dates: bool) -> Calendar:
    """For distinct rising times."""
    spans = np.diff(times)
    step = usual_step(times)
    calendar = Calendar(step, are_dates)
    if are_dates:
        months = round(step * 12 / YEAR)
        if months and abs(step - months * YEAR / 12) < 3 and np.all(np.diff(_month(times))):
            calendar = replace(calendar, step=months * YEAR / 12, months=months)
        else:
            calendar = _with_closed_times(times, round(step * MILLISECONDS) / MILLISECONDS or step)
    beats = spans / calendar.step
    on_the_beat = np.mean((np.abs(beats - np.round(beats)) < SLACK) & (beats > SLACK))
    if on_the_beat < ON_THE_BEAT or calendar.places(times)[-1] > (1 + MOST_GAPS) * len(times):
        return Calendar(float(np.median(spans)), are_dates, is_regular=False)
    return calendar


def usual_step(times: Floats) -> float:
    """The median of the spans that hold no gap, which the lowest third are taken not to."""
    spans = np.diff(times)
    return float(np.median(spans[spans < 1.5 * np.quantile(spans, 1 / 3, method="lower")]))


def _with_closed_times(times: Floats, step: float) -> Calendar:
    daily = round(1 / step)
    if not 1 <= daily <= MOST_DAILY_STEPS or abs(daily * step - 1) > 0.01:
        return Calendar(step, True)
    days, hours = np.divmod(_ticks(times, 1 / daily), daily)

    def are_open(slots: Ints, count: int, length: float) -> Bools:
        rows = np.bincount(slots, minlength=count)
        return (rows > RARE * rows.max()) | (np.ptp(times) < (FEWEST_REPEATS - 0.5) * length)

    is_open = np.outer(are_open(days % 7, 7, WEEK), are_open(hours, daily, DAY))
    return Calendar(1 / daily, True, is_open=is_open.ravel())


def _ticks(times: Floats, step: float) -> Ints:
    return np.floor(times / step + SLACK * min(1, 1 / 24 / step)).astype(np.intp)


def _month(days: Floats) -> NDArray[np.datetime64]:
    return np.floor(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")


def _days(months: NDArray[np.datetime64]) -> Floats:
    return months.astype("datetime64[D]").astype(float)
