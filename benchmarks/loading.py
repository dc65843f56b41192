"""Time reading beside the bare library call: python benchmarks/loading.py [SCALE] [NAME...]"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat

from psorbf.config.settings import DataSettings
from psorbf.data.columns.training import training_set
from psorbf.data.load import load_data, read_table
from psorbf.output.tables import write_table

CASES = {  # rows and columns
    "full_precision.csv": (200_000, 20),
    "four_decimals.csv": (200_000, 20),
    "text_labels.csv": (200_000, 20),
    "timestamps.csv": (200_000, 20),
    "text_ids.csv": (200_000, 20),
    "wide.csv": (72, 7_130),
    "workbook.xlsx": (20_000, 30),
    "version_7.mat": (200_000, 20),
    "version_6.mat": (200_000, 20),
}
READERS = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="calamine"), ".mat": loadmat}


def write_case(path: Path, rows: int, columns: int) -> None:
    values = np.random.default_rng(0).normal(size=(columns, rows))
    values = values if path.stem in ("full_precision", "wide") else values.round(4)
    if path.suffix == ".mat":
        savemat(path, {"X": values[:-1].T, "y": values[-1:].T}, do_compression="7" in path.stem)
        return
    table = {f"x{n}": x for n, x in enumerate(values, 1)}
    if path.stem == "text_labels":
        table[f"x{columns}"] = np.where(values[-1] > 0, "yes", "no")
    elif path.stem == "timestamps":
        table["x1"] = (np.datetime64("2020-01-01T00:00") + np.arange(rows).astype("m8[m]")).astype(
            str
        )
    elif path.stem == "text_ids":
        table["x1"] = np.char.add("S", np.arange(rows).astype(str))
    write_table(path, list(table.items()))


def read(path: Path) -> None:
    settings = DataSettings(data=str(path))
    training_set(read_table(str(path), settings), settings)


def best_seconds(*calls: Callable[[], object], rounds: int) -> list[float]:
    """The calls take turns, so that a busy machine slows them alike."""
    best = [np.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def main(scale: str = "1", *names: str) -> None:
    print(f"{'file':20} {'library':>8} {'reading':>8} {'ratio':>6} {'and split':>9}")
    with TemporaryDirectory() as folder:
        for name in names or CASES:
            path, (rows, columns) = Path(folder, name), CASES[name]
            write_case(path, int(scale) * rows, columns)
            bare, ours, whole = best_seconds(
                partial(READERS[path.suffix], path),
                partial(read, path),
                partial(load_data, DataSettings(data=str(path))),
                rounds=max(2, 4 // int(scale)),
            )
            print(f"{name:20} {bare:7.3f}s {ours:7.3f}s {ours / bare:6.2f} {whole:8.3f}s")


if __name__ == "__main__":
    main(*sys.argv[1:])
