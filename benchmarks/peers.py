"""What a scikit-learn user would run instead: peers.py PEER TASK TRAIN.csv TEST.csv

Prints the test accuracy or R². `svm` searches a 7 by 7 grid by 5 folds on at most 2,000 rows
and refits on all; `forest`, `boosting` and `catboost` are at their defaults; `xrfm` takes the
best of eight settings on a fifth of the rows. The last two need `pip install catboost xrfm`.
Each imports only its own model, so that it can be timed fairly as a whole process.
"""

import sys
from contextlib import redirect_stdout
from itertools import product, starmap
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics import accuracy_score, r2_score
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SEARCH_ROWS = 2000


def svm(x: Any, y: Any, classes: bool) -> Any:
    from sklearn import model_selection as selection
    from sklearn.svm import SVC, SVR

    model = SVC() if classes else SVR()
    grid = {
        "C": np.geomspace(1 / 4, 1024, 7) if classes else np.geomspace(1 / 9, 81, 7),
        "gamma": np.geomspace(1 / 256, 16, 7) / x.shape[1],
    }
    folds = (selection.StratifiedKFold if classes else selection.KFold)(
        5, shuffle=True, random_state=0
    )
    scoring = "accuracy" if classes else "neg_mean_squared_error"
    if len(x) > SEARCH_ROWS:
        x, _, y, _ = selection.train_test_split(
            x, y, train_size=SEARCH_ROWS, random_state=0, stratify=y if classes else None
        )
    search = selection.GridSearchCV(model, grid, cv=folds, scoring=scoring, refit=False)
    return model.set_params(**search.fit(x, y).best_params_)


def trees(peer: str, classes: bool) -> Any:
    from sklearn import ensemble

    kind = "Classifier" if classes else "Regressor"
    if peer == "catboost":
        import catboost

        return getattr(catboost, "CatBoost" + kind)(
            verbose=0, thread_count=1, allow_writing_files=False
        )
    family = {"forest": "RandomForest", "boosting": "HistGradientBoosting"}[peer]
    return getattr(ensemble, family + kind)(random_state=0)


def xrfm(x: Any, y: Any, new: Any, classes: bool) -> Any:
    """Predictions for `new`."""
    import torch
    from sklearn.model_selection import train_test_split
    from xrfm import xRFM

    torch.manual_seed(0)
    x, new = x.astype("float32"), new.astype("float32")
    y = y if classes else y.astype("float32")[:, None]
    x, check_x, y, check_y = train_test_split(x, y, test_size=0.2, random_state=0)

    def fitted(exponent: float, diag: bool, reg: float) -> Any:
        kernel = {"kernel": "l2", "bandwidth": 10.0, "bandwidth_mode": "constant"}
        fit = {"iters": 5, "return_best_params": True, "early_stop_rfm": True, "verbose": False}
        settings = {
            "model": kernel | {"exponent": exponent, "diag": diag},
            "fit": fit | {"reg": reg},
        }
        metric = "brier" if classes else "mse"
        model = xRFM(settings, device="cpu", tuning_metric=metric, verbose=False, random_state=0)
        model.fit(x, y, check_x, check_y)
        outputs = model.predict_proba(check_x) if classes else model.predict(check_x)
        wanted = np.eye(outputs.shape[1])[check_y] if classes else check_y
        return np.square(outputs - wanted).mean(), model.predict(new)

    with redirect_stdout(sys.stderr):
        tried = starmap(fitted, product((1.0, 1.4), (False, True), (1e-3, 0.1)))
        return min(tried, key=lambda pair: pair[0])[1]


def main(peer: str, task: str, *files: str) -> None:
    classes = task == "classification"
    train, test = map(pd.read_csv, files)
    y, test_y = train.pop("target"), test.pop("target")
    if classes:
        y, test_y = (np.searchsorted(np.unique(y), values) for values in (y, test_y))
    else:
        y, test_y = ((values - y.mean()) / y.std(ddof=0) for values in (y, test_y))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (one_hot, make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
    )
    x, new = encoder.fit_transform(train), encoder.transform(test)
    if peer == "xrfm":
        predicted = xrfm(x, np.asarray(y), new, classes)
    else:
        model = svm(x, y, classes) if peer == "svm" else trees(peer, classes)
        predicted = model.fit(x, y).predict(new)
    print((accuracy_score if classes else r2_score)(test_y, np.ravel(predicted)))


if __name__ == "__main__":
    main(*sys.argv[1:])
