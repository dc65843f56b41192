"""The manual's commands, as real processes in a folder with a name that trips shells."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from psorbf.__main__ import expanded

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    (folder := tmp_path / "论文 [终稿] (2)").mkdir()
    monkeypatch.chdir(folder)

    def run(line):
        words = shlex.split(line)
        if sys.platform != "win32":  # where the shell would expand them
            words = expanded(words)
        done = subprocess.run([sys.executable, "-m", *words], capture_output=True)
        assert done.returncode == 0, done.stderr
        assert b"Could not draw" not in done.stderr

    return run


def commands(page):
    return re.findall(r"^psorbf .*", (DOCS / page).read_text("utf-8"), re.MULTILINE)


def test_both_languages_give_the_same_commands():
    chinese = [
        line.removesuffix(" --set plots.language=zh") for line in commands("example.zh-CN.md")
    ]
    assert chinese == commands("example.md")


def test_the_worked_example_runs(shell):
    for line in commands("example.zh-CN.md"):
        shell(line.replace("0-9", "0-1"))
    for pattern in ("model/*/description.txt", "comparison/*/summary.tex", "model/*/*/fit.tiff"):
        assert list(Path().glob(pattern))


def test_the_other_commands_run(shell):
    shell("psorbf init --example load")
    Path("data.xlsx").rename("负荷 [1].xlsx")
    Path("负荷 1.xlsx").write_text("what the name would match as a pattern")
    shell("psorbf forecast '负荷 [1].xlsx' --horizon 7 --out '结果 [a]' --no-plots")
    shell("psorbf scan example:circles --no-plots --out scans")
    shell("psorbf summarize '结果 [a]' --no-plots")
    shell("psorbf export '结果 [a]/*' --output 模型.mat")
    shell("psorbf export '结果 [a]/*' --output 模型.onnx")
    assert len(list(Path().glob("*/*/forecast.csv")) + list(Path().glob("模型.*"))) == 3
