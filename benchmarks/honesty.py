"""Cross-validated accuracy on pure noise, and test accuracy over seeds: honesty.py [FILE...]"""

import sys

import numpy as np

from psorbf.config.settings import Settings
from psorbf.data.load import load_data
from psorbf.data.memory import dataset_from_memory
from psorbf.experiment.run import run_experiment

SEEDS = range(10)


def on_noise(network: str, rows: int, features: int, seed: int) -> float:
    x = np.random.default_rng(seed).normal(size=(rows, features))
    data = dataset_from_memory(x, np.arange(rows) % 2, "classification")
    return run_experiment(data, None, Settings(network=network, seed=seed)).metrics["cv"][
        "accuracy"
    ]


def on_file(network: str, file: str, seed: int) -> float:
    settings = Settings(data=file, network=network, seed=seed)
    return run_experiment(*load_data(settings), settings).metrics["test"]["accuracy"]


def main(files: list[str]) -> None:
    for network in ("adaptive", "newrb"):
        for size in ((60, 5), (100, 50), (300, 20)):
            mean = np.mean([on_noise(network, *size, seed) for seed in SEEDS])
            print(f"{network}, noise {size}: cross-validated accuracy {mean:.3f}")
        for file in files:
            mean = np.mean([on_file(network, file, seed) for seed in SEEDS])
            print(f"{network}, {file}: test accuracy {mean:.3f}")


if __name__ == "__main__":
    main(sys.argv[1:])
