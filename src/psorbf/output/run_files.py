"""Filling a run's folder."""

import time
from pathlib import Path

from psorbf.config.sources import as_yaml
from psorbf.experiment.run import Result, Survey
from psorbf.output.files import write_bytes, write_json
from psorbf.output.model_file import MODEL_NAME, save_model
from psorbf.output.predictions import run_predictions
from psorbf.output.report import REPORT_NAME, Report, build_report
from psorbf.output.tables import write_table
from psorbf.progress import Progress, silent


def write_run(
    run: Survey, folder: Path, load_seconds: float, progress: Progress = silent
) -> Report:
    """The report is written last, since it marks the folder as complete."""
    started = time.perf_counter()
    progress("Writing the results")
    write_bytes(folder / "config.yaml", as_yaml(run.settings).encode())
    if isinstance(run, Result):
        save_model(run.model, folder / MODEL_NAME)
        write_table(folder / "predictions.csv", run_predictions(run))
    hints: list[str] = []
    if run.settings.plots.enabled:
        from psorbf.output.figures.run import draw_run

        progress("Drawing the figures")
        hints = draw_run(run, folder)

    seconds = {"load": load_seconds, **run.seconds, "write": time.perf_counter() - started}
    report = build_report(run, folder, seconds | {"total": sum(seconds.values())})
    report["data"]["notes"] += hints
    write_json(folder / REPORT_NAME, report)
    return report
