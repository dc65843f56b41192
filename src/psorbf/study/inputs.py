"""Reading a study's data before any run starts."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from psorbf.config.settings import DataSettings, Settings
from psorbf.data.dataset import Dataset
from psorbf.data.load import load_data
from psorbf.study.task import Datasets


@dataclass(frozen=True)
class Input:
    datasets: Datasets
    seconds: float

    @property
    def files(self) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset]


def read_inputs(cells: Sequence[Settings]) -> list[Input]:
    """One for each cell. Cells that read a file in the same way share it."""
    ways = [
        DataSettings(**{key: getattr(cell, key) for key in DataSettings.model_fields})
        for cell in cells
    ]
    inputs = {way: _read(way) for way in dict.fromkeys(ways)}
    return [inputs[way] for way in ways]


def _read(settings: DataSettings) -> Input:
    started = time.perf_counter()
    return Input(load_data(settings), time.perf_counter() - started)
