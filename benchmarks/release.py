"""newrb and newrbe beside release 0.1.0, as whole processes without figures: release.py

Needs a git checkout, and beautifulsoup4 for 0.1.0.
Each time is the lesser of two turns, taken alternately.
"""

import os
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import timing
from sizes import generated

CHECKOUT, RELEASE, TURNS = Path(__file__).parents[1], "fddd772", 2
CASES = [  # network, rows, features, classes (0 for regression)
    ("newrb", 100, 2, 2),
    ("newrb", 2_000, 20, 2),
    ("newrbe", 1_000, 2, 2),
    ("newrbe", 1_000, 5, 0),
    ("newrbe", 1_000, 20, 2),
]


def timed(source: Path, network: str, data: Path) -> timing.Timed:
    os.environ["PYTHONPATH"] = str(source)
    flags = "--network", network, "--out", data.parent, "--no-plots", "--json"
    return timing.psorbf("optimize", data, *flags)


def main(folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=CHECKOUT)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder)
    print("| Network | Rows | Features | 0.1.0 s | Now s | Ratio | 0.1.0's test score | Now |")
    for network, rows, features, classes in CASES:
        generated(rows, features, classes).to_csv(data := folder / "data.csv", index=False)
        turns = [
            [timed(root / "src", network, data) for root in (folder, CHECKOUT)]
            for _ in range(TURNS)
        ]
        old, new = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
        scores = [
            run.report["metrics"]["test"]["accuracy" if classes else "r2"] for run in (old, new)
        ]
        print(
            f"| `{network}` | {rows:,} | {features} | {old.seconds:.1f} | {new.seconds:.1f} "
            f"| {old.seconds / new.seconds:.2f} | {scores[0]:.4f} | {scores[1]:.4f} |",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
