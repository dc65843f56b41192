"""The figures of the evolved network: python benchmarks/evolved.py [PART...]

Everything runs on one core.
"""

import argparse
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import public_data
from recorded import EVORBF
from scipy.stats import mannwhitneyu

from psorbf.arrays import Floats
from psorbf.config.sources import load_settings
from psorbf.data.dataset import Dataset
from psorbf.data.load import load_data
from psorbf.data.memory import dataset_from_memory
from psorbf.experiment.run import Result, run_experiment

CONFIGS = Path(__file__).parents[1] / "configs"
PAPER, OURS = CONFIGS / "hermite_paper.yaml", CONFIGS / "hermite.yaml"
STARTUP = "import psorbf.cli.main, psorbf.data.load, psorbf.experiment.run"


def franke(x: Floats) -> Floats:
    a, b = 9 * x.T
    return (
        0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4)
        + 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
        + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
        - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2)
    )


def friedman(x: Floats) -> Floats:
    a, b, c, d, e = x.T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


# On the unit cube: inputs, training rows, function.
SMOOTH: dict[str, tuple[int, int, Callable[[Floats], Floats]]] = {
    "Runge": (1, 200, lambda x: 1 / (1 + 25 * (2 * x[:, 0] - 1) ** 2)),
    "damped sine": (1, 200, lambda x: np.exp(-3 * x[:, 0]) * np.sin(15 * x[:, 0])),
    "Franke": (2, 400, franke),
    "sin-cos": (2, 400, lambda x: np.sin(4 * x[:, 0]) * np.cos(4 * x[:, 1])),
    "log of a sum": (3, 500, lambda x: np.log(1 + x[:, 0] + 2 * x[:, 1] * x[:, 2])),
    "Friedman 1": (5, 600, friedman),
}
SIZES: list[tuple[int, int, int, dict[str, Any]]] = [  # rows, features, classes, settings
    (200, 10, 0, {}),
    (2_000, 10, 0, {}),
    (20_000, 10, 0, {}),
    (200_000, 10, 0, {}),
    (200_000, 10, 0, {"folds": "loo"}),
    (2_000, 10, 2, {"folds": 10, "repeats": 10}),
    (2_000, 500, 2, {}),
    (200_000, 500, 2, {}),
    (20_000, 16, 26, {}),
    (20_000, 16, 26, {"evolved.max_neurons": 30}),
    (20_000, 16, 26, {"evolved.weights": "search"}),
]


def run(data: Dataset, test: Dataset | None, overrides: dict[str, Any]) -> Result:
    settings = load_settings(None, {"network": "evolved", "jobs": 1} | overrides)
    return run_experiment(data, test, settings)


def run_config(config: Path, seeds: int, overrides: dict[str, Any]) -> list[Result]:
    each = [load_settings(config, {"seed": seed, "jobs": 1} | overrides) for seed in range(seeds)]
    data, test = load_data(each[0])
    return [run_experiment(data, test, settings) for settings in each]


def metric(result: Result, split: str, name: str) -> float:
    metrics = result.metrics[split]
    assert metrics is not None
    return metrics[name]


def mse(results: list[Result], split: str) -> Floats:
    return np.array([metric(result, split, "mse") for result in results])


def summary(values: Iterable[float], form: str = ".1e") -> str:
    low, median, high = np.percentile(list(values), [0, 50, 100])
    return f"{median:{form}} ({low:{form}} to {high:{form}})"


def units(results: list[Result]) -> str:
    return summary((result.model.network.neurons for result in results), "g")


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    line(*names)
    line(*["---"] * len(names))


def paper(options: argparse.Namespace) -> None:
    header("Weights in", "Optimiser", "MSE units", "Train MSE", "Test MSE", "Units")
    verdicts = []
    for label, bounds in (("[0, 1]", (0, 1)), ("[-1, 1]", "auto")):
        errors = []
        for optimizer in ("mqpso-lqpso", "qpso"):
            overrides = {"optimizer": optimizer, "evolved.weight_bounds": bounds}
            results = run_config(PAPER, options.seeds, overrides)
            train, test = mse(results, "train"), mse(results, "test")
            for name, divisor in (("normalised", np.ptp(results[0].train.y) ** 2), ("raw", 1)):
                cells = summary(train / divisor), summary(test / divisor), units(results)
                line(label, optimizer, name, *cells)
            errors.append(train)
        verdicts.append(f"{label}: p = {mannwhitneyu(*errors).pvalue:.2f}")
    print("\nThe two optimisers' training errors by Mann-Whitney;", "; ".join(verdicts))


