"""The commands that train on one dataset: `optimize` and `scan`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from psorbf.cli import options as o
from psorbf.errors import UserError


def _command(name: str, description: str) -> Callable[..., None]:
    """The two commands take the same flags."""

    def command(
        context: typer.Context,
        data: o.Data = None,
        config: o.Config = None,
        target: o.Target = None,
        test: o.Test = None,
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
        _run(name, context.params)

    command.__name__, command.__doc__ = name, description
    return command


optimize = _command(
    "optimize",
    """Scan, search with the swarm, retrain, evaluate, and write a run folder.

    Example: psorbf optimize data.xlsx --target quality --optimizer qpso
    """,
)
scan = _command(
    "scan",
    """Show the cross-validated score against the spread, and suggest bounds.

    Example: psorbf scan data.xlsx --network newrb
    """,
)


def _run(command: str, flags: dict[str, Any]) -> None:
    from psorbf.cli.results import show_run, show_scan
    from psorbf.cli.terminal import print_json, print_notes, progress_bar

    settings = o.settings_from(flags)
    if settings.data is None:
        raise UserError(
            f"No data given. Name a file, as in `psorbf {command} data.xlsx`, set `data` in a "
            f"config, or try `psorbf {command} example:wine`."
        )
    with progress_bar() as progress:
        progress("Reading the data")
        from psorbf.data.load import load_data
        from psorbf.experiment.run import run_experiment, run_scan
        from psorbf.output.figures.writing import check_fonts
        from psorbf.output.folder import data_name, new_folder
        from psorbf.output.run_files import write_run

        check_fonts(settings.plots)
        started = time.perf_counter()
        data, test = load_data(settings)
        load_seconds = time.perf_counter() - started
        print_notes(data.notes)

        work, word = (
            (run_scan, "scan") if command == "scan" else (run_experiment, settings.optimizer)
        )
        words = data_name(settings.data), word, f"seed{settings.seed}"
        with new_folder(Path(settings.out), *words) as folder:
            report = write_run(work(data, test, settings, progress), folder, load_seconds, progress)

    print_notes(note for note in report["data"]["notes"] if note not in data.notes)
    if flags["as_json"]:
        print_json(report)
    else:
        (show_scan if command == "scan" else show_run)(report, folder)
