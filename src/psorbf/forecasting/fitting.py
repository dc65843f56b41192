"""Choosing and fitting a forecaster's parts on the first rows of a series."""

from dataclasses import replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.data.series.series import Series
from psorbf.forecasting import lags as inputs
from psorbf.forecasting.components import Structure
from psorbf.forecasting.forecaster import Forecaster
from psorbf.forecasting.lags import Input, Lags
from psorbf.forecasting.structural import (
    FITTED_ROWS,
    Effects,
    Structural,
    choose_structural,
    fit_structural,
)
from psorbf.forecasting.transform import BoxCox

ROWS_PER_BEND, MOST_BENDS = 60, 7  # of a known column's effect
DEEPEST_SHARE = 0.4  # of the rows, that a seasonal lag may cost the lag table


def choose_forecaster(series: Series, end: int, horizon: int, lags: list[int] | None) -> Forecaster:
    """From the rows before `end`. Without `lags`, it keeps only the other columns that help."""
    if lags:
        known = inputs.known_inputs(_known(series), horizon)
        chosen = inputs.given_lags(lags, 1 + len(series.schema.features)) + known
        persistence = Structural(BoxCox(), Structure(), _effects(series, end, []), np.ones(1))
        return _unweighted(series, end, horizon, persistence, chosen, is_plain=True)

    values, gaps = _training_values(series, end)
    calendar = series.layout.calendar.seasons() if series.layout.calendar else {}
    effects = _effects(series, end, _known(series))
    structural = choose_structural(values, gaps, effects, tuple(calendar.values()))
    values, seasons = structural.filled(values, gaps), structural.structure.seasons
    target = structural.cleaned(values)
    origins = np.flatnonzero(series.is_true[1:end])[-FITTED_ROWS:]
    origins = origins[origins >= structural.period - 1]
    errors = target[origins + 1] - structural.ahead(values, origins, 1)[:, 0]
    clock = [days for days, rows in calendar.items() if rows in seasons]
    affordable = [each for each in seasons if each < DEEPEST_SHARE * (end - horizon)]
    chosen = [
        *inputs.own_lags(target[-FITTED_ROWS:], affordable, horizon, structural.error_variance),
        *inputs.driver_lags(values[:, :-1], origins, errors, horizon),
        *inputs.known_inputs(_known(series), horizon),
        *inputs.clock_inputs(values.shape[1] - 1, clock),
    ]

    kept = sorted({0, values.shape[1] - 1, *(each.column for each in chosen)})
    series = series.with_columns({series.schema.feature_names[at - 1] for at in kept[1:-1]})
    effects = replace(structural.effects, columns=np.searchsorted(kept, effects.columns))
    chosen = [each._replace(column=kept.index(each.column)) for each in chosen]
    structural = replace(structural, effects=effects)
    return _unweighted(series, end, horizon, structural, chosen, is_plain=False)


def with_later_rows(forecaster: Forecaster, series: Series) -> Forecaster:
    """The structural model fitted again, in the same form, on the whole series."""
    if forecaster.is_plain:
        return forecaster
    values = forecaster.values(series)[: series.length]
    gaps = np.flatnonzero(~series.is_true[: series.length])
    return replace(forecaster, structural=fit_structural(values, gaps, forecaster.structural))


def _unweighted(
    series: Series,
    end: int,
    horizon: int,
    structural: Structural,
    chosen: list[Input],
    *,
    is_plain: bool,
) -> Forecaster:
    lags, nothing = Lags.of(chosen), np.zeros(horizon)
    return Forecaster(
        layout=replace(series.layout, needs_time=bool(lags.periods.any())),
        fill=_fill(series, end),
        structural=structural,
        lags=lags,
        is_plain=is_plain,
        weights=np.zeros((len(lags.columns), horizon)),
        intercept=nothing,
        share=nothing,
        deviation=nothing,
        is_nonnegative=not is_plain and bool(np.nanmin(series.y[:end]) >= 0),
        largest_regression=nothing + np.inf,
        largest_departure=nothing + np.inf,
    )


def _known(series: Series) -> list[int]:
    return [1 + series.schema.feature_names.index(name) for name in series.layout.known]


def _fill(series: Series, end: int) -> Floats:
    given = [column[~np.isnan(column)] for column in series.x[:end].T]
    medians = [np.quantile(each, 0.5, method="lower") if len(each) else 0 for each in given]
    return np.array([0.0, *medians, 0.0])


def _training_values(series: Series, end: int) -> tuple[Floats, Ints]:
    values = series.values(0)[:end]
    gaps = np.flatnonzero(~series.is_true[:end])
    return np.where(np.isnan(values), _fill(series, end), values), gaps


def _effects(series: Series, end: int, known: list[int]) -> Effects:
    """A line that bends at evenly spaced quantiles, or at every category."""
    values, bends = _training_values(series, end)[0], min(end // ROWS_PER_BEND, MOST_BENDS)
    columns, knots = [], []
    for column in known:
        if categories := series.schema.features[column - 1].categories:
            inner = np.arange(1.0, len(categories) - 1)
        else:
            inner = np.unique(np.quantile(values[:, column], np.linspace(0, 1, bends + 2)))[1:-1]
        knots += [-np.inf, *inner]
        columns += [column] * (1 + len(inner))
    return Effects(np.array(columns, np.intp), np.array(knots), np.zeros(len(knots)))
