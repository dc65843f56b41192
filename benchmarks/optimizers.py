"""The optimisers' cost beside pyswarms, and the minima that they reach at their defaults.

python benchmarks/optimizers.py [cost] [minima] [mealpy]     (pip install pyswarms mealpy)
"""

import sys
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from psorbf import minimize
from psorbf.arrays import Floats

OPTIMIZERS = ("pso", "qpso", "mqpso-lqpso")
DIMENSIONS, EVALUATIONS, ROUNDS = 30, 30_000, 7
SEEDS = 5


def sphere(x: Floats) -> Floats:
    return (x**2).sum(axis=1)


def rosenbrock(x: Floats) -> Floats:
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def rastrigin(x: Floats) -> Floats:
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def ackley(x: Floats) -> Floats:
    radius, ripple = np.sqrt((x**2).mean(axis=1)), np.cos(2 * np.pi * x).mean(axis=1)
    return 20 - 20 * np.exp(-0.2 * radius) + np.e - np.exp(ripple)


def griewank(x: Floats) -> Floats:
    return sphere(x) / 4000 + 1 - np.cos(x / np.sqrt(np.arange(x.shape[1]) + 1)).prod(axis=1)


# Each has the minimum 0, and is searched this far either side of the origin.
REACH = {sphere: 100, rosenbrock: 30, rastrigin: 5.12, ackley: 32, griewank: 600}


def run_pyswarms(particles: int) -> None:
    from pyswarms.single import GlobalBestPSO  # type: ignore[import-untyped]

    corner = np.full(DIMENSIONS, 100.0)
    swarm = GlobalBestPSO(
        particles, DIMENSIONS, {"c1": 1.5, "c2": 1.5, "w": 0.7}, bounds=(-corner, corner)
    )
    swarm.optimize(sphere, EVALUATIONS // particles, verbose=False)


def run_ours(optimizer: str, particles: int) -> None:
    bounds = [(-100, 100)] * DIMENSIONS
    minimize(
        sphere, bounds, optimizer, batched=True, swarm_size=particles, max_evaluations=EVALUATIONS
    )


def least_cpu_seconds(calls: list[Callable[[], None]]) -> Floats:
    """The calls take turns, so that a busy machine slows them alike."""
    seconds = np.empty((ROUNDS, len(calls)))
    for turn, index in np.ndindex(seconds.shape):
        start = time.process_time()
        calls[index]()
        seconds[turn, index] = time.process_time() - start
    return seconds.min(axis=0)


def show_cost() -> None:
    print(f"Microseconds per evaluation of a {DIMENSIONS}-dimensional sphere")
    print(f"{'particles':14}", *(f"{name:>12}" for name in ("pyswarms", *OPTIMIZERS)))
    # pyswarms writes report.log into the working folder, and keeps it open.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for particles in (20, 30, 50, 100):
            ours = [partial(run_ours, optimizer, particles) for optimizer in OPTIMIZERS]
            seconds = least_cpu_seconds([partial(run_pyswarms, particles), *ours])
            print(f"{particles:<14}", *(f"{each:12.2f}" for each in seconds / EVALUATIONS * 1e6))


def show_minima() -> None:
    print(f"Median minimum of {SEEDS} seeds")
    print(f"{'function':14}", *(f"{name:>12}" for name in OPTIMIZERS))
    for f, reach in REACH.items():
        for dimensions in (2, 10, 30):
            bounds = [(-reach, reach)] * dimensions
            minima = [
                [minimize(f, bounds, optimizer, seed=s, batched=True).fun for s in range(SEEDS)]
                for optimizer in OPTIMIZERS
            ]
            medians = (f"{median:12.2g}" for median in np.median(minima, axis=1))
            print(f"{f.__name__:10} {dimensions:3}", *medians, flush=True)


def show_mealpy() -> None:
    """The minimum is moved off the origin, toward which GWO's steps are biased."""
    from mealpy import GA, GWO, FloatVar  # type: ignore[import-untyped]

    print("10 dimensions, 50 by 100 evaluations, one point per call: ours, mealpy's, cost ratio")
    for f, reach in REACH.items():

        def shifted(x: Floats, f: Callable[[Floats], Floats] = f, by: float = 0.3 * reach) -> float:
            return float(f(x[None] - by)[0])

        bounds, limits = [(-reach, reach)] * 10, FloatVar([-reach] * 10, [reach] * 10)
        problem = {"obj_func": shifted, "bounds": limits, "minmax": "min", "log_to": None}
        for name, peer in (("ga", GA.BaseGA), ("gwo", GWO.OriginalGWO)):
            seeds, start = range(3 * SEEDS), time.process_time()
            ours = [minimize(shifted, bounds, name, iterations=99, seed=s).fun for s in seeds]
            middle = time.process_time()
            theirs = [peer(99, 50).solve(problem, seed=s).target.fitness for s in seeds]
            cost = (middle - start) / (time.process_time() - middle)
            medians = f"{np.median(ours):10.2g} {np.median(theirs):10.2g}"
            print(f"{f.__name__:10} {name:4} {medians} {cost:6.2f}", flush=True)
    for name in ("ga", "gwo", "random"):
        found = [
            minimize(lambda x: sphere(x - 30), [(-100, 100)] * 8, name, **options).fun
            for options in (
                {"seed": s, "batched": True, "max_evaluations": 8000} for s in range(15)
            )
        ]
        print(f"Shifted 8-dimensional sphere, 8,000 evaluations: {name} {np.median(found):.2g}")


if __name__ == "__main__":
    parts = {"cost": show_cost, "minima": show_minima, "mealpy": show_mealpy}
    for part in sys.argv[1:] or parts:
        parts[part]()
