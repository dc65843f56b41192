"""Forecasting each of a file's several series, in a run of its own."""

from pathlib import Path

import numpy as np

from psorbf.config.settings import Settings
from psorbf.config.sources import as_stored
from psorbf.data.load import read_table
from psorbf.data.series.reading import series_by_group
from psorbf.experiment.forecast import run_forecast
from psorbf.output.figures.writing import check_fonts
from psorbf.output.files import write_json
from psorbf.output.folder import data_name, new_folder, safe_name
from psorbf.output.forecasts import FORECAST_NAME
from psorbf.output.formats import current_format
from psorbf.output.report import GROUPS_COMMAND, REPORT_NAME, Report
from psorbf.output.run_files import write_run
from psorbf.output.tables import write_table
from psorbf.progress import Progress
from psorbf.version import __version__


def forecast_groups(settings: Settings, progress: Progress) -> Report:
    """Nothing is written unless every series can be forecast."""
    check_fonts(settings.plots)
    source = str(settings.data)
    groups = series_by_group(read_table(source, settings), settings)
    words = data_name(source), settings.optimizer, f"seed{settings.seed}"
    with new_folder(Path(settings.out), *words) as folder:
        runs = {label: run_forecast(each, settings, progress) for label, each in groups.items()}
        reports = {}
        for number, (label, run) in enumerate(runs.items(), 1):
            place = folder / f"{number}_{safe_name(label)}"
            place.mkdir()
            reports[label] = write_run(run, place, 0, progress)

        futures = [dict(run.future) for run in runs.values()]
        shared = [name for name in futures[0] if all(name in each for each in futures)]
        column = next(iter(groups.values())).layout.group[0]
        write_table(
            folder / FORECAST_NAME,
            [
                (
                    column + "_input" * (column in shared),
                    np.repeat(list(runs), settings.horizon or 1),
                ),
                *((name, np.concatenate([each[name] for each in futures])) for name in shared),
            ],
        )
        report = {
            "format": current_format("report"),
            "version": __version__,
            "command": GROUPS_COMMAND,
            "run_dir": str(folder.absolute()),
            "config": as_stored(settings),
            "groups": reports,
        }
        write_json(folder / REPORT_NAME, report)
    return report
