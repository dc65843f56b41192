import json
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from psorbf.errors import UserError
from psorbf.study import runner
from psorbf.study.execution import cluster

pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
STUDY = "values.csv --seeds 0-1 --vary optimizer=pso,qpso --against rbf,pls"


class Dask:
    """A real scheduler and workers, in a folder of their own."""

    def __init__(self, home):
        self.home, self.processes, self.address = home, [], None

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.home, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def start_worker(self):
        flags = ["--nthreads", "1", "--no-nanny", "--local-directory", "."]
        return self.start("worker", self.address, *flags)

    def is_up(self):
        with suppress(OSError, ValueError):
            self.address = json.loads((self.home / "scheduler.json").read_text())["address"]
        return self.address


@pytest.fixture
def dask(tmp_path_factory, wait_until, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 60)
    dask = Dask(tmp_path_factory.mktemp("cluster"))
    try:
        dask.start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        wait_until(dask.is_up)
        yield dask
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


def after_the_first_run(monkeypatch, *actions):
    pending, write_run = list(actions), runner.write_run

    def write(*arguments, **fields):
        while pending:
            pending.pop(0)()
        return write_run(*arguments, **fields)

    monkeypatch.setattr(runner, "write_run", write)


def test_a_cluster_gives_the_local_results_though_a_worker_dies(dask, compare, folder, monkeypatch):
    local = compare(STUDY)
    # The first worker takes the only copy of the data with it, and the second has no file to read.
    first = dask.start_worker()
    after_the_first_run(monkeypatch, first.kill, (folder / "values.csv").unlink, dask.start_worker)
    remote = compare(f"{STUDY} --scheduler {dask.address}")

    assert (remote.status, len(remote.report["runs"])) == (0, 8)
    assert remote.column("score") == local.column("score")
    assert remote.report["comparisons"] == local.report["comparisons"]
    for run in (remote.folder / "runs").iterdir():
        twin = local.folder / "runs" / run.name
        assert (run / "predictions.csv").read_bytes() == (twin / "predictions.csv").read_bytes()


def test_another_version_on_the_cluster_is_refused(dask, compare, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0")
    with pytest.raises(UserError, match=r"the scheduler has psorbf .* Install psorbf 0\.0"):
        compare(f"{STUDY} --scheduler {dask.address}")


def test_an_unreachable_scheduler(compare, folder, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="Cannot reach a Dask scheduler"):
            compare(f"{STUDY} --scheduler tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert not (folder / "runs").exists()


def test_a_missing_extra(compare, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r'pip install "\.\[dask\]"'):
        compare(f"{STUDY} --scheduler unused")
