"""How well the split is chosen: splits.py [alarms] [skill] [speed]"""

import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from generated_tables import HARMLESS, WITHOUT_SKILL

from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.data.load import load_data
from psorbf.data.splitting.choice import choose_split
from psorbf.data.splitting.leaks import target_copies
from psorbf.experiment.run import run_experiment

TABLES, RUNS = 200, 15
FIRST_SEED = 1000  # the thresholds were set on lower ones


def loaded(table: pd.DataFrame) -> Dataset:
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        return load_data(Settings(data=str(Path(folder, "table.csv"))))[0]


def alarms() -> None:
    for make in [*HARMLESS, *WITHOUT_SKILL]:
        tables = (make(np.random.default_rng(FIRST_SEED + seed)) for seed in range(TABLES))
        print(make.__name__, dict(Counter(loaded(table).split.kind for table in tables)))


def skill() -> None:
    for make in WITHOUT_SKILL:
        scores = []
        for seed in range(RUNS):
            data = loaded(make(np.random.default_rng(FIRST_SEED + seed)))
            metrics = run_experiment(data, None, Settings(seed=seed)).metrics
            name = "accuracy" if data.schema.classes else "r2"
            scores.append([metrics[split][name] for split in ("cv", "test")])
        print(f"{make.__name__}: median {name} in cv and test", np.median(scores, axis=0).round(2))


def speed() -> None:
    for rows in (200, 200_000):
        x = np.random.default_rng(0).normal(size=(rows, 20))
        data = loaded(pd.DataFrame(x).add_prefix("x").assign(y=np.sin(x[:, :3]).sum(axis=1)))
        started = time.perf_counter()
        choose_split(data, Settings())
        target_copies(data)
        decided = time.perf_counter()
        run_experiment(data, None, Settings())
        deciding, training = decided - started, time.perf_counter() - decided
        print(f"{rows:,} rows: {deciding:.3f} s, or {deciding / training:.1%} of the training")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("alarms", "skill", "speed"):
        {"alarms": alarms, "skill": skill, "speed": speed}[part]()
