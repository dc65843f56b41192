import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, settings_with

from psorbf.data.load import load_data
from psorbf.experiment.run import run_experiment
from psorbf.output.run_files import write_run


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a run on a DataFrame. Its data file is gone by then."""

    def train(table, **overrides):
        folder = tmp_path_factory.mktemp("run")
        file = folder / "data.csv"
        table.to_csv(file, index=False)
        settings = settings_with(**QUICK | {"data": str(file), "plots.enabled": False} | overrides)
        write_run(run_experiment(*load_data(settings), settings), folder, 0)
        file.unlink()
        return folder

    return train


@pytest.fixture(scope="session")
def dated():
    """A target that rises with the date, and with a duration of 1 to 4 hours."""
    rng = np.random.default_rng(0)
    days, minutes = rng.permutation(80), rng.integers(60, 240, 80)
    table = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    table["curing"] = [f"{each // 60}:{each % 60:02}:00" for each in minutes]
    return table.assign(y=days / 40 + minutes / 60)
