"""The commands that train on one dataset: `optimize`, `forecast`, `scan` and `inspect`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from psorbf.cli import options as o
from psorbf.errors import UserError

if TYPE_CHECKING:
    from psorbf.config.settings import Settings


def _command(name: str, description: str) -> Callable[..., None]:
    """These commands take the same flags."""

    def command(
        context: typer.Context,
        data: o.Data = None,
        config: o.Config = None,
        target: o.Target = None,
        test: o.Test = None,
        horizon: o.Horizon = None,
        network: o.Network = None,
        optimizer: o.Optimizer = None,
        folds: o.Folds = None,
        seed: o.Seed = None,
        assignments: o.Set = None,
        out: o.Out = None,
        jobs: o.Jobs = None,
        no_plots: o.NoPlots = False,
        as_json: o.Json = False,
    ) -> None:
        (_inspect if name == "inspect" else _run)(name, context.params)

    command.__name__, command.__doc__ = name, description
    return command


optimize = _command(
    "optimize",
    """Scan, search with the swarm, retrain, evaluate, and write a run folder.

    Example: psorbf optimize data.xlsx --target quality --optimizer qpso
    """,
)
forecast = _command(
    "forecast",
    """Forecast the next values of a series (one step by default), and write a run folder.

    Example: psorbf forecast load.xlsx --horizon 24
    """,
)
scan = _command(
    "scan",
    """Show the cross-validated score against the spread, and suggest bounds.

    Example: psorbf scan data.xlsx --network newrb
    """,
)


inspect = _command(
    "inspect",
    """Show how a file would be read and split, without training.

    Example: psorbf inspect data.xlsx --target quality
    """,
)


def _inspect(command: str, flags: dict[str, Any]) -> None:
    from psorbf.cli.results import show_inspection
    from psorbf.cli.terminal import print_json, print_notes
    from psorbf.data.load import load_data
    from psorbf.experiment.run import run_inspection
    from psorbf.output.inspection import inspection_report

    settings = _settings(command, flags)
    survey = run_inspection(*load_data(settings), settings)
    print_notes(survey.notes)
    (print_json if flags["as_json"] else show_inspection)(inspection_report(survey))


def _settings(command: str, flags: dict[str, Any]) -> Settings:
    settings = o.settings_from(flags)
    if settings.data is None:
        raise UserError(
            f"No data given. Name a file, as in `psorbf {command} data.xlsx`, set `data` in a "
            f"config, or try `psorbf {command} example:wine`."
        )
    if command == "forecast" and settings.horizon is None:
        return settings.model_copy(update={"horizon": 1})
    return settings


def _run(command: str, flags: dict[str, Any]) -> None:
    from psorbf.cli.results import show_run, show_scan
    from psorbf.cli.terminal import print_json, print_notes, progress_bar

    settings = _settings(command, flags)
    if command != "scan" and settings.horizon and settings.group != "auto":
        _run_groups(settings, as_json=flags["as_json"])
        return
    with progress_bar() as progress:
        progress("Reading the data")
        from psorbf.data.load import load_data
        from psorbf.experiment.run import run_experiment, run_scan
        from psorbf.output.figures.writing import check_fonts
        from psorbf.output.folder import run_folder
        from psorbf.output.run_files import write_run

        check_fonts(settings.plots)
        started = time.perf_counter()
        data, test = load_data(settings)
        load_seconds = time.perf_counter() - started
        print_notes(data.notes)

        work, word = (
            (run_scan, "scan") if command == "scan" else (run_experiment, settings.optimizer)
        )
        with run_folder(settings, word) as folder:
            report = write_run(work(data, test, settings, progress), folder, load_seconds, progress)

    print_notes(note for note in report["data"]["notes"] if note not in data.notes)
    if flags["as_json"]:
        print_json(report)
    else:
        (show_scan if command == "scan" else show_run)(report, folder)


def _run_groups(settings: Settings, *, as_json: bool) -> None:
    from psorbf.cli.results import show_run
    from psorbf.cli.terminal import print_json, print_notes, print_out, print_place, progress_bar
    from psorbf.output.groups import forecast_groups

    with progress_bar() as progress:
        report = forecast_groups(settings, progress)
    for label, each in report["groups"].items():
        print_notes(f"{label}: {note}" for note in each["data"]["notes"])
        if not as_json:
            print_out(f"\n{label}", style="bold")
            show_run(each, Path(each["run_dir"]))
    if as_json:
        print_json(report)
    else:
        print_place("\nThe forecasts of all the series are in", report["run_dir"])
