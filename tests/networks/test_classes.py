import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from psorbf.networks.classes import calibrate, decode, probabilities


def test_the_largest_output_wins_and_the_first_of_equals():
    assert decode(np.array([[0.4, 0.3, 0.3], [0.1, 0.4, 0.4], [-1, -2, -0.5]])).tolist() == [
        0,
        1,
        2,
    ]


def test_one_output_is_cut_at_a_half():
    assert decode(np.array([[-0.3], [0.5], [0.51], [1.7]])).tolist() == [0, 0, 1, 1]


def test_probabilities_agree_with_the_label_even_for_wild_outputs():
    outputs = np.random.default_rng(0).normal(size=(50, 4)) * np.logspace(-3, 12, 50)[:, None]
    p = probabilities(outputs, 5.0)
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert (p.argmax(axis=1) == decode(outputs)).all()


def test_calibration_finds_the_least_log_loss():
    rng = np.random.default_rng(0)
    outputs = rng.normal(size=(4000, 3))
    labels = (probabilities(outputs, 2.5).cumsum(axis=1) < rng.random((4000, 1))).sum(axis=1)
    slow = minimize_scalar(
        lambda a: -np.log(probabilities(outputs, a)[np.arange(4000), labels]).sum(),
        bounds=(0.1, 10),
    )
    assert calibrate(outputs, labels, np.ones(4000)) == pytest.approx(slow.x, rel=0.01)


def test_faultless_outputs_do_not_give_certainty():
    labels = np.arange(20) % 2
    outputs = labels[:, None].astype(float)
    p = probabilities(outputs, calibrate(outputs, labels, np.ones(20)))
    assert p.max() == pytest.approx(21 / 22, abs=1e-3)
