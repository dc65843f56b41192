import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import psutil
import pytest

from psorbf.config.sources import load_settings
from psorbf.data.load import load_data
from psorbf.output import folder as folders
from psorbf.study.execution.processes import on_processes
from psorbf.study.execution.task import CRASHED, Task, perform
from psorbf.workers import Workers

# The first run ends at once, and the second never does.
ENDLESS = "--seeds 0 --set patience=null --vary max_evaluations=8,999999999"


class Fatal:
    """Ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_crash_or_a_bug_costs_only_its_own_run(folder):
    settings = load_settings(Path("quick.yaml"), {"data": "values.csv"})
    good = Task(load_data(settings), settings)
    tasks = [good, Task((Fatal(), None), settings), Task((None, None), settings), good]
    outcomes = dict(on_processes(tasks, cores=1))
    assert (outcomes[1], outcomes[2].cause) == (CRASHED, "bug")
    expected = perform(good.datasets, settings).metrics["test"]["rmse"]
    assert [outcomes[index].metrics["test"]["rmse"] for index in (0, 3)] == [expected] * 2


def test_a_worker_that_dies_while_starting_costs_only_its_run(folder, monkeypatch):
    (folder / "sitecustomize.py").write_text(
        "import os, sys\nif '--multiprocessing-fork' in sys.orig_argv: os._exit(1)"
    )
    monkeypatch.setenv("PYTHONPATH", str(folder))
    settings = load_settings(Path("quick.yaml"), {"data": "values.csv"})
    larger_than_a_pipe = Task((bytes(2**20), None), settings)
    assert dict(on_processes([larger_than_a_pipe] * 2, cores=1)) == {0: CRASHED, 1: CRASHED}


def test_workers_import_nothing_heavy():
    code = "import sys, psorbf.cli.main, psorbf.study.execution.processes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "matplotlib", "scipy.stats", "sklearn", "distributed"} & set(loaded)


@pytest.fixture
def midway(program, folder, wait_until):
    """A study that has finished a run. Afterwards, none of its workers may be left."""

    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    @contextmanager
    def study(line):
        words = f"compare values.csv -c quick.yaml --jobs 2 --no-plots {line}".split()
        with subprocess.Popen(
            [*program, *words], stderr=subprocess.PIPE, text=True, start_new_session=True
        ) as process:
            workers = []
            try:
                wait_until(lambda: list(folder.glob("runs/*/runs/*/report.json")))
                workers = psutil.Process(process.pid).children()
                assert len(workers) >= 2
                yield process
                wait_until(lambda: all(map(is_gone, workers)))
            finally:
                for each in (process, *workers):
                    with suppress(psutil.NoSuchProcess):
                        each.kill()

    return study


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_stops_every_process(midway):
    with midway(ENDLESS) as process:
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        _, told = process.communicate(timeout=120)
        assert process.returncode == 130
    assert "--resume" in told
    assert "Traceback" not in told


def test_a_killed_study_resumes_from_any_folder(midway, psorbf, performed, folder, monkeypatch):
    with midway(ENDLESS) as process:
        process.kill()
    (study,) = folder.glob("runs/*")
    (finished,) = study.glob("runs/*/report.json")
    written = finished.read_bytes()
    manifest = study / "study.json"
    manifest.write_text(manifest.read_text("utf-8").replace("999999999", "12"), "utf-8")

    monkeypatch.chdir(study)
    resumed = psorbf("compare --resume . --json")
    assert resumed.column("evaluations") == [8, 12]
    assert (len(performed), finished.read_bytes()) == (1, written)


def test_twenty_runs_in_one_second_get_twenty_folders(folder, monkeypatch):
    class Stopped(datetime):
        @classmethod
        def now(cls):
            return cls(2027, 1, 2)

    def claim(_):
        with folders.new_folder(folder / "runs", "wine") as mine:
            (mine / "report.json").touch(exist_ok=False)

    monkeypatch.setattr(folders, "datetime", Stopped)
    Workers(20).map(claim, range(20))
    assert len(list(folder.glob("runs/*/report.json"))) == 20
