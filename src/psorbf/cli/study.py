"""The commands for many runs: `compare` and `summarize`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from psorbf.cli import options as o
from psorbf.errors import UserError

if TYPE_CHECKING:
    from psorbf.study.design import Design

# These leave the runs' results as they are, so may change when a study is resumed.
FREE_FLAGS = ("resume", "jobs", "scheduler", "metric", "out", "no_plots", "as_json")
NAMED_FAILURES = 3

Sources = Annotated[list[str] | None, Argument(help=o.DATA_HELP, show_default=False)]
Seeds = Annotated[str | None, Option(help="As in 0-29 or 1,5,9 (default: 0-9).")]
Vary = Annotated[
    list[str] | None,
    Option(metavar="KEY=A,B,C", help="A setting and its values. Repeat it to cross several."),
]
Against = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="Rival models, as in svm,bp,elm,forest, or all."),
]
Metric = Annotated[
    list[str] | None,
    Option(help="The score to compare, such as macro_f1 or r2 (default: accuracy or rmse)."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Resume = Annotated[Path | None, Option(metavar="FOLDER", help="Finish an interrupted study.")]
RunPlots = Annotated[
    bool, Option("--run-plots", metavar="", help="Draw each run's own figures too.")
]
Folders = Annotated[
    list[Path], Argument(help="Run folders, or folders that hold them.", show_default=False)
]


def compare(
    context: typer.Context,
    sources: Sources = None,
    config: o.Config = None,
    against: Against = None,
    seeds: Seeds = None,
    vary: Vary = None,
    metric: Metric = None,
    target: o.Target = None,
    test: o.Test = None,
    horizon: o.Horizon = None,
    network: o.Network = None,
    optimizer: o.Optimizer = None,
    folds: o.Folds = None,
    assignments: o.Set = None,
    out: o.Out = None,
    jobs: o.Jobs = None,
    scheduler: Scheduler = None,
    resume: Resume = None,
    run_plots: RunPlots = False,
    no_plots: o.NoPlots = False,
    as_json: o.Json = False,
) -> None:
    """Set your model beside rivals or other settings, over many seeds, and test the differences.

    Example: psorbf compare data.xlsx --against all

    Example: psorbf compare data.xlsx --seeds 0-29 --vary optimizer=pso,qpso,mqpso-lqpso
    """
    from psorbf.cli.terminal import print_err, progress_bar
    from psorbf.study.manifest import Manifest
    from psorbf.study.runner import Runner, resume_command

    flags, notify = context.params, cache(print_err)  # so that each note is shown once
    with progress_bar() as progress:
        cores = o.settings_from(flags).jobs if jobs else None
        runner = Runner(metric or (), cores, scheduler, not no_plots, progress, notify)
        if resume:
            manifest = Manifest.read(resume)
            _check_agrees(flags, manifest.design)
            report = runner.resume(manifest, resume)
        else:
            report = runner.start(_design(flags))
    _show(report, as_json, notify)
    if failures := report["failures"]:
        count = f"{len(failures):,} of {len(failures) + len(report['runs']):,} run(s) failed"
        if all(failure["cause"] == "input" for failure in failures):
            raise UserError(f"{count}, for the reasons above.")
        print_err(f"{count}. To try them again: {resume_command(report['run_dir'])}", style="red")
        raise typer.Exit(1)


def summarize(
    context: typer.Context,
    folders: Folders,
    metric: Metric = None,
    assignments: o.Set = None,
    out: o.Out = None,
    no_plots: o.NoPlots = False,
    as_json: o.Json = False,
) -> None:
    """Make the tables, tests and figures of `compare` from runs that already exist.

    Example: psorbf summarize runs
    """
    from psorbf.cli.terminal import print_err
    from psorbf.study import runner

    report = runner.summarize(folders, metric or (), o.settings_from(context.params))
    _show(report, as_json, print_err)


def _design(flags: dict[str, Any]) -> Design:
    from psorbf.config.sources import parse_assignments
    from psorbf.rivals.registry import parse_rivals
    from psorbf.study.axes import parse_seeds, parse_varied
    from psorbf.study.design import make_design

    asked_for_plots = parse_assignments(flags["assignments"] or ()).get("plots.enabled") is True
    return make_design(
        o.settings_from(flags),
        flags["sources"] or (),
        parse_varied(flags["vary"] or ()),
        parse_seeds("0-9" if flags["seeds"] is None else flags["seeds"]),
        parse_rivals(flags["against"] or ()),
        run_plots=(flags["run_plots"] or asked_for_plots) and not flags["no_plots"],
    )


def _check_agrees(flags: dict[str, Any], begun: Design) -> None:
    """--resume comes alone, or added to the first command."""
    if not any(value for name, value in flags.items() if name not in FREE_FLAGS):
        return
    with suppress(UserError):
        if _design(flags).has_the_runs_of(begun):
            return
    raise UserError(
        f"The study in {flags['resume']} was begun with other data or settings. Give --resume "
        "alone to finish it, or leave --resume out to start a new one."
    )


def _show(report: dict[str, Any], as_json: bool, notify: Callable[[str], None]) -> None:
    from psorbf.cli.terminal import print_err, print_json, print_out, print_place, print_table
    from psorbf.study.reporting.tables import text_tables

    for note in report["notes"]:
        notify(note)
    if as_json:
        print_json(report)
    elif report["runs"]:
        for table in text_tables(report):
            print_out(table.title, style="bold")
            print_table(table.header, table.rows, table.labels)
        print_place(f"The results of {len(report['runs']):,} run(s) are in", report["run_dir"])
    for message in dict.fromkeys(failure["message"] for failure in report["failures"]):
        runs = [failure["run"] for failure in report["failures"] if failure["message"] == message]
        more = f" and {len(runs) - NAMED_FAILURES} more" if len(runs) > NAMED_FAILURES else ""
        print_err(f"Failed: {', '.join(runs[:NAMED_FAILURES])}{more}. {message}", style="red")
