"""The commands for many runs: `compare` and `summarize`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from psorbf.cli import options as o

Sources = Annotated[list[str] | None, Argument(help=o.DATA_HELP, show_default=False)]
Seeds = Annotated[str | None, Option(help="As in 0-29 or 1,5,9 (default: 0-9).")]
Vary = Annotated[
    list[str] | None,
    Option(metavar="KEY=A,B,C", help="A setting and its values. Repeat it to cross several."),
]
Metric = Annotated[
    list[str] | None,
    Option(help="The score to compare, such as macro_f1 or r2 (default: accuracy or rmse)."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Resume = Annotated[Path | None, Option(metavar="FOLDER", help="Finish an interrupted study.")]
RunPlots = Annotated[bool, Option("--run-plots", help="Draw each run's own figures too.")]
Folders = Annotated[
    list[Path], Argument(help="Run folders, or folders that hold them.", show_default=False)
]


def compare(
    context: typer.Context,
    sources: Sources = None,
    config: o.Config = None,
    seeds: Seeds = None,
    vary: Vary = None,
    metric: Metric = None,
    target: o.Target = None,
    test: o.Test = None,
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
    """Run every dataset, seed and variant of the settings, and test the differences.

    Example: psorbf compare data.xlsx --seeds 0-29 --vary optimizer=pso,qpso,mqpso-lqpso
    """
    from psorbf.cli.study_compare import run_study

    run_study(context.params)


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
    from psorbf.cli.study_results import conclude
    from psorbf.cli.terminal import print_notes
    from psorbf.errors import UserError
    from psorbf.output.folder import new_folder
    from psorbf.study.finding import find_runs
    from psorbf.study.grouping import group_runs
    from psorbf.study.metrics import check_metrics
    from psorbf.study.summary import study_report

    settings = o.settings_from(context.params)
    check_metrics(metric or ())
    runs, skipped = find_runs(folders)
    if not runs:
        print_notes(skipped)
        raise UserError(
            "Found no completed run. Name folders that `psorbf optimize` wrote, or their parent."
        )
    study = group_runs(runs, metric or ())
    with new_folder(Path(settings.out), "summary") as folder:
        report = study_report(study, "summarize", folder, skipped, {})
        conclude(study, report, folder, settings.plots, as_json)
