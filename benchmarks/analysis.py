"""`explain` and `design` on generated data: analysis.py [explain] [design] [speed]"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import timing
from sklearn.inspection import partial_dependence, permutation_importance

import psorbf
from psorbf.config.sources import load_settings
from psorbf.data.load import load_data
from psorbf.experiment.run import run_experiment
from psorbf.output.run_files import write_run

SEEDS = range(5)
EFFECTS = {"a": lambda a: 2 * a, "b": lambda b: b**2 / 2, "c": np.sin, "d": lambda d: d / 4}


@contextmanager
def trained(table: pd.DataFrame) -> Iterator[Path]:
    """The folder of a run at the default settings."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "data.csv", index=False)
        settings = load_settings(None, {"data": str(folder / "data.csv"), "plots.enabled": False})
        write_run(run_experiment(*load_data(settings), settings), folder, 0)
        yield folder


def correlated(rows: int, correlation: float, seed: int, idle: int = 1) -> pd.DataFrame:
    """Four features with known effects and some without, every two of them correlated."""
    rng, names = np.random.default_rng(seed), [*EFFECTS, *(f"idle{n}" for n in range(idle))]
    x = correlation**0.5 * rng.normal(size=(rows, 1))
    x = x + (1 - correlation) ** 0.5 * rng.normal(size=(rows, len(names)))
    table = pd.DataFrame(x, columns=names)
    signal = sum(effect(table[name]) for name, effect in EFFECTS.items())
    return table.assign(y=signal + rng.normal(0, 0.2, rows))


def explain() -> None:
    """A curve's error is its RMS distance from the truth, over the target's standard deviation."""
    for correlation in (0, 0.6, 0.9):
        errors, last = [], 0
        for seed in SEEDS:
            table = correlated(500, correlation, seed)
            with trained(table) as folder:
                found = psorbf.explain(folder)
            last += list(found.importance)[-1] == "idle0"
            for name, curve in found.effects.items():
                drawn = np.interp(table[name], curve["values"], curve["effect"]["y"])
                errors.append(np.std(drawn - EFFECTS.get(name, np.zeros_like)(table[name])))
                errors[-1] /= table["y"].std()
        print(
            f"Correlation {correlation}: error {np.mean(errors):.1%}, at worst {max(errors):.1%}; "
            f"the idle feature is last in {last} of {len(SEEDS)}"
        )


@dataclass(frozen=True)
class Process:
    draw: Callable[[np.random.Generator, int], np.ndarray]  # columns a, b, c and so on
    truth: Callable[..., Any]
    where: str
    optimum: tuple[float, ...]


def _box(rng: np.random.Generator, rows: int) -> np.ndarray:
    return rng.random((rows, 3))


def _mixture(rng: np.random.Generator, rows: int) -> np.ndarray:
    return np.column_stack([rng.dirichlet([1.5, 1.5, 1.5], rows), rng.random(rows)])


def _stages(rng: np.random.Generator, rows: int) -> np.ndarray:
    return np.column_stack([rng.uniform(100, 200, rows), rng.integers(1, 9, rows)])


PROCESSES = {
    "a peak beyond a plane": Process(
        _box,
        lambda a, b, c: -((a - 0.8) ** 2) - (b - 0.7) ** 2 - (c - 0.4) ** 2,
        "a + b <= 1.1",
        (0.6, 0.5, 0.4),
    ),
    "a slope within a sphere": Process(
        _box, lambda a, b, c: a + 2 * b + 2 * c, "a**2 + b**2 + c**2 <= 1", (1 / 3, 2 / 3, 2 / 3)
    ),
    "a mixture and a temperature": Process(
        _mixture,
        lambda a, b, c, d: 2 * a + 4 * b * c - 2 * (d - 0.6) ** 2,
        "a <= 0.5",
        (0.5, 0.25, 0.25, 0.6),
    ),
    "a whole number of stages": Process(
        _stages,
        lambda a, b: np.log(b) - ((a - 170) / 50) ** 2,
        "a + 20*b <= 250",
        (150, 5),
    ),
}


def design() -> None:
    """120 rows, whose noise is 2% of the target's range. The shortfall is a share of that range."""
    for name, process in PROCESSES.items():
        shortfalls, kept = [], 0
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            x = process.draw(rng, 120)
            y = process.truth(*x.T)
            table = pd.DataFrame(x, columns=list("abcd")[: x.shape[1]])
            with trained(table.assign(y=y + rng.normal(0, 0.02 * np.ptp(y), 120))) as folder:
                first = psorbf.design(folder, maximize=True, where=process.where).designs[0].inputs
            kept += pd.DataFrame([first]).eval(process.where).item()
            shortfalls.append(
                (process.truth(*process.optimum) - process.truth(**first)) / np.ptp(y)
            )
        print(
            f"{name}: short by {np.mean(shortfalls):.2%}, at worst {max(shortfalls):.2%}; "
            f"the condition holds in {kept} of {len(SEEDS)}"
        )


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def speed() -> None:
    """CPU seconds in this process, and then whole commands on one core, on 1,000 rows."""
    table = correlated(1000, 0.6, 0, idle=4)
    x, y = table.drop(columns="y"), table["y"]
    with trained(table) as folder:
        data = folder / "data.csv"
        for level in (None, 0.9):
            settings = load_settings(None, {"data": str(data), "interval": level, "jobs": 1})
            work = partial(run_experiment, *load_data(settings), settings)
            print(f"Training with interval {level}: {seconds(work):.3f}")
        model, many = psorbf.load(folder), np.tile(x, (5, 1))
        regressor = psorbf.RBFRegressor().fit(x[:20], y[:20])
        regressor.model_ = replace(model, intervals=None)

        def inspect() -> None:
            permutation_importance(regressor, x[:300], y[:300])
            for name in x:
                partial_dependence(regressor, x[:300], [name], grid_resolution=20)

        for label, work, repeats in (
            ("predict", partial(model.predict, many), 3),
            ("predict_interval", partial(model.predict_interval, many), 3),
            ("explain", partial(psorbf.explain, folder, jobs=1), 3),
            (
                "design",
                partial(psorbf.design, folder, maximize=True, where="a + b <= 1", jobs=1),
                3,
            ),
            ("scikit-learn, on 300 rows and 20 points a curve", inspect, 1),
        ):
            print(f"{label}: {seconds(work, repeats):.3f}")
        for command in (
            ("optimize", data, "--out", folder),
            ("explain", folder),
            ("design", folder, "--maximize", "--where", "a + b <= 1"),
        ):
            best = min(timing.psorbf(*command, "--no-plots", cores=1).seconds for _ in range(3))
            print(f"psorbf {command[0]}: {best:.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("explain", "design", "speed"):
        {"explain": explain, "design": design, "speed": speed}[part]()
