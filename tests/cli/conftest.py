import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from psorbf.cli.main import run_program

QUICK = "--set swarm_size=4 --set iterations=2 --set scan.points=5 --jobs 1"


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def report(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def folder(self):
        return Path(self.report["run_dir"])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def psorbf(capsys):
    """Runs a command line in this process."""

    def run(line, *words):
        capsys.readouterr()
        status = run_program([*line.split(), *map(str, words)])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture
def optimize(psorbf):
    """A quick run without figures."""
    return lambda *words: psorbf(f"optimize --json --no-plots {QUICK}", *words)


@pytest.fixture
def process():
    """Starts the real program."""

    def start(line, **environment):
        return subprocess.Popen(
            [sys.executable, "-m", "psorbf", *line.split()],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | environment,
        )

    return start
