import logging

import numpy as np
import pytest
from scipy.optimize import Bounds, rosen

import psorbf
from psorbf import UserError, minimize
from psorbf.config.optimizers import OPTIMIZERS

SQUARE = [(-5, 5), (-5, 5)]


def bowl(x, center=1.5):
    return ((x - center) ** 2).sum(axis=-1)


@pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])
def test_the_defaults_find_known_minima(optimizer):
    valley = minimize(lambda x: rosen(x.T), SQUARE, optimizer, batched=True)
    np.testing.assert_allclose(valley.x, 1, atol=1e-3)
    assert minimize(bowl, [(-100, 100)] * 10, optimizer, batched=True).fun < 1e-12


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("batched", [False, True])
def test_a_function_may_spoil_its_argument(optimizer, batched):
    def spoiling(x):
        value = bowl(x)
        x[:] = 99
        return value

    clean = minimize(bowl, SQUARE, optimizer, iterations=5)
    spoiled = minimize(spoiling, SQUARE, optimizer, iterations=5, batched=batched)
    assert spoiled.history == clean.history
    assert spoiled.fun == bowl(spoiled.x)


def test_the_seed_and_the_settings_decide_the_result():
    def history(**settings):
        return minimize(bowl, SQUARE, iterations=np.int64(9), **settings).history

    assert history(seed=3) == history(seed=np.random.default_rng(3)) != history(seed=4)
    assert history(pso={"c1": 1.5}) == history() != history(pso={"c1": 0.5})


def test_scipys_bounds_arguments_and_names():
    found = minimize(bowl, Bounds([-5, 2], [5, 2]), args=(-1,), swarm_size=10, iterations=80)
    np.testing.assert_allclose(found.x, [-1, 2], atol=1e-4)
    assert (found.nfev, found.nit, found.success) == (810, 80, True)
    assert minimize(bowl, SQUARE, x0=[1.5, 1.5], tolerance=1e-9).nit == 0


def test_the_callback_sees_each_iteration_and_can_stop():
    steps = []

    def watch(step):
        steps.append(step)
        if step.iteration == 3:
            raise StopIteration

    found = minimize(bowl, SQUARE, swarm_size=4, callback=watch)
    assert [step.evaluations for step in steps] == [4, 8, 12, 16]
    assert [step.fun for step in steps] == found.history
    assert (found.stopped, found.success) == ("callback", False)


def test_nan_is_worst_and_nothing_else_is_an_error():
    found = minimize(lambda x: np.nan if x[0] > 0 else bowl(x), SQUARE, iterations=100)
    np.testing.assert_allclose(found.x, [0, 1.5], atol=1e-2)
    with pytest.raises(UserError, match="NaN or infinity at all 100 points"):
        minimize(lambda x: np.nan, SQUARE, max_evaluations=100)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bounds": (-5, 5)}, "pair of numbers for each dimension"),
        ({"bounds": []}, "pair of numbers for each dimension"),
        ({"bounds": [(0, None)]}, "pair of numbers for each dimension"),
        ({"bounds": [(0, 1), (2, 1)]}, r"bounds\[1\] is \(2, 1\)"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"x0": [0, 9]}, "x0 should be a point inside"),
        ({"optimizer": "bees"}, "one of pso, qpso"),
        ({"pso": {"c3": 1}}, "Unknown setting 'pso.c3'"),
        ({"f": lambda x: x}, "one real number per point"),
        ({"f": lambda x: None}, "one real number per point"),
        ({"f": np.sum, "batched": True}, "one real number per row"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(UserError, match=message):
        minimize(**{"f": bowl, "bounds": SQUARE} | given)


def test_there_are_no_side_effects(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.chdir(tmp_path)
    with caplog.at_level(logging.DEBUG):
        psorbf.minimize(bowl, SQUARE, iterations=2)
    assert (list(tmp_path.iterdir()), capsys.readouterr(), caplog.text) == ([], ("", ""), "")
