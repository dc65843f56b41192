"""What a scikit-learn user would run instead: peers.py PEER TASK TRAIN.csv TEST.csv

Prints the test accuracy or R². `svm` searches a 7 by 7 grid by 5 folds on at most 2,000 rows
and refits on all; `forest` and `boosting` are at their defaults. Each imports only its own
model, so that it can be timed fairly as a whole process.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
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

    family = {"forest": "RandomForest", "boosting": "HistGradientBoosting"}[peer]
    return getattr(ensemble, family + ("Classifier" if classes else "Regressor"))(random_state=0)


def main(peer: str, task: str, *files: str) -> None:
    classes = task == "classification"
    train, test = map(pd.read_csv, files)
    y, test_y = train.pop("target"), test.pop("target")
    if not classes:
        y, test_y = ((values - y.mean()) / y.std(ddof=0) for values in (y, test_y))
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (one_hot, make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
    )
    x = encoder.fit_transform(train)
    model = svm(x, y, classes) if peer == "svm" else trees(peer, classes)
    print(model.fit(x, y).score(encoder.transform(test), test_y))


if __name__ == "__main__":
    main(*sys.argv[1:])
