import numpy as np
import pytest
from sklearn import ensemble
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR

from psorbf.data.folds import NEVER, Folds
from psorbf.networks.classes import decode, encode
from psorbf.networks.problem import Problem
from psorbf.rivals import kernels
from psorbf.rivals.bp import Bp
from psorbf.rivals.kernels import Grnn, Svm
from psorbf.rivals.linear import Elm, Linear, Pls
from psorbf.rivals.search import best_of, grid_search, predict
from psorbf.rivals.trees import Boosting, Forest

ROWS = 60
X, NEW = np.vsplit(np.random.default_rng(0).normal(size=(ROWS + 20, 4)), [ROWS])
Y = np.column_stack([np.sin(X[:, 0]) + X[:, 1], X[:, 2] ** 2])
LABELS = np.digitize(X[:, 0] + X[:, 1] ** 2, [0.3, 1.3])
THIRDS = Folds(np.arange(ROWS)[None] % 3)


def values(y=Y, folds=THIRDS):
    return Problem(X, y, np.ones(y.shape[1]), None, np.ones(ROWS), folds)


def classes(labels=LABELS, count=3, weights=1.0):
    targets = encode(labels, count)
    return Problem(X, targets, np.ones(targets.shape[1]), labels, weights * np.ones(ROWS), THIRDS)


def plain_grnn(sigma):
    responses = np.exp(-((NEW[:, None] - X) ** 2).sum(axis=2) / (2 * sigma**2))
    return responses @ Y / responses.sum(axis=1, keepdims=True)


def each_target(model):
    return np.column_stack([model.fit(X, y).predict(NEW) for y in Y.T])


def plain_boosting(rounds):
    options = {"max_leaf_nodes": 4, "min_samples_leaf": 2, "l2_regularization": 1}
    return each_target(ensemble.HistGradientBoostingRegressor(max_iter=rounds, **options))


@pytest.mark.parametrize(
    ("kind", "fixed", "key", "path", "plain"),
    [
        (Linear, {}, "penalty", [100.0, 0.1], lambda a: Ridge(a).fit(X, Y).predict(NEW)),
        (
            Pls,
            {},
            "components",
            [1, 3],
            lambda n: PLSRegression(n, scale=False).fit(X, Y).predict(NEW),
        ),
        (Svm, {"C": 3}, "gamma", [0.1, 1], lambda gamma: each_target(SVR(C=3, gamma=gamma))),
        (Grnn, {}, "sigma", [0.5, 2], plain_grnn),
        (Boosting, {"leaves": 4}, "rounds", [25, 50], plain_boosting),
    ],
)
def test_shared_work_gives_what_separate_fits_give(kind, fixed, key, path, plain):
    outputs = predict(kind, values(), NEW, [fixed | {key: step} for step in path], 0)
    np.testing.assert_allclose(
        outputs, [plain(step) for step in path], atol=2e-3 if kind is Svm else 1e-8
    )


@pytest.mark.parametrize(("kind", "params"), [(Svm, {"C": 1, "gamma": 1}), (Grnn, {"sigma": 1})])
def test_distances_too_many_to_hold_give_the_same(kind, params, monkeypatch):
    whole = predict(kind, classes(), NEW, [params], 0)
    monkeypatch.setattr(kernels, "MOST_CELLS", 7 * ROWS)
    np.testing.assert_allclose(predict(kind, classes(), NEW, [params], 0), whole, atol=1e-6)


def test_the_search_scores_as_scikit_learns_does():
    problem = classes()
    best = best_of(*grid_search(Svm, problem, 0), problem)
    splits = [(np.flatnonzero(fold.train), np.flatnonzero(fold.held_out)) for fold in THIRDS]
    plain = GridSearchCV(SVC(break_ties=True), Svm.grids(problem), cv=splits).fit(X, LABELS)
    at_best = plain.cv_results_["mean_test_score"][plain.cv_results_["params"].index(best)]
    assert at_best == pytest.approx(plain.best_score_)


def test_past_only_folds_never_learn_from_later_rows():
    folds = Folds(np.repeat([NEVER, 0, 1], 20)[None], is_past_only=True)
    changed = Y + 9 * (np.arange(ROWS) >= 20)[:, None]
    before, after = (grid_search(Linear, values(y, folds), 0)[1] for y in (Y, changed))
    np.testing.assert_array_equal(before[:, :, 20:40], after[:, :, 20:40])
    assert not np.allclose(before[:, :, 40:], after[:, :, 40:])


def middle_of_the_grid(kind, problem):
    return {key: each[len(each) // 2] for key, each in kind.grids(problem)[0].items()}


every_rival = pytest.mark.parametrize("kind", [Linear, Pls, Svm, Bp, Elm, Grnn, Forest, Boosting])
quietly = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@every_rival
@quietly
def test_a_class_that_the_training_rows_lack_is_never_predicted(kind):
    problem = classes(2 * (X[:, 0] > 0))
    (outputs,) = predict(kind, problem, X, [middle_of_the_grid(kind, problem)], 0)
    assert (decode(outputs) == problem.labels).mean() > 0.85
    assert 1 not in decode(outputs)


@every_rival
@quietly
def test_class_weights_count(kind):
    labels = (np.random.default_rng(1).random(ROWS) < 0.4).astype(int)
    params = middle_of_the_grid(kind, classes(labels, 2)) | {Forest: {"min_samples_leaf": 5}}.get(
        kind, {}
    )
    light, heavy = (
        predict(kind, classes(labels, 2, np.where(labels, weight, 1)), NEW, [params], 0).mean()
        for weight in (0.1, 10)
    )
    assert heavy > light


def test_logistic_regression_minimises_the_weighted_loss_with_its_penalty():
    labels, weights = LABELS.clip(max=1), 1.0 + (LABELS == 0)
    outputs = predict(Linear, classes(labels, 2, weights), X, [{"penalty": 10.0}], 0).ravel()
    slopes = np.linalg.lstsq(np.c_[X, np.ones(ROWS)], np.log(outputs / (1 - outputs)))[0][:-1]
    np.testing.assert_allclose(X.T @ (weights * (labels - outputs)), 10 * slopes, atol=0.02)
