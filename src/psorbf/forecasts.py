"""`psorbf.forecast`: the command of that name, for Python."""

from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import pandas as pd

from psorbf.config.sources import load_settings
from psorbf.data.load import read_table
from psorbf.data.series.reading import series_by_group, series_of, table_of_history
from psorbf.experiment.forecast import ForecastResult, run_forecast
from psorbf.model import Model
from psorbf.output.files import plain
from psorbf.output.forecasts import forecast_report
from psorbf.output.model_file import model_path, save_model


@dataclass(frozen=True, repr=False)
class Forecast:
    table: pd.DataFrame  # as forecast.csv
    predictions: pd.DataFrame  # as predictions.csv
    metrics: dict[str, Any]  # as the report's `metrics`
    choices: dict[str, Any]  # as the report's `forecast`
    notes: tuple[str, ...]
    model: Model

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, for `psorbf.load`, `psorbf predict` and `psorbf export`."""
        save_model(self.model, model_path(path))

    def __repr__(self) -> str:
        return repr(self.table)


def forecast(data: Any, horizon: int = 1, **settings: Any) -> Forecast | dict[str, Forecast]:
    """The next values of a file, an array, or a pandas Series or DataFrame. Writes nothing.

    `settings` are those of a config. With `group`, there is a result for each label.
    """
    chosen = load_settings(None, settings | {"horizon": horizon})
    if isinstance(data, str | PathLike):
        table = read_table(fspath(data), chosen)
    else:
        table = table_of_history(data)
    if chosen.group == "auto":
        return _of(run_forecast(series_of(table, chosen), chosen))
    groups = series_by_group(table, chosen)
    return {label: _of(run_forecast(series, chosen)) for label, series in groups.items()}


def _of(run: ForecastResult) -> Forecast:
    return Forecast(
        table=pd.DataFrame(dict(run.future)),
        predictions=pd.DataFrame(dict(run.table.predictions(**run.predictions))),
        metrics=plain(run.metrics),
        choices=plain(forecast_report(run)),
        notes=run.notes,
        model=run.delivered.model,
    )
