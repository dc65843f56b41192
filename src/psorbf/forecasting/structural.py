"""The structural model: a linear filter over a series' past, plus the effect of known columns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from psorbf.arrays import Bools, Floats, Ints
from psorbf.forecasting import recovery
from psorbf.forecasting.components import Structure
from psorbf.forecasting.likelihood import Whittle, refined, solved
from psorbf.forecasting.outliers import (
    HEADROOM,
    SPAN,
    excess,
    find_jump,
    find_outliers,
    limit_for,
    running_median,
)
from psorbf.forecasting.ridge import ridge
from psorbf.forecasting.seasons import find_structure, whole_seasons
from psorbf.forecasting.transform import BoxCox
from psorbf.workers import blocks

FITTED_ROWS = 10_080  # the latest; five of the longest season
WINDOW, WINDOW_SEASONS = 600, 4  # the filter reads so many rows or seasons, whichever is more
FEWEST_AFTER_JUMP = 24  # rows, and two seasons
POWERS = (1.0, 0.75, 0.5, 0.25, 0.0)
# The likelihood overstates what is known of the power, since the model is only approximate.
POWER_TEMPERATURE = 2.0
# The gain in log likelihood over a random walk at which the filter counts for half.
EVEN_ODDS = 6.0
BLOCK_CELLS = 2**18
LEAST_SURPRISE = 3  # in standard deviations: a short series may have had no error so large


@dataclass(frozen=True)
class Effects:
    """A broken line in each known column: the sum of weight * max(column, knot)."""

    columns: Ints
    knots: Floats
    weights: Floats

    def basis(self, values: Floats) -> Floats:
        return np.maximum(values[:, self.columns], self.knots)

    def apply(self, values: Floats) -> Floats:
        return self.basis(values) @ self.weights

    def fitted(self, whitened_basis: Floats, whitened: Floats) -> Self:
        return replace(self, weights=ridge(whitened_basis, whitened[:, None])[0][:, 0])


@dataclass(frozen=True)
class Structural:
    """Its methods take `values`: a row for each time, with the target in column 0."""

    transform: BoxCox
    structure: Structure
    effects: Effects
    taps: Floats  # the next value's weights on the latest values, oldest first; they sum to 1
    error_variance: float = 0.0  # of its one-step errors in training; 0 if it was not fitted
    drift: float = 0.0  # the mean change in training
    largest_error: float = np.inf  # of those one-step errors, or of its outliers
    outlier_limit: float = np.inf  # from the median of the latest transformed values
    passing_size: float = 0.0  # outliers up to this size are expected to pass, as in training

    @property
    def period(self) -> int:
        """The least history that it needs."""
        return min(round(max(self.structure.seasons, default=1)), len(self.taps))

    @property
    def contests(self) -> tuple[recovery.Contest, ...]:
        """Against persistence, which may win a few rows in a flat part of any season."""
        if not self.error_variance:
            return ()
        return (recovery.PATIENT,) if self.structure.seasons else (recovery.PATIENT, recovery.QUICK)

    def impulse(self, horizon: int) -> Floats:
        """How an error moves the values from its own row on, for as long as recovery looks."""
        return np.append(1, self.weights(max(horizon, recovery.PATIENT.steps))[-1])

    def weights(self, horizon: int) -> Floats:
        """(window, horizon): each step takes the forecasts before it for values."""
        steps = [self.taps]
        for _ in range(horizon - 1):
            steps.append(np.concatenate([[0], steps[-1][:-1]]) + steps[-1][-1] * self.taps)
        return np.column_stack(steps)

    def cleaned(self, values: Floats) -> Floats:
        """The transformed target, with each outlier replaced from the rows before it."""
        target = self.transform.apply(values[:, 0])
        return target - excess(target - self.effects.apply(values), self.outlier_limit)

    def ahead(self, values: Floats, origins: Ints, horizon: int) -> Floats:
        """(origins, horizon), of `cleaned`. Only known columns are read past an origin."""
        return self._ahead(self.cleaned(values), self.effects.apply(values), origins, horizon)

    def recovered(
        self, values: Floats, origins: Ints, is_true: Bools, horizon: int
    ) -> tuple[Floats, Floats]:
        """`ahead`, caught up after any break, and the filter's one-step error at each origin.

        The origins are consecutive. The error counts as 0 at those that are not `is_true`.
        """
        target, effect = self.cleaned(values), self.effects.apply(values)
        ahead, latest = self._ahead(target, effect, origins, horizon), target[origins]
        errors = is_true * np.append(0, latest[1:] - ahead[:-1, 0])
        if not (variance := self.error_variance):
            return ahead, errors
        rest, impulse = latest - effect[origins], self.impulse(horizon)
        shares = recovery.recurrence(errors, variance, self.largest_error)
        ahead += recovery.corrections(errors, shares, recovery.responses(impulse, horizon))
        changes = is_true * np.diff(rest, prepend=rest[0])
        share = np.max(
            [each.share(errors, changes, impulse, variance) for each in self.contests], 0
        )
        persistence = rest[:, None] + effect[steps_after(origins, horizon)]
        return ahead + share[:, None] * (persistence - ahead), errors

    def filled(self, values: Floats, gaps: Ints) -> Floats:
        """`values` with the target at each gap, in rising order, forecast from the rows before."""
        effect, window = self.effects.apply(values), len(self.taps)
        rest = self._padded(self.cleaned(values) - effect)
        gaps = gaps[gaps >= self.period]
        for gap in gaps:
            rest[gap + window - 1] = rest[gap - 1 : gap + window - 1] @ self.taps
        filled = values.copy()
        filled[gaps, 0] = self.transform.undo(rest[gaps + window - 1] + effect[gaps])
        return filled

    def innovations(self, column: Floats) -> Floats:
        origins = np.arange(self.period - 1, len(column) - 1)
        return column[origins + 1] - self._filtered(column, origins, self.taps[:, None])[:, 0]

    def _ahead(self, target: Floats, effect: Floats, origins: Ints, horizon: int) -> Floats:
        future = effect[steps_after(origins, horizon)]
        return self._filtered(target - effect, origins, self.weights(horizon)) + future

    def _padded(self, column: Floats) -> Floats:
        """The start is repeated before it, along the drift: a level past would hide a trend."""
        before = np.arange(1 - len(self.taps), 0)
        source = before % self.period
        return np.concatenate([column[source] + self.drift * (before - source), column])

    def _filtered(self, column: Floats, origins: Ints, weights: Floats) -> Floats:
        # Not by FFT, whose rounding would let later values touch earlier forecasts.
        windows = sliding_window_view(self._padded(column), len(weights))
        parts = blocks(len(origins), BLOCK_CELLS // len(weights))
        return np.concatenate([windows[origins[part]] @ weights for part in parts])


def steps_after(origins: Ints, horizon: int) -> Ints:
    """(origins, horizon): the rows that each origin forecasts."""
    return origins[:, None] + np.arange(1, horizon + 1)


def choose_structural(
    values: Floats, gaps: Ints, effects: Effects, calendar: tuple[float, ...]
) -> Structural:
    """Choose the seasons and the transformation, and fit. `gaps` hold stand-ins."""
    latest, _ = _without_outliers(values[-FITTED_ROWS:], effects)
    transform = _square_root(latest[:, 0])
    changes = _changes(latest, transform, effects)
    changes[find_jump(changes)] = np.median(changes)  # it would drown the season
    structure = find_structure(_unit(changes), calendar)
    if transform.power != 1:
        transform = replace(transform, power=_mean_power(latest, transform, structure, effects))
    return fit_structural(values, gaps, Structural(transform, structure, effects, np.ones(1)))


def fit_structural(values: Floats, gaps: Ints, model: Structural) -> Structural:
    """Fit the filter and the effects of a model whose form is chosen.

    Each depends on the other, and both on what fills the gaps, so a second pass may follow.
    """
    earliest = max(len(values) - FITTED_ROWS, 0)
    start = earliest + _start_after_jump(values[earliest:], model)
    given = values[start:, 0]
    values, outliers = _without_outliers(values[start:], model.effects)
    removed = float(
        np.abs(model.transform.apply(given) - model.transform.apply(values[:, 0])).max()
    )
    gaps = np.union1d(gaps[gaps >= start] - start, outliers)
    model = replace(model, outlier_limit=np.inf)
    changes = _changes(values, model.transform, model.effects)
    for _ in range(2 if len(gaps) or len(model.effects.knots) else 1):
        drift = float(whole_seasons(changes, model.structure).mean())
        model = replace(model, taps=_taps(_unit(changes), model.structure), drift=drift)
        if len(model.effects.knots):
            # Generalised least squares: the filter whitens both sides.
            target = model.innovations(model.transform.apply(values[:, 0]))
            basis = map(replace(model, drift=0).innovations, model.effects.basis(values).T)
            is_true = ~np.isin(np.arange(model.period, len(values)), gaps)
            whitened = np.column_stack([target, *basis])[is_true]
            model = replace(model, effects=model.effects.fitted(whitened[:, 1:], whitened[:, 0]))
        values = model.filled(values, gaps)
        rest = model.transform.apply(values[:, 0]) - model.effects.apply(values)
        changes = np.diff(rest)
    # The first errors come from a short history. Even an exact series has some by rounding.
    errors = model.innovations(rest - rest[0])
    errors = errors[len(errors) // 3 :]
    variance = float(np.mean(errors**2) + 1e-20 * np.mean(changes**2))
    return replace(
        model,
        error_variance=variance,
        largest_error=max(float(np.abs(errors).max()), removed, LEAST_SURPRISE * variance**0.5),
        # A series that has jumped, and has had no outlier since, is more likely to jump again.
        outlier_limit=limit_for(rest) if start == earliest or len(outliers) else np.inf,
        passing_size=HEADROOM * removed,
    )


def outlier_rows(values: Floats, effects: Effects) -> Ints:
    """Those that a fit on `values` leaves out."""
    start = max(len(values) - FITTED_ROWS, 0)
    return start + _without_outliers(values[start:], effects)[1]


def _start_after_jump(values: Floats, model: Structural) -> int:
    """0 unless enough rows follow one. A filter that read a jump would take it for a trend."""
    values, _ = _without_outliers(values, model.effects)
    after = 1 + find_jump(_changes(values, model.transform, model.effects))
    enough = max(FEWEST_AFTER_JUMP, 2 * max(model.structure.seasons, default=0))
    return int(after[len(values) - after >= enough].max(initial=0))


def _square_root(target: Floats) -> BoxCox:
    """Halfway between the powers, so it serves until one is chosen. None for negative values."""
    if target.min() < 0 or not target.any():
        return BoxCox()
    return BoxCox(0.5, float(target[target > 0].min()))


def _without_outliers(values: Floats, effects: Effects) -> tuple[Floats, Ints]:
    """`values` with its neighbours' median for each outlier, and the outliers' rows."""
    transform = _square_root(values[:, 0])
    unexplained = np.append(0, _changes(values, transform, effects).cumsum())
    rows, values = find_outliers(transform.apply(values[:, 0]), unexplained), values.copy()
    values[rows, 0] = running_median(values[:, 0], SPAN // 2)[rows]
    return values, rows


def _changes(values: Floats, transform: BoxCox, effects: Effects) -> Floats:
    """Of the transformed target, less a first estimate of the effects."""
    changes, basis = np.diff(transform.apply(values[:, 0])), np.diff(effects.basis(values), axis=0)
    return changes - basis @ effects.fitted(basis, changes).weights


def _unit(changes: Floats) -> Floats:
    return changes / (np.abs(changes).max() or 1)


def _mean_power(values: Floats, transform: BoxCox, structure: Structure, effects: Effects) -> float:
    """The posterior mean, which hedges where the likeliest power would be a gamble."""
    components, costs = structure.components(len(values), len(values)), []
    for power in POWERS:
        tried = replace(transform, power=power)
        changes = whole_seasons(_changes(values, tried, effects), structure)
        slopes = tried.log_slopes(values[-len(changes) :, 0]) - np.log(np.abs(changes).max() or 1)
        costs.append(Whittle(_unit(changes)).fit(components).cost - slopes.sum())
    odds = np.exp((min(costs) - np.array(costs)) / POWER_TEMPERATURE)
    return round(float(np.average(POWERS, weights=odds)), 2)


def _taps(changes: Floats, structure: Structure) -> Floats:
    """The best linear predictor of the next change, averaged with a random walk's by their odds."""
    rows = len(changes)
    window = min(rows, max(WINDOW, round(WINDOW_SEASONS * max(structure.seasons, default=0))))
    components = structure.components(rows + 1, rows)
    whittle = Whittle(whole_seasons(changes, structure))
    fit = whittle.fit(components)
    covariance = refined(fit, changes, components) @ components
    trust = (1 + np.tanh((whittle.random_walk_cost - fit.cost - EVEN_ODDS) / 2)) / 2
    on_changes = trust * solved(covariance[:window], covariance[1 : window + 1])
    return np.diff(np.concatenate([[-1], on_changes, [0]]))[::-1].copy()
