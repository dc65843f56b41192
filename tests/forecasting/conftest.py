import numpy as np
import pandas as pd
import pytest
from helpers import QUICK

import psorbf


@pytest.fixture(scope="session")
def forecast():
    return lambda data, horizon=3, **settings: psorbf.forecast(data, horizon, **QUICK | settings)


@pytest.fixture(scope="session")
def load():
    """Daily values with a weekly season, that also follow the day's heat."""
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-02", periods=203)
    heat = rng.normal(20, 5, len(days))
    value = 100 - 15 * (days.day_of_week > 4) + 2 * np.abs(heat - 20) + rng.normal(size=len(days))
    return pd.DataFrame({"date": days, "heat": heat, "load": np.append(value[:-3], [np.nan] * 3)})
