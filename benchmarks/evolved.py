"""The figures of the evolved network: python benchmarks/evolved.py [PART...]

Everything runs on one core.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import public_data
from scipy.stats import mannwhitneyu

from psorbf.arrays import Floats
from psorbf.config.sources import load_settings
from psorbf.data.dataset import Dataset
from psorbf.data.load import load_data
from psorbf.data.memory import dataset_from_memory
from psorbf.experiment.run import Result, run_experiment

PAPER = Path(__file__).parents[1] / "configs" / "hermite_paper.yaml"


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
    "Franke": (2, 400, franke),
    "Friedman 1": (5, 600, friedman),
}
TABLES = ("wine", "pima", "sonar", "vehicle", "autompg", "concrete")


def run(data: Dataset, test: Dataset, overrides: dict[str, Any]) -> Result:
    settings = load_settings(None, {"network": "evolved", "jobs": 1} | overrides)
    return run_experiment(data, test, settings)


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
    header("Weights in", "Optimiser", "Train MSE", "Test MSE", "Units")
    data, test = load_data(load_settings(PAPER, {}))
    verdicts = []
    for label, bounds in (("[0, 1]", (0, 1)), ("[-1, 1]", "auto")):
        errors = []
        for optimizer in ("mqpso-lqpso", "qpso"):
            changes = {"optimizer": optimizer, "evolved.weight_bounds": bounds, "jobs": 1}
            results = [
                run_experiment(data, test, load_settings(PAPER, changes | {"seed": seed}))
                for seed in range(options.seeds)
            ]
            normalised = [mse(results, split) / np.ptp(data.y) ** 2 for split in ("train", "test")]
            line(label, optimizer, *map(summary, normalised), units(results))
            errors.append(normalised[0])
        verdicts.append(f"{label}: p = {mannwhitneyu(*errors).pvalue:.2f}")
    print(f"\nRaw errors are {np.ptp(data.y) ** 2:.2f} times these normalised ones.")
    print("The two optimisers' training errors by Mann-Whitney;", "; ".join(verdicts))


def smooth(options: argparse.Namespace) -> None:
    """Each seed draws its own rows. newrb gets as many units, and a spread tuned by the swarm."""
    header("Function", "Inputs", "Rows", "evolved", "newrb")
    for name, (inputs, rows, function) in SMOOTH.items():
        evolved, newrb = [], []
        for seed in range(options.seeds):
            x = np.random.default_rng(seed).random((rows + 1000, inputs))
            data = dataset_from_memory(x, function(x), "regression")
            train, test = map(data.take, np.split(np.arange(len(x)), [rows]))
            evolved.append(run(train, test, {"seed": seed}))
            size = {"newrb.max_neurons": evolved[-1].model.network.neurons}
            newrb.append(run(train, test, {"seed": seed, "network": "newrb"} | size))
        line(
            name,
            inputs,
            rows,
            *(f"{np.median(mse(each, 'test')):.1e}" for each in (evolved, newrb)),
        )


def tables(_: argparse.Namespace) -> None:
    """Means over the splits that `suite.py` scores the default network on."""
    header("Dataset", "Score", "evolved")
    for name in TABLES:
        table, task = public_data.load(name), public_data.task(name)
        data = dataset_from_memory(table.drop(columns="target"), table["target"], task)
        score = "r2" if task == "regression" else "accuracy"
        results = []
        for seed in public_data.SPLITS:
            train, test = (
                data.take(rows.index.to_numpy()) for rows in public_data.split(name, seed)
            )
            results.append(run(train, test, {"seed": seed}))
        mean = np.mean([metric(result, "test", score) for result in results])
        line(name, score, f"{mean:.3f}")


def main() -> None:
    parts = {part.__name__: part for part in (paper, smooth, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
