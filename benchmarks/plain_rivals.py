"""The rivals' searches as a plain scikit-learn script: plain_rivals.py TASK DATA.csv SEEDS CORES

The grids are those of docs/rivals.md, and the seeds are shared out among the cores. Prints each
model's mean test accuracy or R².
"""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn import ensemble, linear_model, neighbors, neural_network, svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale

PENALTIES = 10.0 ** np.arange(-6, 5)


class RandomUnits(TransformerMixin, BaseEstimator):
    def __init__(self, units: int = 100, gain: float = 1) -> None:
        self.units, self.gain = units, gain

    def fit(self, x: Any, y: Any) -> RandomUnits:
        shape = x.shape[1] + 1, self.units
        self.drawn_ = np.random.default_rng(0).uniform(-self.gain, self.gain, shape)
        return self

    def transform(self, x: Any) -> Any:
        return special.expit(x @ self.drawn_[1:] / x.shape[1] ** 0.5 + self.drawn_[0])


class PlsClassifier(PLSRegression):
    def fit(self, x: Any, y: Any) -> Any:
        return super().fit(x, np.eye(y.max() + 1)[y])

    def score(self, x: Any, y: Any) -> float:
        return np.mean(self.predict(x).argmax(axis=1) == y)


def gaussian(sigma: float) -> Any:
    return lambda d: np.exp((d.min(axis=1, keepdims=True) ** 2 - d**2) / (2 * sigma**2))


def searches(classes: bool, rows: int, inputs: int) -> dict[str, tuple[Any, list[dict[str, Any]]]]:
    kind = "Classifier" if classes else "Regressor"
    ridge = linear_model.RidgeClassifier() if classes else linear_model.Ridge()
    gammas = 4.0 ** np.arange(-4, 3) / inputs
    sigmas = inputs**0.5 * 2 ** (-np.arange(17) / 2)
    trees = {"n_estimators": [50], "max_features": ["sqrt", 0.5] if classes else [1.0, 0.67, 0.34]}
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")
    return {
        "linear": (linear_model.LogisticRegression(max_iter=300), [{"C": 1 / PENALTIES[2:-1]}])
        if classes
        else (ridge, [{"alpha": PENALTIES}]),
        "pls": (
            (PlsClassifier if classes else PLSRegression)(scale=False),
            [{"n_components": range(1, min(inputs, 30) + 1)}],
        ),
        "svm": (svm.SVC(), [{"gamma": gammas, "C": 4.0 ** np.arange(-1, 6)}])
        if classes
        else (
            svm.SVR(),
            [{"gamma": gammas, "C": 3.0 ** np.arange(-2, 5)}, {"epsilon": [0.01, 0.03, 0.3]}],
        ),
        "bp": (
            getattr(neural_network, f"MLP{kind}")(
                hidden_layer_sizes=16, activation="tanh", solver="lbfgs", max_iter=300
            ),
            [{"alpha": [10, 1, 0.1, 0.001]}, {"hidden_layer_sizes": [4, 8, 32]}],
        ),
        "elm": (
            Pipeline([("layer", RandomUnits()), ("ridge", ridge)]),
            [
                {"layer__gain": [1, 2, 4, 8], "ridge__alpha": PENALTIES},
                {"layer__units": [20, 50, 200, 400], "ridge__alpha": PENALTIES},
            ],
        ),
        "grnn": (
            getattr(neighbors, f"KNeighbors{kind}")(rows * 4 // 5 - 1, algorithm="brute"),
            [{"weights": [gaussian(sigma) for sigma in sigmas]}],
        ),
        "forest": (getattr(ensemble, f"RandomForest{kind}")(), [trees, {"min_samples_leaf": [5]}]),
        "boosting": (
            boosting(
                min_samples_leaf=int(np.clip(rows // 50, 2, 20)),
                l2_regularization=1,
                early_stopping=False,
            ),
            [{"max_leaf_nodes": [4, 24], "max_iter": [25, 50, 100, 200]}],
        ),
    }


def scores(x: Any, y: Any, classes: bool, seed: int) -> dict[str, float]:
    warnings.simplefilter("ignore")
    strata = y if classes else None
    x, test_x, y, test_y = train_test_split(x, y, test_size=0.3, random_state=seed, stratify=strata)
    scaler = StandardScaler().fit(x)
    x, test_x, found = scaler.transform(x), scaler.transform(test_x), {}
    for name, (model, grids) in searches(classes, *x.shape).items():
        best = -np.inf
        for grid in grids:
            search = GridSearchCV(model, grid, cv=5, refit=False).fit(x, y)
            if search.best_score_ > best:
                best, model = search.best_score_, model.set_params(**search.best_params_)
        if name == "forest":
            model.set_params(n_estimators=300)
        found[name] = model.fit(x, y).score(test_x, test_y)
    return found


if __name__ == "__main__":
    task, file, seeds, cores = sys.argv[1:]
    table, classes = pd.read_csv(file), task == "classification"
    target = table.pop("target")
    y = pd.factorize(target)[0] if classes else scale(target)
    jobs = (delayed(scores)(table.to_numpy(), y, classes, seed) for seed in range(int(seeds)))
    print(pd.DataFrame(Parallel(int(cores))(jobs)).mean().round(4).to_dict())
