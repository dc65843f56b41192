"""What results.xlsx adds to a large run, in CPU time: workbook.py [ROWS]"""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import timing
from sklearn.datasets import make_classification, make_friedman1

from psorbf.config.settings import Plots
from psorbf.output.figures.run import run_charts
from psorbf.output.figures.writing import write_charts
from psorbf.output.record import open_record


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(rows: str = "200000") -> None:
    tables = {
        "regression": make_friedman1(int(rows), noise=1, random_state=0),
        "classes": make_classification(int(rows), n_informative=8, n_classes=4, random_state=0),
    }
    print("| Task | Run s | Workbook s | Adds |")
    for task, table in tables.items():
        with TemporaryDirectory() as folder:
            file = Path(folder, "data.csv")
            np.savetxt(file, np.column_stack(table), "%.6g", ",")
            before = children_seconds()
            report = timing.psorbf("optimize", file, "--no-plots", "--json", "--out", folder).report
            whole, started = children_seconds() - before, time.process_time()
            charts = run_charts(open_record(Path(report["run_dir"])))
            if notes := write_charts(charts, Path(folder), Plots(enabled=False)):
                raise SystemExit(notes)
            taken = time.process_time() - started
        print(f"| {task} | {whole:.1f} | {taken:.2f} | {taken / (whole - taken):.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
