import csv
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from psorbf.cli.main import app
from psorbf.study import runner
from psorbf.study.execution.task import perform
from psorbf.study.records import Run

QUICK = """
network: newrb
folds: 3
swarm_size: 4
max_evaluations: 24
scan: {points: 3}
newrb: {max_neurons: 5}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with `quick.yaml` and two small datasets."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 2))
    noisy = x[:, 0] * x[:, 1] + rng.normal(0, 0.5, 60)
    for name, y in {"classes": noisy > 0, "values": noisy}.items():
        np.savetxt(tmp_path / f"{name}.csv", np.c_[x, y], "%g", ",", header="a,b,y", comments="")
    (tmp_path / "quick.yaml").write_text(QUICK)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def folder(self):
        return Path(self.report["run_dir"])

    def column(self, name):
        return [run[name] for run in self.report["runs"]]

    def table(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))


@pytest.fixture
def psorbf(folder, capsys):
    """Runs a command in this process, so a user's fault arrives as an exception."""

    def run(line, *words):
        capsys.readouterr()
        status = app([*line.split(), *map(str, words)], standalone_mode=False)
        return Finished(status or 0, *capsys.readouterr())

    return run


@pytest.fixture
def performed(monkeypatch):
    """Does without worker processes, which are slow to start, and lists the runs' settings."""
    settings = []

    def inline(tasks, cores):
        for index, task in enumerate(tasks):
            settings.append(task.settings)
            yield index, perform(task.datasets, task.settings, task.rival)

    monkeypatch.setattr(runner, "on_processes", inline)
    return settings


@pytest.fixture
def compare(psorbf, performed):
    return lambda line: psorbf(f"compare -c quick.yaml --no-plots --json {line}")


@pytest.fixture
def program():
    return [sys.executable, "-m", "psorbf"]


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120  # only so that a fault cannot hang the suite
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def invented():
    """Runs with the given scores, a seed each, on 70 training and 30 test rows."""

    def runs(scores, data="a", metric="accuracy", fixed_test=False, came_to="random", **config):
        return [
            Run(
                model=config.get("network", "newrb"),
                version="1",
                run_dir=f"run{seed}",
                seed=seed,
                task="classification" if metric == "accuracy" else "regression",
                config={"data": f"/{data}.csv", "network": "newrb", "optimizer": "pso"} | config,
                data={
                    "file": f"{data}.csv",
                    "sha256": data,
                    "test_sha256": "test" if fixed_test else None,
                    "rows": 70 if fixed_test else 100,
                    "train_rows": 70,
                    "test_rows": 30,
                    "targets": ["y"],
                    "split": "file" if fixed_test else came_to,
                    "cv_split": came_to,
                    "scaling": "minmax",
                    "folds": 10,
                    "notes": [],
                },
                search={
                    "objective": "CV RMSE",
                    "score": 1,
                    "evaluations": 8,
                    "history": [2, 1],
                    "history_evaluations": [4, 8],
                },
                metrics={"test": {metric: score}},
                seconds={"scan": 1, "search": 2, "fit": 3},
            )
            for seed, score in enumerate(scores)
        ]

    return runs
