"""Small jobs beside their floors, as whole processes: startup.py WORKBOOK

The workbook has a header, and its target last. Each time is the median of interleaved runs.
"""

import compileall
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
import timing

import psorbf

RUNS = 9
HELP = "import typer, typer.rich_utils"
READ = "import sys, typer, rich, pandas; pandas.read_excel(sys.argv[1], engine='calamine')"
DRAW = """
from matplotlib.figure import Figure
for number in range(4):
    figure = Figure()
    figure.subplots().plot(range(100))
    figure.savefig(f"{sys.argv[2]}/{number}.png", dpi=150)
"""


def compare(name: str, ours: list[object], floor: list[object]) -> None:
    pairs = [(timing.psorbf(*ours), timing.python("-c", *floor)) for _ in range(RUNS)]
    taken, least = (median(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
    print(f"| `{name}` | {taken:.2f} | {least:.2f} | {taken / least:.2f} |")


def main(workbook: str) -> None:
    # As pip does on installing, and did for the floors' libraries. A checkout may have no bytecode.
    compileall.compile_dir(Path(psorbf.__file__).parent, quiet=1)
    with TemporaryDirectory() as folder:
        optimize: list[object] = ["optimize", workbook, "--out", folder]
        model = timing.psorbf(*optimize, "--json").report["run_dir"]
        rows, output = Path(folder, "rows.xlsx"), Path(folder, "predicted.csv")
        pd.read_excel(workbook, engine="calamine").iloc[:, :-1].to_excel(rows, index=False)
        print("| Command | psorbf s | Floor s | Ratio |")
        compare("--help", ["--help"], [HELP])
        compare("predict", ["predict", model, rows, "--output", output], [READ, rows])
        compare("optimize", optimize, [READ + DRAW, workbook, folder])


if __name__ == "__main__":
    main(*sys.argv[1:])
