"""Time `compare` beside a shell loop, and start 20 runs at once: python benchmarks/studies.py

Further arguments, such as `--network newrbe`, go to every psorbf command.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

SMALL = ["example:wine", "--network", "newrb"]
LONG = [*SMALL, "--set", "patience=null", "--set", "max_evaluations=3000"]
SMALL_RUNS, LONG_RUNS, AT_ONCE = 18, 8, 20
RUN_FILES = ("report.json", "config.yaml", "model.pkl", "predictions.csv")


def start(folder: Path, *words: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "psorbf", *map(str, words), "--json", *sys.argv[1:]]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def report_of(process: subprocess.Popen[bytes]) -> dict[str, Any]:
    out, err = process.communicate()
    if process.returncode:
        sys.exit(err.decode(errors="replace"))
    return json.loads(out)


def time_loop(folder: Path, *flags: str) -> tuple[float, list[float]]:
    started = time.perf_counter()
    reports = [
        report_of(start(folder, "optimize", *SMALL, "--seed", seed, *flags))
        for seed in range(SMALL_RUNS)
    ]
    return time.perf_counter() - started, [r["metrics"]["test"]["accuracy"] for r in reports]


def time_study(folder: Path, runs: int, *words: str) -> tuple[float, list[float]]:
    started = time.perf_counter()
    report = report_of(start(folder, "compare", *words, "--seeds", f"0-{runs - 1}"))
    return time.perf_counter() - started, [run["score"] for run in report["runs"]]


def show(name: str, slow: tuple[float, list[float]], fast: tuple[float, list[float]]) -> None:
    scores = "identical" if slow[1] == fast[1] else "DIFFERENT"
    print(f"{name:48} {slow[0]:6.1f}s {fast[0]:6.1f}s {slow[0] / fast[0]:6.2f}  {scores}")


def complete_folders(folder: Path) -> int:
    for process in [start(folder, "optimize", *SMALL, "--no-plots") for _ in range(AT_ONCE)]:
        report_of(process)
    runs = (folder / "runs").iterdir()
    return sum(all((run / name).is_file() for name in RUN_FILES) for run in runs)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        print(f"{AT_ONCE} runs started at once left {complete_folders(folder)} complete folders")
        print(f"{'':48} {'first':>7} {'second':>7} {'ratio':>6}  scores")
        study = time_study(folder, SMALL_RUNS, *SMALL)
        show(f"{SMALL_RUNS} runs: loop, compare", time_loop(folder), study)
        show(
            f"{SMALL_RUNS} runs: loop with --no-plots, compare",
            time_loop(folder, "--no-plots"),
            study,
        )
        one, two = (time_study(folder, LONG_RUNS, *LONG, "--jobs", jobs) for jobs in "12")
        show(f"{LONG_RUNS} long runs: one core, two cores", one, two)


if __name__ == "__main__":
    main()
