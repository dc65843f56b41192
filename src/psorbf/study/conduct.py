"""Doing the runs that a study still lacks, and writing each as it arrives."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from psorbf.output.files import CannotWriteError
from psorbf.output.run_files import write_run
from psorbf.progress import Progress, silent
from psorbf.study.design import Design, PlannedRun
from psorbf.study.inputs import Input
from psorbf.study.layout import RUNS_FOLDER
from psorbf.study.records import NotARunError, Run, read_run
from psorbf.study.task import Executor, Failure, Outcome, Task


def completed_runs(design: Design, folder: Path) -> dict[str, Run]:
    """By name, in the order in which the user gave the datasets and variants."""
    runs = {}
    for planned in sorted(design.runs(), key=lambda run: run.cell):
        try:
            runs[planned.name] = read_run(folder / RUNS_FOLDER / planned.name)
        except NotARunError:
            continue
    return runs


def conduct(
    pending: Sequence[PlannedRun],
    inputs: Sequence[Input],
    folder: Path,
    execute: Executor,
    progress: Progress = silent,
) -> dict[str, Failure]:
    """Returns the failures, by the name of the run."""
    failures: dict[str, Failure] = {}
    tasks = [Task(inputs[run.cell].datasets, run.settings) for run in pending]
    progress("Running", 0, len(tasks), f"0 of {len(tasks)}")
    with closing(execute(tasks)) as outcomes:
        for done, (index, outcome) in enumerate(outcomes, 1):
            run = pending[index]
            if failure := _keep(outcome, folder / RUNS_FOLDER / run.name, inputs[run.cell]):
                failures[run.name] = failure
            failed = f", {len(failures)} failed" if failures else ""
            progress("Running", done, len(tasks), f"{done} of {len(tasks)}{failed}")
    return {run.name: failures[run.name] for run in pending if run.name in failures}


def _keep(outcome: Outcome, folder: Path, source: Input) -> Failure | None:
    if isinstance(outcome, Failure):
        return outcome
    try:
        write_run(outcome, folder, source.seconds)
    except CannotWriteError:
        raise  # the other runs would be lost in the same way
    except Exception as error:
        return Failure.of(error)
    return None
