import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from psorbf.experiment.metrics import class_metrics, regression_metrics, wilson_interval


def test_class_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=200)
    scores = np.round(rng.random((200, 3)) + 0.4 * np.eye(3)[true], 1)  # with ties
    predicted = scores.argmax(axis=1)
    ours = class_metrics(true, predicted, scores, ("a", "b", "c"))
    expected = {
        "accuracy": reference.accuracy_score(true, predicted),
        "balanced_accuracy": reference.balanced_accuracy_score(true, predicted),
        "macro_f1": reference.f1_score(true, predicted, average="macro"),
        "kappa": reference.cohen_kappa_score(true, predicted),
        "auc": reference.roc_auc_score(np.eye(3)[true], scores),
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)
    assert ours["confusion_matrix"] == reference.confusion_matrix(true, predicted).tolist()
    by_class = np.array(reference.precision_recall_fscore_support(true, predicted, average=None)).T
    np.testing.assert_allclose([list(v.values()) for v in ours["per_class"].values()], by_class)


def test_regression_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    true = rng.uniform(1, 2, (50, 2)) * [1, 100]
    predicted = true * rng.normal(1.05, 0.1, true.shape)
    ours = regression_metrics(true, predicted, ("a", "b"))
    assert ours["mse"] == pytest.approx(reference.mean_squared_error(true, predicted))
    assert ours["mae"] == pytest.approx(reference.mean_absolute_error(true, predicted))
    assert ours["mape"] == pytest.approx(reference.mean_absolute_percentage_error(true, predicted))
    assert ours["r2"] == pytest.approx(reference.r2_score(true, predicted))
    assert ours["per_target"]["b"]["mbe"] == pytest.approx((predicted - true)[:, 1].mean())
    assert ours["per_target"]["b"]["rmse"] == pytest.approx(
        reference.root_mean_squared_error(true[:, 1], predicted[:, 1])
    )


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (45, 54), (54, 54)])
def test_the_interval_is_wilsons(right, rows):
    expected = binomtest(right, rows).proportion_ci(method="wilson")
    assert wilson_interval(right / rows, rows) == pytest.approx(list(expected), abs=1e-12)
