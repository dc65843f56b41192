"""The default network where kernel models tend to fail: adaptive.py rare|few|designs|ordered

`designs [PROBLEM...]` needs `pip install smt`. `ordered FILE[=TARGET]...` takes tables whose
rows are in time order.
"""

import sys
from statistics import geometric_mean
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from psorbf.config.settings import Settings
from psorbf.data.load import load_data
from psorbf.data.memory import dataset_from_memory
from psorbf.experiment.run import Result, run_experiment

PROBLEMS = {
    "branin": ("Branin", {}),
    "rosenbrock2": ("Rosenbrock", {"ndim": 2}),
    "rosenbrock4": ("Rosenbrock", {"ndim": 4}),
    "sphere": ("Sphere", {"ndim": 3}),
    "exp": ("TensorProduct", {"ndim": 3, "func": "exp"}),
    "cos": ("TensorProduct", {"ndim": 2, "func": "cos"}),
    "tanh": ("TensorProduct", {"ndim": 3, "func": "tanh"}),
    "gaussian": ("TensorProduct", {"ndim": 3, "func": "gaussian"}),
    "water": ("WaterFlow", {}),
    "wing": ("WingWeight", {}),
    "robot": ("RobotArm", {"ndim": 4}),
    "beam": ("WeldedBeam", {}),
    "cantilever": ("CantileverBeam", {"ndim": 3}),
    "norm": ("LpNorm", {"ndim": 3}),
}
# Of the target's deviation: added to both errors, so that two faultless fits count as equal.
NEGLIGIBLE = 1e-3


def trained(x: Any, y: Any) -> Result:
    task = "regression" if y.dtype.kind == "f" else "classification"
    return run_experiment(dataset_from_memory(x, y, task), None, Settings(test_size=0))


def rare() -> None:
    """A 2% class with a linear boundary: 700 rows train, as from a table of 1,000."""
    scores = []
    for seed in range(12):
        rng, inputs = np.random.default_rng(seed), (5, 10, 20)[seed % 3]
        x = rng.normal(size=(10_700, inputs))
        slopes = rng.normal(size=inputs) * (np.arange(inputs) < (inputs if seed % 2 else 3))
        risk = 2.2 * x @ slopes / np.linalg.norm(slopes) + rng.logistic(size=len(x))
        y = (risk > np.quantile(risk, 0.98)).astype(int)
        models = trained(x[:700], y[:700]).model, LogisticRegression().fit(x[:700], y[:700])
        scores.append([roc_auc_score(y[700:], m.predict_proba(x[700:])[:, 1]) for m in models])
    print("AUC: psorbf {:.3f}, logistic regression {:.3f}".format(*np.mean(scores, axis=0)))


def few() -> None:
    """22 training rows of two overlapping classes."""
    scores = []
    for seed in range(100):
        x = np.random.default_rng(seed).normal(size=(1022, (2, 5, 10)[seed % 3]))
        y = np.arange(1022) % 2
        x[:, :2] += 1.1 * y[:, None]
        run = trained(x[:22], y[:22])
        scores.append([run.metrics["cv"]["accuracy"], np.mean(run.model.predict(x[22:]) == y[22:])])
    print("Accuracy: cross-validated {:.3f}, on fresh rows {:.3f}".format(*np.mean(scores, axis=0)))


def designs(*names: str) -> None:
    """Noise-free Latin hypercubes of 5 and 15 points per input, against SMT's kriging."""
    from scipy.stats import qmc
    from smt import problems
    from smt.surrogate_models import KRG

    def ratio(function: Any, points: int, seed: int) -> float:
        low, high = function.xlimits.T
        x = qmc.scale(qmc.LatinHypercube(len(low), seed=seed).random(points * len(low)), low, high)
        new = qmc.scale(np.random.default_rng(9).random((500, len(low))), low, high)
        y, truth, kriging = function(x)[:, 0], function(new)[:, 0], KRG(print_global=False)
        kriging.set_training_values(x, y)
        kriging.train()
        ours, theirs = (
            root_mean_squared_error(truth, predicted) / truth.std() + NEGLIGIBLE
            for predicted in (trained(x, y).model.predict(new), kriging.predict_values(new))
        )
        return ours / theirs

    ratios = []
    for name in names or PROBLEMS:
        kind, options = PROBLEMS[name]
        function = getattr(problems, kind)(**options)
        seeds = range(3 if len(function.xlimits) < 6 else 1)  # kriging is slow on many inputs
        for points in (5, 15):
            ratios.append(geometric_mean(ratio(function, points, seed) for seed in seeds))
            print(f"{name}, {points} points per input: {ratios[-1]:.2f}")
    print(f"RMSE over kriging's: {geometric_mean(ratios):.2f}")


def ordered(*files: str) -> None:
    """The last 30% of each table, against ridge regression on the same scaled inputs."""
    ratios = []
    for file, _, target in (each.partition("=") for each in files):
        settings = Settings(data=file, split="time", **({"target": target} if target else {}))
        run = run_experiment(*load_data(settings), settings)
        x, new = (run.model.encoder.apply(rows.x) for rows in (run.train, run.test))
        ridge = RidgeCV(np.logspace(-3, 3, 13)).fit(x, run.train.y).predict(new)
        ratios.append(run.metrics["test"]["rmse"] / root_mean_squared_error(run.test.y, ridge))
        print(f"{file}: {ratios[-1]:.2f}")
    print(f"RMSE over ridge regression's: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    {"rare": rare, "few": few, "designs": designs, "ordered": ordered}[sys.argv[1]](*sys.argv[2:])
