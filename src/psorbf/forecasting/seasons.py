"""Finding a series' seasons and cycle. The periodogram proposes, and the likelihood decides."""

from dataclasses import replace

import numpy as np
from numpy.fft import rfft

from psorbf.arrays import Floats
from psorbf.forecasting.components import CYCLE_MEMORY, Structure, cycle
from psorbf.forecasting.likelihood import Whittle

LONGEST_SEASON = 2016  # a week of five-minute readings
MOST_SEASONS = 2
# The seasons that the usual calendars give, for a series without dates.
USUAL = (4, 7, 12, 24, 48, 52.18, 96, 144, 168, 288, 336, 365.25, 672)
# The gain in log likelihood that a part must bring. It is larger where more were tried.
CALENDAR_GAIN, USUAL_GAIN, OTHER_GAIN, CYCLE_GAIN = 2.0, 3.5, 9.0, 6.0
CYCLE_GAIN_PER_ROW = 0.005  # in a long series, some cycle always mends a small misfit
# How often the rows must hold a season. One that the calendar names needs less.
CALENDAR_REPEATS, USUAL_REPEATS, OTHER_REPEATS, CYCLE_REPEATS = 1.4, 1.9, 2.4, 4
PROPOSALS, HARMONICS, PADDING = 4, 24, 8
LONGEST_CYCLE, CYCLES_TRIED = 200, 40


def find_structure(changes: Floats, calendar: tuple[float, ...]) -> Structure:
    """Add the part that gains most until none pays, and drop any that a later one made needless.

    `calendar` has the lengths, in rows, of the day, the week and the year.
    """
    rows = len(changes)
    named = [m for m in calendar if 2 <= m <= min(rows / CALENDAR_REPEATS, LONGEST_SEASON)]

    def price(structure: Structure) -> float:
        usual = () if calendar else USUAL
        return max(CYCLE_GAIN, CYCLE_GAIN_PER_ROW * rows) * bool(structure.cycle) + sum(
            CALENDAR_GAIN if m in named else USUAL_GAIN if m in usual else OTHER_GAIN
            for m in structure.seasons
        )

    def gain(smaller: Structure, larger: Structure) -> float:
        whittle = Whittle(whole_seasons(changes, larger))
        before, after = (
            whittle.fit(each.components(rows, rows)).cost for each in (smaller, larger)
        )
        return (before - after) * rows / whittle.rows - price(larger) + price(smaller)

    found = Structure()
    while True:
        proposed = _proposals(changes, found.seasons)
        proposed = [m for m in proposed if all(abs(m / n - 1) > 0.02 for n in named)]
        options = [
            replace(found, seasons=tuple(sorted([*found.seasons, m])))
            for m in named + proposed
            if m not in found.seasons and len(found.seasons) < MOST_SEASONS
        ]
        if not found.cycle and rows > 2 * CYCLE_REPEATS:
            options.append(replace(found, cycle=_likeliest_cycle(changes, found)))
        gains = [gain(found, option) for option in options]
        if max(gains, default=0) <= 0:
            break
        found = options[int(np.argmax(gains))]
    for season in found.seasons:
        without = replace(found, seasons=tuple(m for m in found.seasons if m != season))
        found = found if gain(without, found) > 0 else without
    return found


def whole_seasons(changes: Floats, structure: Structure) -> Floats:
    """The latest whole seasons, in whose periodogram a season's peaks do not leak."""
    period = max(structure.seasons, default=1)
    return (
        changes[-round(len(changes) // period * period) :] if len(changes) > 2 * period else changes
    )


def _proposals(changes: Floats, found: tuple[float, ...]) -> list[float]:
    """Periods whose first harmonics stand out, with the usual divisors and the week of the best."""
    longest = min(len(changes) / USUAL_REPEATS, LONGEST_SEASON + 1)
    others = np.arange(2, min(len(changes) / OTHER_REPEATS, longest))
    periods = np.union1d(others, [m for m in USUAL if m < longest])
    length = PADDING * len(changes)
    power = np.abs(rfft(changes - changes.mean(), length)) ** 2
    knots = np.unique(np.geomspace(1, len(power), 40).astype(int)) - 1
    margin = 5 * PADDING
    medians = [
        np.median(power[max(int(0.7 * k) - margin, 0) : int(1.3 * k) + margin]) for k in knots
    ]
    background = np.interp(np.arange(len(power)), knots, medians) / np.log(2)
    excess = np.log1p(power / (background + 1e-12 * (power.mean() or 1))) - 1

    frequencies = np.arange(1, HARMONICS + 1) / periods[:, None]
    at = np.round(np.minimum(frequencies, 0.5) * length).astype(int)
    is_new = frequencies <= 0.5
    for season in found:  # whose harmonics are explained already
        is_new &= np.abs((frequencies * season + 0.5) % 1 - 0.5) > season / len(changes)
    scores = np.where(is_new, excess[at], 0).cumsum(axis=1).max(axis=1)
    scores += np.isin(periods, USUAL)
    best = [float(periods[i]) for i in np.argsort(-scores)[:PROPOSALS] if scores[i] > 1.5]
    related = [
        m for top in (*found, *best[:1]) for m in (*(u for u in USUAL if top % u == 0), 7 * top)
    ]
    # A smooth season's length is only known to within half a cycle over all the rows.
    near = [u for u in USUAL for top in best if abs(1 / u - 1 / top) < 0.5 / len(changes)]
    return list(dict.fromkeys(best + [float(m) for m in near + related if m < longest]))


def _likeliest_cycle(changes: Floats, structure: Structure) -> float:
    """Each period is tried at a few strengths, on top of the spectrum fitted without it."""
    rows, whittle = len(changes), Whittle(whole_seasons(changes, structure))
    components = structure.components(rows, rows)
    fitted = whittle.fit(components).variances @ whittle.spectra(components)
    periods = np.geomspace(2, min(rows / CYCLE_REPEATS, LONGEST_CYCLE), CYCLES_TRIED)
    bumps = whittle.spectra(np.array([cycle(m, CYCLE_MEMORY[1], rows) for m in periods]))
    bumps /= (bumps / fitted).max(axis=1, keepdims=True)
    costs = [whittle.cost(a * fitted + b * bumps) for a in (0.5, 0.8, 1) for b in (1, 3, 10)]
    return float(periods[np.min(costs, axis=0).argmin()])
