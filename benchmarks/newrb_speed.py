"""newrb against its plain port: newrb_speed.py [WORKBOOK...]

`psorbf optimize --no-plots` is timed as a whole process. The plain port would take many
minutes, so it is timed on five spreads across the bounds (its cost does not depend on the
spread) and scaled to the same number of evaluations. It is timed with one BLAS thread and with all,
and the faster counts.
"""

import sys
import time
import timeit
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import plain_newrb
import public_data
import timing
from threadpoolctl import threadpool_limits

from psorbf.config.sources import load_settings, parse_assignments
from psorbf.data.load import load_data
from psorbf.experiment.prepare import hold_out, prepare
from psorbf.networks.newrb import NewrbTrainer
from psorbf.networks.problem import Problem
from psorbf.workers import working

SETTINGS = ("network=newrb", "bounds=[0.05,5]", "swarm_size=20", "iterations=30", "patience=null")
PUBLIC_FOLDS = {"wdbc": 10, "vehicle": 10, "segment": 5}
PLAIN_SAMPLES = 5


NEURONS = 40


def plain_seconds(problem: Problem, threads: int | None) -> float:
    started = time.perf_counter()
    with threadpool_limits(threads):
        for spread in np.geomspace(0.05, 5, PLAIN_SAMPLES):
            plain_newrb.held_out_outputs(
                problem.x, problem.targets, problem.folds.of_row[0], spread
            )
    return (time.perf_counter() - started) / PLAIN_SAMPLES


def product_seconds(problem: Problem) -> float:
    """The floor of one evaluation: a kernel product per neuron, shared among the cores."""
    kernel, vectors = np.ones((problem.rows,) * 2), np.ones((problem.folds.count, problem.rows))
    with working("auto") as workers:
        seconds = min(timeit.repeat(lambda: vectors @ kernel, number=NEURONS, repeat=5))
    return seconds / workers.jobs


def measure(path: Path, folds: int, out: str) -> float:
    assignments = (*SETTINGS, f"folds={folds}")
    flags = [word for assignment in assignments for word in ("--set", assignment)]
    ours = timing.psorbf("optimize", path, *flags, "--out", out, "--no-plots", "--json")
    evaluations = ours.report["search"]["evaluations"] + len(ours.report["scan"]["spread"])

    settings = load_settings(None, parse_assignments(assignments) | {"data": str(path)})
    problem = prepare(hold_out(*load_data(settings), settings)[0], settings, NewrbTrainer).problem
    plain = evaluations * min(plain_seconds(problem, threads) for threads in (1, None))
    floor = evaluations * product_seconds(problem)
    print(
        f"| {path.stem} | {problem.rows:,} | {folds} | {ours.seconds:.1f} | {plain:.0f} "
        f"| {plain / ours.seconds:.1f} | {floor / ours.seconds:.0%} | {ours.peak_mb:.0f} |"
    )
    return plain / ours.seconds


def main(workbooks: list[str]) -> None:
    print("| Data | Rows | Folds | psorbf s | Plain s | Ratio | Kernel products | Peak MB |")
    with TemporaryDirectory() as folder:
        cases = {Path(workbook): 10 for workbook in workbooks}
        for name, folds in PUBLIC_FOLDS.items():
            cases[Path(folder, f"{name}.csv")] = folds
            public_data.load(name).to_csv(Path(folder, f"{name}.csv"), index=False)
        ratios = [measure(path, folds, folder) for path, folds in cases.items()]
    print(f"Geometric mean: {geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