def ours(options: argparse.Namespace) -> None:
    header("Polish", "Train MSE", "Test MSE", "Units", "Evaluations", "Largest weight")
    for polish in (True, False):
        results = run_config(OURS, options.seeds, {"evolved.polish": polish})
        largest = (np.abs(result.model.network.groups[0].weights).max() for result in results)
        line(
            polish,
            summary(mse(results, "train")),
            summary(mse(results, "test")),
            units(results),
            summary((result.tuning.evaluations for result in results), ",.0f"),
            summary(largest, ".1f"),
        )


def smooth(options: argparse.Namespace) -> None:
    """Each seed draws its own rows. newrb gets as many units, and a spread tuned by the swarm."""
    header("Function", "Inputs", "Rows", "Units", "evolved", "newrb", "Ratio")
    for name, (inputs, rows, function) in SMOOTH.items():
        evolved, newrb = [], []
        for seed in range(options.seeds):
            x = np.random.default_rng(seed).random((rows + 1000, inputs))
            data = dataset_from_memory(x, function(x), "regression")
            train, test = map(data.take, np.split(np.arange(len(x)), [rows]))
            evolved.append(run(train, test, {"seed": seed}))
            size = {"newrb.max_neurons": evolved[-1].model.network.neurons}
            newrb.append(run(train, test, {"seed": seed, "network": "newrb"} | size))
        mine, theirs = mse(evolved, "test"), mse(newrb, "test")
        errors = summary(mine), summary(theirs), summary(mine / theirs, ".2g")
        line(name, inputs, rows, units(evolved), *errors)


def suite(options: argparse.Namespace) -> None:
    """The seeds take the suite's fixed splits in turn. Each figure is a mean over the splits."""
    header("Dataset", "Score", "evolved", "EvoRBF", "Units", "CPU s")
    by_class_set = {}
    for name in public_data.FIFTEEN:
        table, task = public_data.load(name), public_data.task(name)
        data = dataset_from_memory(table.drop(columns="target"), table["target"], task)
        score = "r2" if task == "regression" else "accuracy"
        results, by_split, started = [], [], time.process_time()
        for turn in public_data.SPLITS:
            train, test = (
                data.take(rows.index.to_numpy()) for rows in public_data.split(name, turn)
            )
            runs = [
                run(train, test, {"seed": seed, "evolved.max_neurons": 10})
                for seed in range(turn, options.seeds, len(public_data.SPLITS))
            ]
            results += runs
            by_split.append(np.percentile([metric(r, "test", score) for r in runs], [0, 50, 100]))
        seconds = (time.process_time() - started) / len(results)
        scores = np.mean(by_split, axis=0)
        cells = summary(scores, ".3f"), f"{EVORBF[name]:.3f}", units(results)
        line(name, score, *cells, f"{seconds:.1f}")
        if task == "classification":
            by_class_set[name] = scores
    mean = summary(np.mean(list(by_class_set.values()), axis=0), ".3f")
    line(
        "mean", "accuracy", mean, f"{np.mean([EVORBF[name] for name in by_class_set]):.3f}", "", ""
    )


def start(options: argparse.Namespace) -> None:
    """The program's start is the imports that a run without figures needs."""
    searches, starts = [], []
    for seed in range(options.seeds):
        settings = load_settings(PAPER, {"seed": seed, "jobs": 1})
        data, test = load_data(settings)
        started = time.process_time()
        run_experiment(data, test, settings)
        searches.append(time.process_time() - started)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", STARTUP], check=True)
        starts.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    header("The paper's experiment, CPU s", "The program's start, CPU s")
    line(summary(searches, ".2f"), summary(starts, ".2f"))


def generated(rows: int, features: int, classes: int) -> Dataset:
    """Overlapping clouds for classes, or else Friedman's function with unit noise."""
    rng = np.random.default_rng(0)
    if not classes:
        x = rng.random((rows, features))
        return dataset_from_memory(x, friedman(x[:, :5]) + rng.normal(size=rows), "regression")
    labels = rng.integers(classes, size=rows)
    x = rng.normal(size=(classes, features))[labels] * (4 / np.sqrt(features))
    x += rng.normal(size=x.shape)
    return dataset_from_memory(x, labels, "classification")


def sizes(options: argparse.Namespace) -> None:
    header("Rows", "Features", "Classes", "Settings", "Test score", "CPU s", "Peak MB")
    for rows, features, classes, overrides in SIZES:
        data, started = generated(rows, features, classes), time.process_time()
        score = metric(run(data, None, overrides), "test", "accuracy" if classes else "r2")
        seconds = time.process_time() - started
        tracemalloc.start()  # tracing is slow, and a short search has the same peak
        run(data, None, overrides | {"max_evaluations": 400})
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        settings = ", ".join(f"`{key}: {value}`" for key, value in overrides.items())
        cells = f"{score:.3f}", f"{seconds:.1f}", f"{peak:,.0f}"
        line(f"{rows:,}", features, classes or "", settings, *cells)


def main() -> None:
    parts = {part.__name__: part for part in (paper, ours, smooth, suite, start, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
