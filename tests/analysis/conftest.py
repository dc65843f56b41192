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
