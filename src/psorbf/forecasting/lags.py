"""The inputs of the lag table, and how they are chosen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from psorbf.arrays import Bools, Floats, Ints

FEWEST_LAGS, MOST_LAGS = 2, 16  # of the target's recent values
# If those alone leave under this share of a seasonal model's error variance, its season is a swing
# of the series' own dynamics, as in chaos. Values from a season ago would only blur the distances.
RECENT_SUFFICE = 0.25
SHOWN_STEPS = 6  # seasonal lags and known values are inputs for so many steps at most
# The Dickey-Fuller statistic past which a series plainly returns to its level: about 0.1%.
RETURNS = -4.1
MOST_DRIFT = 1.2  # between the means of its thirds, in standard deviations
DEEPEST_DRIVER, MOST_PICKS, MOST_DRIVER_INPUTS = 24, 8, 32
DRIVER_GAIN = 4.0  # in log likelihood, beyond what the best of so many tries gains by chance


class Input(NamedTuple):
    """A column at `offset` rows from the latest, less itself at `base` if that is given."""

    column: int
    offset: int
    base: int | None = None
    period: float = 0.0  # if set, the input is the sine of the value, which is a time
    phase: float = 0.0


@dataclass(frozen=True)
class Lags:
    """The fields of each `Input`, side by side."""

    columns: Ints
    offsets: Ints
    bases: Ints
    has_base: Bools
    periods: Floats
    phases: Floats

    @classmethod
    def of(cls, inputs: Iterable[Input]) -> Self:
        columns, offsets, bases, periods, phases = zip(*dict.fromkeys(inputs), strict=True)
        has_base = [base is not None for base in bases]
        fields = columns, offsets, [base or 0 for base in bases], has_base, periods, phases
        return cls(*map(np.array, fields))

    @property
    def depth(self) -> int:
        """The rows of history that they read."""
        return 1 - int(min(self.offsets.min(), self.bases.min()))

    def table(self, values: Floats, origins: Ints) -> Floats:
        """(origins, inputs)."""
        x = values[origins[:, None] + self.offsets, self.columns]
        x -= self.has_base * values[origins[:, None] + self.bases, self.columns]
        waves = self.periods > 0
        x[:, waves] = np.sin(2 * np.pi / self.periods[waves] * x[:, waves] + self.phases[waves])
        return x

    def names(self, columns: Sequence[str]) -> list[str]:
        """As papers write them, with t the latest row: load(t-1) - load(t)."""
        names = []
        for at, column in enumerate(self.columns):
            name = f"{columns[column]}({_time(self.offsets[at])})"
            if self.has_base[at]:
                name += f" - {columns[column]}({_time(self.bases[at])})"
            if self.periods[at]:
                span = {1: "day", 7: "week"}.get(int(self.periods[at]), "year")
                name = f"{'cos' if self.phases[at] else 'sin'}({span})"
            names.append(name)
        return names

    def of_column(self, column: int) -> list[int]:
        """Lag 1 is the latest value."""
        own = self.columns == column
        offsets = np.union1d(self.offsets[own], self.bases[own & self.has_base])
        return sorted(1 - int(offset) for offset in offsets if offset <= 0)


def given_lags(lags: Sequence[int], columns: int) -> list[Input]:
    """The values themselves, oldest first."""
    return [Input(column, 1 - lag) for column in range(columns) for lag in sorted(lags)[::-1]]


def own_lags(
    target: Floats, seasons: Sequence[float], horizon: int, seasonal_variance: float
) -> list[Input]:
    """Recent and seasonal values, measured from the latest so that a trend stays in range.

    `seasonal_variance` is that of the one-step errors of a model with those seasons.
    """
    most = int(np.clip(np.sqrt(len(target)) / 2, FEWEST_LAGS, MOST_LAGS))
    order, variance = _autoregression(target, most)
    offsets = set(range(-1, -max(order, FEWEST_LAGS), -1))
    for season in map(round, seasons if variance > RECENT_SUFFICE * seasonal_variance else ()):
        offsets |= {-season, *(-(-step % season) for step in shown_steps(horizon))}
    inputs = [Input(0, offset, 0) for offset in sorted(offsets - {0})]
    # In a series that wanders, any pull to a level that the network found would be chance.
    is_ramp = not np.diff(target, 2).any()  # in which nothing else varies
    return [*inputs, Input(0, 0)] if _keeps_its_level(target) or is_ramp else inputs


def known_inputs(columns: Iterable[int], horizon: int) -> list[Input]:
    return [Input(column, step) for column in columns for step in (0, *shown_steps(horizon))]


def clock_inputs(column: int, periods: Iterable[float]) -> list[Input]:
    return [Input(column, 0, None, days, phase) for days in periods for phase in (0, np.pi / 2)]


def driver_lags(values: Floats, origins: Ints, errors: Floats, horizon: int) -> list[Input]:
    """Past values and changes of other columns that explain the one-step `errors`.

    This is forward selection: the best candidate is taken, and projected out of the rest.
    """
    deepest = min(DEEPEST_DRIVER, len(origins) // 8)
    candidates = [
        Input(column, -lag, base)
        for column in range(1, values.shape[1])
        for lag in range(deepest + 1)
        for base in (None, -lag - 1)
    ]
    if not candidates:
        return []
    errors, origins = errors[origins > deepest], origins[origins > deepest]
    x = Lags.of(candidates).table(values, origins)
    x, errors = x - x.mean(axis=0), errors - errors.mean()
    floor = 1e-9 * np.einsum("ij,ij->j", x, x) + 1e-300
    picked: list[Input] = []
    while len(picked) < MOST_PICKS and errors.any():
        sizes = np.einsum("ij,ij->j", x, x) + floor
        explained = (errors @ x) ** 2 / sizes / (errors @ errors)
        # Where both swing at the same times, as in a crash, chance explains more.
        together = len(x) * (errors**2 @ x**2) / sizes / (errors @ errors)
        gains = -len(x) / 2 * np.log1p(-explained) / np.maximum(together, 1)
        best = int(gains.argmax())
        if gains[best] < np.log(len(candidates)) + DRIVER_GAIN:
            break
        picked.append(candidates[best])
        unit = x[:, best] / np.sqrt(sizes[best])
        x, errors = x - np.outer(unit, unit @ x), errors - unit * (unit @ errors)
    # What tells the next step at a lag tells the one after at a lag one less.
    shifted = [
        each._replace(offset=each.offset + shift, base=each.base and each.base + shift)
        for shift in range(horizon)
        for each in picked
        if each.offset + shift <= 0
    ]
    return list(dict.fromkeys(shifted))[:MOST_DRIVER_INPUTS]


def shown_steps(horizon: int) -> list[int]:
    return np.unique(np.linspace(1, horizon, SHOWN_STEPS).round().astype(int)).tolist()


def _autoregression(target: Floats, most: int) -> tuple[int, float]:
    """The order that AIC prefers, and its error variance. One QR factor holds every order's fit."""
    unit = np.ptp(target) or 1
    design = sliding_window_view(target / unit, most + 1)
    design = np.column_stack([design[:, -2::-1], design[:, -1]])
    last_column = np.linalg.qr(design - design.mean(axis=0), mode="r")[:, -1]
    left = np.cumsum(last_column[::-1] ** 2)[::-1][1:] + 1e-300
    best = int((len(design) * np.log(left) + 2 * np.arange(len(left))).argmin())
    return best + 1, float(left[best] / len(design) * unit**2)


def _keeps_its_level(target: Floats) -> bool:
    """By a Dickey-Fuller test with one lag, which a strong season or noise can pass for a
    series that trends. Its first, middle and last third must therefore agree as well."""
    target = (target - target.mean()) / (target.std() or 1)
    changes = np.diff(target)
    design = np.column_stack([target[1:-1], changes[:-1], np.ones(len(changes) - 1)])
    inverse = np.linalg.pinv(design)
    weights = inverse @ changes[1:]
    left = changes[1:] - design @ weights
    # The second is White's standard error, for a walk that is wild at times and calm at others.
    error = max(np.linalg.norm(inverse[0]) * left.std(ddof=3), np.linalg.norm(inverse[0] * left))
    drift = np.ptp([third.mean() for third in np.array_split(target, 3)])
    return bool(weights[0] < RETURNS * error and drift < MOST_DRIFT)


def _time(offset: int) -> str:
    return f"t{offset:+d}" if offset else "t"
