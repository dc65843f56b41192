"""Conducting a study: check everything, do the runs that are missing, then summarise."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from psorbf.config.settings import Auto, DataSettings, Settings
from psorbf.config.sources import with_overrides
from psorbf.data.load import load_data
from psorbf.errors import UserError
from psorbf.output.figures.writing import check_fonts
from psorbf.output.files import CannotWriteError
from psorbf.output.folder import data_name, new_folder
from psorbf.output.record import Record
from psorbf.output.report import Report
from psorbf.output.run_files import write_run
from psorbf.progress import Progress, silent
from psorbf.rivals.run import RivalResult, write_rival
from psorbf.study.analysis.grouping import check_metrics, group_runs
from psorbf.study.design import Design, PlannedRun
from psorbf.study.execution.cluster import connected
from psorbf.study.execution.processes import on_processes
from psorbf.study.execution.task import Datasets, Executor, Failure, Outcome, Task
from psorbf.study.manifest import Manifest
from psorbf.study.records import RUNS_FOLDER, Run, find_runs, read_run
from psorbf.study.reporting.files import write_paper, write_study
from psorbf.study.reporting.summary import noted
from psorbf.workers import core_count


@dataclass
class Runner:
    """What may differ between the sittings of one study, since it changes no run's result."""

    metrics: Sequence[str] = ()
    jobs: int | Auto | None = None  # None for those of the study's settings
    scheduler: str | None = None
    plots: bool = True
    progress: Progress = silent
    notify: Callable[[str], object] = lambda note: None
    _loaded: dict[DataSettings, tuple[Datasets, float]] = field(default_factory=dict)

    def start(self, design: Design) -> Report:
        manifest = Manifest(design=design, metrics=list(self.metrics), sha256=self._read(design))
        first, *others = dict.fromkeys(str(cell.settings.data) for cell in design.cells)
        name = f"{len(others) + 1}-datasets" if others else data_name(first)
        out = Path(design.cells[0].settings.out)
        with self._executor(design) as execute, new_folder(out, name, "study") as folder:
            manifest.write(folder)
            return self._finish(manifest, folder, execute)

    def resume(self, manifest: Manifest, folder: Path) -> Report:
        manifest.check_unchanged(self._read(manifest.design))
        with self._executor(manifest.design) as execute:
            return self._finish(manifest, folder, execute)

    def _read(self, design: Design) -> dict[str, str]:
        """Reads and checks the data before any run starts. Returns each file's digest."""
        check_metrics(self.metrics)
        if self.plots:
            check_fonts(design.plots)
        self.progress("Reading the data")
        files = [data for cell in design.cells for data in self._load(cell.settings)[0] if data]
        several = len({cell.settings.data for cell in design.cells}) > 1
        notes = (noted(data.file, note, several) for data in files for note in data.notes)
        for note in dict.fromkeys(notes):
            self.notify(note)
        for data in files:
            if "mape" in self.metrics and not data.schema.classes and not data.y.all():
                raise UserError(
                    f"MAPE divides by the target, which has zeros in {Path(data.file).name}. "
                    "Choose another --metric."
                )
        return {data.file: data.sha256 for data in files}

    def _load(self, cell: Settings) -> tuple[Datasets, float]:
        """Cells that read a file in the same way share it. Also gives the seconds taken."""
        way = DataSettings(**{key: getattr(cell, key) for key in DataSettings.model_fields})
        if way not in self._loaded:
            started = time.perf_counter()
            self._loaded[way] = load_data(way), time.perf_counter() - started
        return self._loaded[way]

    def _executor(self, design: Design) -> AbstractContextManager[Executor]:
        if not self.scheduler:
            cores = core_count(self.jobs or design.cells[0].settings.jobs)
            return nullcontext(partial(on_processes, cores=cores))
        if self.jobs:
            self.notify("--jobs has no effect on a cluster, whose workers take a run each.")
        return connected(self.scheduler, self.notify)

    def _finish(self, manifest: Manifest, folder: Path, execute: Executor) -> Report:
        design = manifest.design
        planned, done = design.runs(), _completed(design, folder)
        pending = [run for run in planned if run.name not in done]
        self.notify(f"{len(pending):,} of {len(planned):,} run(s) to do in {folder}")
        try:
            failures = self._perform(pending, folder, execute)
            self.progress("Summarising")
            runs = list(_completed(design, folder).values())
            study = group_runs(runs, self.metrics or manifest.metrics, design.keys)
            notes = design.notes + _left_out(pending, failures)
            plots = design.plots.model_copy(update={} if self.plots else {"enabled": False})
            return write_study(study, "compare", folder, plots, notes, failures)
        except KeyboardInterrupt, CannotWriteError:
            self.notify(f"The finished runs are kept. To go on: {resume_command(folder)}")
            raise

    def _perform(
        self, pending: Sequence[PlannedRun], folder: Path, execute: Executor
    ) -> dict[str, Failure]:
        """Writes each run as it arrives. Returns the failures, by the name of the run."""
        failures: dict[str, Failure] = {}
        tasks = [Task(self._load(run.settings)[0], run.settings, run.rival) for run in pending]
        self.progress("Running", 0, len(tasks), f"0 of {len(tasks)}")
        with closing(execute(tasks)) as outcomes:
            for done, (index, outcome) in enumerate(outcomes, 1):
                run = pending[index]
                seconds = self._load(run.settings)[1]
                if failure := _keep(outcome, run, folder / RUNS_FOLDER / run.name, seconds):
                    failures[run.name] = failure
                failed = f", {len(failures)} failed" if failures else ""
                self.progress("Running", done, len(tasks), f"{done} of {len(tasks)}{failed}")
        return {run.name: failures[run.name] for run in pending if run.name in failures}


