import errno
import ntpath
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import blobs

from psorbf.__main__ import expanded

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and terminals")
ENDLESS = "optimize example:wine --network newrb --set iterations=100000 --set patience=null"


def test_an_unwritable_folder_is_found_before_the_search(psorbf, monkeypatch):
    Path("file").touch()
    monkeypatch.setattr("psorbf.experiment.run.run_experiment", pytest.fail)
    finished = psorbf("optimize example:wine --out file/runs")
    assert finished.status == 2
    assert "Cannot write" in finished.err


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_full_disk_leaves_only_whole_files_and_no_report(optimize, monkeypatch, files_that_fit):
    room = iter(range(files_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    finished = optimize("example:wine", "--network", "newrb")
    assert (finished.status, finished.out) == (2, "")
    names = {path.name for path in Path().glob("runs/*/*")}
    assert names == set(["config.yaml", "model.pkl", "rows.npz"][:files_that_fit])


@posix_only
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_run_leaves_no_files(process, name, status):
    with process(ENDLESS) as running:
        while running.poll() is None and not list(Path().glob("runs/*")):
            time.sleep(0.05)
        running.send_signal(getattr(signal, name))
        _, err = running.communicate()
    assert running.returncode == status
    assert b"Traceback" not in err
    assert not list(Path().glob("runs/*/*"))


@pytest.mark.parametrize(("encoding", "shown"), [("gbk", "类别"), ("ascii", r"\u7c7b\u522b")])
def test_a_console_that_is_not_utf8_does_not_crash(process, encoding, shown):
    x, y = blobs()
    pd.DataFrame({"甲": x[:, 0], "类别": x[:, 1] + y}).to_csv("数据.csv", index=False)
    with process(
        "optimize 数据.csv --no-plots --set spread=1", PYTHONIOENCODING=encoding
    ) as running:
        out, err = running.communicate()
    assert running.returncode == 0
    assert shown in err.decode(encoding)
    assert "RMSE" in out.decode(encoding)
    assert b"\\" not in out.split(b"The results are in")[0]


def test_a_files_name_cannot_lead_out_of_the_runs_folder(optimize):
    x, y = blobs()
    pd.DataFrame({"../x": x[:, 0], "../../y": y}).to_csv("..  ..csv", index=False)
    assert optimize("..  ..csv").folder.parent == Path("runs").absolute()


@posix_only
def test_a_terminal_shows_a_bar_and_a_pipe_does_not(psorbf):
    import pty

    line = "optimize example:wine --network newrb --no-plots --set patience=null --set iterations=9"
    assert "Searching" not in psorbf(line).err
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "psorbf", *line.split()]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"best CV accuracy" not in shown:
            shown += os.read(screen, 4096)  # raises if the program ends without showing it
        assert b"left" in shown + os.read(screen, 4096)
        with pytest.raises(OSError):
            while True:
                os.read(screen, 4096)
    os.close(screen)


def test_too_many_classes_are_refused_before_training(psorbf):
    pd.DataFrame({"x": np.sin(range(18_000)), "y": [f"c{n % 6000}" for n in range(18_000)]}).to_csv(
        "many.csv", index=False
    )
    assert "6,000 classes, and the limit is 500" in psorbf("optimize many.csv").err


@posix_only
@pytest.mark.parametrize(
    ("redirection", "status"),
    [(">&-", 0), ("| true", 0), ("2>&- >/dev/null", 0), (">/dev/full", 2)],
)
def test_a_closed_or_full_output_gives_no_traceback(redirection, status):
    line = f"set -o pipefail; '{sys.executable}' -m psorbf inspect example:wine {redirection}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert done.returncode == status
    assert "Traceback" not in done.stderr
    assert "Exception" not in done.stderr


def test_ctrl_c_during_the_imports_gives_no_traceback():
    code = (
        "import sys, psorbf.__main__ as program\n"
        "def press(event, details):\n"
        "    if event == 'import' and details[0] == 'typer': raise KeyboardInterrupt\n"
        "sys.addaudithook(press); program.main()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_on_windows_stars_are_expanded_and_brackets_are_not():
    for name in ("data1.csv", "data[1].csv", "data[1] b.csv"):
        Path(name).touch()
    arguments = ["data[1].csv", "data[1]*.csv", "data[2].csv", "2*a <= b"]
    found = ["data[1].csv", "data[1] b.csv", "data[1].csv", "data[2].csv", "2*a <= b"]
    assert expanded(arguments) == found


def test_on_windows_a_tilde_is_the_home_folder_unless_it_begins_a_files_name(monkeypatch):
    monkeypatch.setattr(os.path, "expanduser", ntpath.expanduser)
    monkeypatch.setenv("USERPROFILE", r"C:\Users\li")
    monkeypatch.setenv("USERNAME", "li")
    Path("~old.csv").touch()
    assert expanded(["~old.csv", r"~\new.csv"]) == ["~old.csv", r"C:\Users\li\new.csv"]


def test_a_run_leaves_the_unused_parts_of_numpy_until_they_are_used():
    code = (
        "import sys; from psorbf.cli.main import run_program; "
        "assert run_program(['optimize', 'example:wine', '--no-plots']) == 0; "
        "assert not {'numpy.f2py.rules', 'numpy.testing.overrides'} & set(sys.modules); "
        "import numpy.testing; numpy.testing.assert_equal(1, 1)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
