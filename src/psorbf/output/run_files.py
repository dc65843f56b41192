"""Filling a run's folder."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from psorbf.config.settings import Plots
from psorbf.config.sources import as_yaml, with_overrides
from psorbf.experiment.forecast import ForecastResult
from psorbf.experiment.run import Result, Survey
from psorbf.output.description import DESCRIPTION_NAME, description
from psorbf.output.figures.run import run_charts
from psorbf.output.figures.writing import check_fonts, survived, write_charts
from psorbf.output.files import write_bytes, write_json
from psorbf.output.forecasts import FORECAST_NAME
from psorbf.output.model_file import MODEL_NAME, save_model
from psorbf.output.predictions import run_predictions
from psorbf.output.record import PREDICTIONS_NAME, SCORED_MODEL_NAME, Record, rows_of, save_rows
from psorbf.output.report import REPORT_NAME, Report, build_report
from psorbf.output.tables import write_table
from psorbf.phrases import speaking
from psorbf.progress import Progress, silent


def write_run(
    run: Survey, folder: Path, load_seconds: float, progress: Progress = silent, **fields: Any
) -> Report:
    """The report is written last, since it marks the folder as complete. It gains any `fields`."""
    started = time.perf_counter()
    progress("Writing the results")
    write_bytes(folder / "config.yaml", as_yaml(run.settings).encode())
    if isinstance(run, Result):
        save_model(run.delivered.model, folder / MODEL_NAME)
        if run.is_refitted:
            save_model(run.model, folder / SCORED_MODEL_NAME)
        splits = rows_of(run)
        save_rows(splits, folder)
        if isinstance(run, ForecastResult):
            write_table(folder / PREDICTIONS_NAME, run.table.predictions(**run.predictions))
            write_table(folder / FORECAST_NAME, run.future)
        else:
            write_table(folder / PREDICTIONS_NAME, run_predictions(run, splits, run.model))
    report = build_report(run, folder, {"load": load_seconds, **run.seconds}) | fields

    # From the folder alone, just as `psorbf plot` will.
    report["data"]["notes"] += _present(Record(folder, report), folder, run.settings.plots)

    seconds = report["seconds"]
    seconds["write"] = time.perf_counter() - started
    seconds["total"] = sum(seconds.values())
    write_json(folder / REPORT_NAME, report)
    return report


def redraw_run(run: Record, folder: Path, changes: Mapping[str, Any]) -> list[str]:
    """With the run's own settings, but for `changes`. Returns notes for the user."""
    plots = with_overrides(run.settings, changes).plots
    check_fonts(plots)
    return _present(run, folder, plots)


def _present(run: Record, folder: Path, plots: Plots) -> list[str]:
    notes = write_charts(run_charts(run), folder, plots)
    if run.report["metrics"]:
        with speaking(plots.language), survived(DESCRIPTION_NAME, notes):
            write_bytes(folder / DESCRIPTION_NAME, description(run.report).encode())
    return notes