def summarize(paths: Sequence[Path], metrics: Sequence[str], settings: Settings) -> Report:
    check_metrics(metrics)
    check_fonts(settings.plots)
    runs, notes = find_runs(paths)
    if not runs:
        advice = "Name folders that `psorbf optimize` wrote, or their parent."
        raise UserError("\n".join([f"Found no completed run. {advice}", *notes]))
    if idle := sorted(settings.model_fields_set - {"out", "plots"}):
        notes.append(f"summarize trains nothing, so these have no effect: {', '.join(idle)}.")
    with new_folder(Path(settings.out), "summary") as folder:
        return write_study(group_runs(runs, metrics), "summarize", folder, settings.plots, notes)


def redraw_study(record: Record, out: Path, overrides: Mapping[str, Any]) -> list[str]:
    """A study's figures, workbook and LaTeX again, with other `plots` settings. Returns notes."""
    folder, report = record.folder, record.report
    # The runs of `compare` move with its folder, and those of `summarize` stay where they were.
    places = [Path(row["run_dir"]) for row in report["runs"]]
    if report["command"] == "compare":
        places = [folder / RUNS_FOLDER / PureWindowsPath(place).name for place in places]
    runs = [run for run in map(read_run, places) if isinstance(run, Run)]
    if len(runs) < len(places) or not runs:
        raise UserError(
            f"Only {len(runs)} of the {len(places)} run(s) behind {folder} are still in place. "
            "Give their folders to `psorbf summarize`."
        )
    study = group_runs(runs, [each["metric"] for each in report["datasets"]], report["varied"])
    settings = with_overrides(Settings(plots=report.get("plots", {})), overrides)
    check_fonts(settings.plots)
    return write_paper(study, out, settings.plots)


def resume_command(folder: Path | str) -> str:
    return f'psorbf compare --resume "{folder}"'


def _completed(design: Design, folder: Path) -> dict[str, Run]:
    """By name, in the order in which the user gave the datasets and variants."""
    planned = sorted(design.runs(), key=lambda run: run.place)
    found = {run.name: read_run(folder / RUNS_FOLDER / run.name) for run in planned}
    return {name: run for name, run in found.items() if isinstance(run, Run)}


def _left_out(pending: Sequence[PlannedRun], failures: dict[str, Failure]) -> list[str]:
    """Takes from `failures` the rivals that cannot serve this data, which is nobody's fault."""
    return [
        f"{data_name(str(run.settings.data))}: {run.rival} is left out. "
        + failures.pop(run.name).message
        for run in pending
        if run.rival and run.name in failures and failures[run.name].cause == "input"
    ]


def _keep(outcome: Outcome, run: PlannedRun, folder: Path, load_seconds: float) -> Failure | None:
    if isinstance(outcome, Failure):
        return outcome
    if not (run.rival or outcome.metrics["test"] or outcome.metrics["cv"]):
        # The same would hold for every seed, so the study ends here.
        raise UserError(
            f"There is nothing to compare: there are no test rows, and {run.settings.network} "
            "has no unbiased cross-validated score with this data and these settings. Raise "
            "`test_size`, or give --test."
        )
    try:
        model = run.rival or run.settings.network
        if isinstance(outcome, RivalResult):
            write_rival(outcome, model, folder, load_seconds)
        else:
            write_run(outcome, folder, load_seconds, model=model)
    except CannotWriteError:
        raise  # the other runs would be lost in the same way
    except Exception as error:
        return Failure.of(error)
    return None
