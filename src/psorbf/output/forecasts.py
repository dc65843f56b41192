"""A forecast's part of the report."""

from typing import TYPE_CHECKING, Any

import numpy as np

from psorbf.forecasting.forecaster import RECENT
from psorbf.forecasting.outliers import REACH
from psorbf.forecasting.structural import Structural
from psorbf.model import Model

if TYPE_CHECKING:
    from psorbf.experiment.forecast import ForecastResult

FORECAST_NAME = "forecast.csv"
# forecast.png shows so many rows, horizons or seasons of the past, whichever is most.
SHOWN_ROWS, SHOWN_HORIZONS, SHOWN_SEASONS, MOST_SHOWN = 60, 5, 2, 2000
TREND_STEPS = 24


def forecast_report(run: ForecastResult) -> dict[str, Any]:
    series, forecaster = run.table.series, run.forecaster
    structural, lags, layout = forecaster.structural, forecaster.lags, forecaster.layout
    names = [each.name for each in forecaster.columns][: 1 + len(layout.schema.features)]
    season = max(structural.structure.seasons, default=0)
    shown = max(SHOWN_ROWS, SHOWN_HORIZONS * forecaster.horizon, round(SHOWN_SEASONS * season))
    latest = slice(max(series.length - min(shown, MOST_SHOWN), 0), series.length)
    test, linear = run.metrics["test"], run.metrics["linear"]
    return {
        "horizon": forecaster.horizon,
        "group": layout.group[1] if layout.group else None,
        "time": [each.name for each in layout.time],
        "filled_rows": series.length - series.is_true.sum(),
        "table_rows": len(run.table.training),
        "is_plain": forecaster.is_plain,
        "seasons": structural.structure.seasons,
        "cycle": structural.structure.cycle,
        "trend": _trend(structural),
        "power": structural.transform.power,
        "lags": {name: lags.of_column(column) for column, name in enumerate(names)},
        "known": layout.known,
        "rows_needed": forecaster.rows_needed,
        "rows_read": max(forecaster.rows_needed, len(structural.taps) + len(RECENT) + REACH),
        "network_share": forecaster.share,
        "network_gain": test and linear and 1 - test["rmse"] / (linear["rmse"] or np.nan),
        "latest": {
            "times": None
            if series.times is None or not layout.calendar
            else layout.calendar.written(series.times[latest]),
            "values": series.y[latest, 0],
        },
        "next": dict(run.future),
    }


def stacked(futures: list[tuple[Model, list[tuple[str, Any]]]]) -> list[tuple[str, Any]]:
    """The next steps of several groups' models, under a column that tells them apart."""
    tables = [dict(future) for _, future in futures]
    groups = [model.forecaster.layout.group for model, _ in futures if model.forecaster]
    shared = [name for name in tables[0] if all(name in each for each in tables)]
    labels = np.repeat([label for _, label in groups], len(tables[0]["step"]))
    name = groups[0][0] + "_input" * (groups[0][0] in shared)
    return [
        (name, labels),
        *((key, np.concatenate([each[key] for each in tables])) for key in shared),
    ]


def _trend(structural: Structural) -> str:
    """How much of a steady rise the filter carries on."""
    ramp = np.arange(1 - len(structural.taps), 1)
    carried = ramp @ structural.weights(TREND_STEPS)[:, -1] / TREND_STEPS
    return "none" if carried < 0.2 else "damped" if carried < 0.8 else "linear"


def as_ranges(numbers: list[int]) -> str:
    """Rising numbers as 1-3, 12."""
    starts = [each for each in numbers if each - 1 not in numbers]
    ends = [each for each in numbers if each + 1 not in numbers]
    return ", ".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(starts, ends, strict=True))
