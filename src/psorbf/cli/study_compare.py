"""The steps of `compare`: check everything, do the runs that are missing, then summarise."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import typer

from psorbf.cli.options import settings_from
from psorbf.cli.study_results import conclude
from psorbf.cli.terminal import print_err, print_notes, progress_bar
from psorbf.config.sources import parse_assignments
from psorbf.errors import UserError
from psorbf.output.folder import data_name, new_folder
from psorbf.study.axes import parse_seeds, parse_varied
from psorbf.study.cluster import connected
from psorbf.study.conduct import completed_runs, conduct
from psorbf.study.design import Design, make_design
from psorbf.study.grouping import group_runs
from psorbf.study.inputs import Input, read_inputs
from psorbf.study.manifest import Manifest
from psorbf.study.metrics import check_metrics
from psorbf.study.processes import on_processes
from psorbf.study.summary import study_report
from psorbf.study.task import Executor
from psorbf.workers import core_count

Flags = dict[str, Any]

DEFAULT_SEEDS = "0-9"
# These leave the runs' results as they are, so may change when a study is resumed.
FREE_FLAGS = ("resume", "jobs", "scheduler", "metric", "out", "no_plots", "as_json")


def run_study(flags: Flags) -> None:
    check_metrics(flags["metric"] or ())
    (_resume if flags["resume"] else _begin)(flags)


def _begin(flags: Flags) -> None:
    design = _design(flags)
    inputs = _read(design)
    manifest = Manifest.of(design, flags["metric"] or (), inputs)
    first, *others = dict.fromkeys(str(cell.data) for cell in design.cells)
    name = f"{len(others) + 1}-datasets" if others else data_name(first)
    with (
        _executor(flags, design) as execute,
        new_folder(Path(settings_from(flags).out), name, "study") as folder,
    ):
        manifest.write(folder)
        _finish(manifest, inputs, folder, execute, flags)


def _resume(flags: Flags) -> None:
    folder = Path(flags["resume"])
    manifest = Manifest.read(folder)
    if not _agrees(flags, manifest.design):
        raise UserError(
            f"The study in {folder} was begun with other data or settings. Give --resume alone "
            "to finish it, or leave --resume out to start a new one."
        )
    inputs = _read(manifest.design)
    manifest.check_unchanged(inputs)
    with _executor(flags, manifest.design) as execute:
        _finish(manifest, inputs, folder, execute, flags)


def _design(flags: Flags) -> Design:
    asked_for_plots = parse_assignments(flags["assignments"] or ()).get("plots.enabled") is True
    return make_design(
        settings_from(flags),
        flags["sources"] or (),
        parse_varied(flags["vary"] or ()),
        parse_seeds(DEFAULT_SEEDS if flags["seeds"] is None else flags["seeds"]),
        run_plots=(flags["run_plots"] or asked_for_plots) and not flags["no_plots"],
    )


def _agrees(flags: Flags, begun: Design) -> bool:
    """The first command may be repeated with --resume added."""
    if not any(value for name, value in flags.items() if name not in FREE_FLAGS):
        return True
    with suppress(UserError):
        return _design(flags).has_the_runs_of(begun)
    return False


def _read(design: Design) -> list[Input]:
    with progress_bar() as progress:
        progress("Reading the data")
        inputs = read_inputs(design.cells)
    files = [dataset for each in inputs for dataset in each.files]
    several = len({dataset.file for dataset in files}) > 1
    notes = (f"{Path(d.file).name}: " * several + note for d in files for note in d.notes)
    print_notes(dict.fromkeys(notes))
    return inputs


@contextmanager
def _executor(flags: Flags, design: Design) -> Iterator[Executor]:
    if not flags["scheduler"]:
        settings = settings_from(flags) if flags["jobs"] else design.cells[0]
        yield partial(on_processes, cores=core_count(settings.jobs))
        return
    with connected(flags["scheduler"]) as cluster:
        if not cluster.threads:
            print_err(
                f"The cluster has no workers yet. Start some: dask worker {flags['scheduler']}"
            )
        yield cluster.run


def _finish(
    manifest: Manifest, inputs: Sequence[Input], folder: Path, execute: Executor, flags: Flags
) -> None:
    design = manifest.design
    planned, done = design.runs(), completed_runs(design, folder)
    pending = [run for run in planned if run.name not in done]
    resume = f'psorbf compare --resume "{folder}"'
    print_err(f"{len(pending):,} of {len(planned):,} run(s) to do in {folder}")
    try:
        with progress_bar() as progress:
            failures = conduct(pending, inputs, folder, execute, progress)
        runs = list(completed_runs(design, folder).values())
        study = group_runs(runs, flags["metric"] or manifest.metrics, design.keys)
        report = study_report(study, "compare", folder, design.notes, failures)
        plots = settings_from(flags).plots if flags["no_plots"] else design.plots
        conclude(study, report, folder, plots, flags["as_json"])
    except (KeyboardInterrupt, UserError):
        print_err(f"The finished runs are kept. To go on: {resume}", style="")
        raise
    if failures:
        count = f"{len(failures):,} of {len(planned):,} run(s) failed"
        if all(failure.cause == "input" for failure in failures.values()):
            raise UserError(f"{count}, for the reasons above.")
        print_err(f"{count}. To try them again: {resume}", style="red")
        raise typer.Exit(1)
