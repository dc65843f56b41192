"""Prediction intervals at 90% against MAPIE's on boosting: intervals.py [public] [generated]

    pip install mapie

The ratio is our Winkler score over the lower of MAPIE's two, CV+ and conformalised quantiles.
"""

import logging
import sys
from collections.abc import Iterator
from statistics import geometric_mean

import numpy as np
import pandas as pd
import public_data
from mapie.regression import ConformalizedQuantileRegressor, CrossConformalRegressor
from sklearn.ensemble import HistGradientBoostingRegressor as Boosting
from sklearn.model_selection import train_test_split

from psorbf import RBFRegressor
from psorbf.intervals.conformal import interval_metrics

LEVEL = 0.9

Case = tuple[str, pd.DataFrame, pd.DataFrame]


def public() -> Iterator[Case]:
    for name in public_data.REGRESSION:
        for seed in public_data.SPLITS:
            yield name, *public_data.split(name, seed)


def generated() -> Iterator[Case]:
    """Friedman's function of four inputs among six: 400 rows to train, and 2,000 to test."""
    rng, rows = np.random.default_rng(1), 2400
    x = rng.random((6, rows))
    signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3]
    noises = {
        "constant": rng.normal(size=rows),
        "varies with an input": (0.2 + 3 * x[4] ** 2) * rng.normal(size=rows),
        "grows with the target": 0.1 * signal * rng.normal(size=rows),
        "skewed": 1.5 * rng.lognormal(0, 0.9, rows),
        "heavy tails": rng.standard_t(2.2, rows),
    }
    for name, noise in noises.items():
        table = pd.DataFrame(x.T).add_prefix("x").assign(target=signal + noise)
        yield name, table[:400], table[400:]


def mapie_bounds(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
    plus = CrossConformalRegressor(Boosting(), LEVEL, cv=5, random_state=0).fit_conformalize(x, y)
    x, held_x, y, held_y = train_test_split(x, y, test_size=0.3, random_state=0)
    quantiles = ConformalizedQuantileRegressor(Boosting(loss="quantile"), LEVEL).fit(x, y)
    quantiles.conformalize(held_x, held_y)
    return [each.predict_interval(new)[1][:, :, 0].T for each in (plus, quantiles)]


def scores(name: str, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, object]:
    x, new = (table.drop(columns="target") for table in (train, test))
    y, true = train["target"].to_numpy(float), test["target"].to_numpy(float)
    ours = interval_metrics(true, *RBFRegressor().fit(x, y).predict_interval(new), LEVEL)
    coded = pd.get_dummies(pd.concat([x, new])).to_numpy(float)
    plus, quantiles = (
        interval_metrics(true, *bounds, LEVEL)["interval_score"]
        for bounds in mapie_bounds(coded[: len(x)], y, coded[len(x) :])
    )
    return {"table": name, **ours, "cv_plus": plus, "quantiles": quantiles}


if __name__ == "__main__":
    logging.disable(logging.INFO)  # MAPIE reports each crossing of its quantiles
    for part in sys.argv[1:] or ("public", "generated"):
        cases = {"public": public, "generated": generated}[part]()
        table = pd.DataFrame(scores(*case) for case in cases).groupby("table", sort=False).mean()
        table["ratio"] = table["interval_score"] / table[["cv_plus", "quantiles"]].min(axis=1)
        print(table.round(3).to_string())
        print(
            f"Coverage {table['coverage'].mean():.3f}, ratio {geometric_mean(table['ratio']):.3f}"
        )
