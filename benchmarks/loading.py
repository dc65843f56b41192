"""Time `load_data` beside the bare pandas call on clean files: python benchmarks/loading.py"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from psorbf.config.settings import DataSettings
from psorbf.data.load import load_data
from psorbf.output.tables import write_table

CASES = [  # file, rows, columns, decimals, whether the target is text
    ("full_precision.csv", 200_000, 20, 17, False),
    ("four_decimals.csv", 200_000, 20, 4, False),
    ("text_labels.csv", 200_000, 20, 4, True),
    ("workbook.xlsx", 20_000, 30, 4, False),
]


def write_case(path: Path, rows: int, columns: int, decimals: int, text: bool) -> None:
    values = np.random.default_rng(0).normal(size=(columns, rows)).round(decimals)
    target = np.where(values[-1] > 0, "yes", "no") if text else values[-1]
    write_table(path, [*((f"x{n}", x) for n, x in enumerate(values[:-1], 1)), ("target", target)])


def best_seconds(*calls: Callable[[], object]) -> list[float]:
    """The calls take turns, so that a busy machine slows them alike."""
    best = [np.inf] * len(calls)
    for _ in range(15):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def main() -> None:
    print(f"{'file':20} {'pandas':>8} {'psorbf':>8} {'ratio':>6}")
    with TemporaryDirectory() as folder:
        for name, *shape in CASES:
            path = Path(folder, name)
            write_case(path, *shape)
            read = (
                pd.read_csv if path.suffix == ".csv" else partial(pd.read_excel, engine="calamine")
            )
            settings = DataSettings(data=str(path))
            bare, ours = best_seconds(partial(read, path), partial(load_data, settings))
            print(f"{name:20} {bare:7.2f}s {ours:7.2f}s {ours / bare:6.2f}")


if __name__ == "__main__":
    main()
