"""Forecasting each of a file's several series, in a run of its own."""

from psorbf.config.settings import Settings
from psorbf.config.sources import as_stored
from psorbf.data.load import read_table
from psorbf.data.series.reading import series_by_group
from psorbf.experiment.forecast import run_forecast
from psorbf.output.figures.writing import check_fonts
from psorbf.output.files import write_json
from psorbf.output.folder import run_folder, safe_name
from psorbf.output.forecasts import FORECAST_NAME, stacked
from psorbf.output.model_file import GROUPS_NAME
from psorbf.output.report import Report, report_head
from psorbf.output.run_files import write_run
from psorbf.output.tables import write_table
from psorbf.progress import Progress


def forecast_groups(settings: Settings, progress: Progress) -> Report:
    """Nothing is written unless every series can be forecast."""
    check_fonts(settings.plots)
    groups = series_by_group(read_table(str(settings.data), settings), settings)
    with run_folder(settings, settings.optimizer) as folder:
        runs = {label: run_forecast(each, settings, progress) for label, each in groups.items()}
        reports = {}
        for number, (label, run) in enumerate(runs.items(), 1):
            place = folder / f"{number:02}_{safe_name(label)}"
            place.mkdir()
            reports[label] = write_run(run, place, 0, progress)

        write_table(
            folder / FORECAST_NAME, stacked([(run.model, run.future) for run in runs.values()])
        )
        report = report_head("forecast", folder) | {"config": as_stored(settings)}
        report["groups"] = reports
        write_json(folder / GROUPS_NAME, report)
    return report
