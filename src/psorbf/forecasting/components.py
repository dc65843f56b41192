"""A series as a sum of independent components: noise, level, slope, seasons and a cycle.

Each is given by the autocorrelation of its changes from one row to the next. Changes are
stationary even where the series is not, and the sum's autocovariance is linear in the variances.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from psorbf.arrays import Floats

# Each kind comes in a few grades, and their fitted variances interpolate between them.
NOISE_MEMORY = (0.0, 0.5, 0.8, 0.95)  # the correlation of one row's noise with the next's
SLOPE_MEMORY = (0.5, 0.8, 0.95, 1.0)  # likewise; 1 is a constant drift
SEASON_MEMORY = (1.0, 0.96, 0.7)  # from one season to the next
SEASON_SMOOTHNESS = (0, 2, 5)  # harmonic k has variance k ** -this
CYCLE_MEMORY = (0.05, 0.3, 0.7)  # from one cycle to the next
LOPSIDED_CYCLE = 6  # one of so many rows gets a second harmonic, to rise faster than it falls
SMOOTH_ROWS = 3.0  # a densely sampled signal keeps its slope for about so many rows
MOST_HARMONICS = 60  # of a season that is not a whole number of rows
# Months hold different numbers of each weekday. Cycles per month, and their shares of the effect.
TRADING_DAYS = ((0.348125, 0.75), (0.431742, 0.25))
RANDOM_WALK = 0  # its place among the components


@dataclass(frozen=True)
class Structure:
    seasons: tuple[float, ...] = ()  # in rows
    cycle: float | None = None  # the mean length of a swing that keeps no fixed phase

    def components(self, lags: int, rows: int) -> Floats:
        """(components, lags), for a model that is fitted on so many rows."""
        lag = np.arange(lags)
        parts = [
            lag == 0,
            *(_of_changes(memory ** np.arange(lags + 1)) for memory in NOISE_MEMORY),
            *(memory**lag for memory in SLOPE_MEMORY),
            *(np.exp(-0.5 * (lag / width) ** 2) for width in (SMOOTH_ROWS, rows)),
        ]
        for period in self.seasons:
            parts += _season(period, lags)
        if 12 in self.seasons:
            parts.append(
                np.sum([share * np.cos(2 * np.pi * f * lag) for f, share in TRADING_DAYS], axis=0)
            )
        if self.cycle:
            parts += [cycle(self.cycle, memory, lags) for memory in CYCLE_MEMORY]
        if self.cycle and self.cycle >= LOPSIDED_CYCLE:
            parts.append(cycle(self.cycle / 2, CYCLE_MEMORY[1] ** 0.5, lags))
        return np.array(parts, float)


def cycle(period: float, memory: float, lags: int) -> Floats:
    lag = np.arange(lags + 1)
    return _of_changes(memory ** (lag / max(period, 4)) * np.cos(2 * np.pi * lag / period))


@lru_cache(16)
def _season(period: float, lags: int) -> list[Floats]:
    lag, is_whole = np.arange(lags + 1), period == int(period)
    harmonics = np.arange(1.0, 1 + (period // 2 if is_whole else min(period // 2, MOST_HARMONICS)))
    waves = np.cos(
        2 * np.pi / period * np.outer(lag[: int(period)] if is_whole else lag, harmonics)
    )
    shapes = [np.resize(waves @ harmonics**-power, lags + 1) for power in SEASON_SMOOTHNESS]
    return [
        _of_changes(shape * memory ** (lag / period))
        for shape in shapes
        for memory in SEASON_MEMORY
    ]


def _of_changes(covariance: Floats) -> Floats:
    """From a stationary series' autocovariance to its changes' autocorrelation, a lag shorter."""
    before = np.concatenate([covariance[1:2], covariance[:-2]])
    changes = 2 * covariance[:-1] - covariance[1:] - before
    return changes / changes[0]
