"""Each shortcut of the adaptive network beside a slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs, make_trainer, wave
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from psorbf.data.folds import NEVER, Folds
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.blend import Blender
from psorbf.networks.adaptive.cross_validator import neighbourhoods
from psorbf.networks.adaptive.distances import LINEAR_MODEL, plain_kernel
from psorbf.networks.adaptive.gradient import BatchLoss
from psorbf.networks.adaptive.hinge import relaxed_targets
from psorbf.networks.adaptive.kernel import KernelParams, typical_size
from psorbf.networks.adaptive.kernel_ridge import KernelRidge, solve
from psorbf.networks.adaptive.kriging import Likelihood
from psorbf.networks.adaptive.learned_metric import LearnedMetric
from psorbf.networks.adaptive.learning import Adam
from psorbf.networks.adaptive.loss import Calibration
from psorbf.networks.adaptive.nystrom import NormalEquations
from psorbf.networks.adaptive.relevance import changes
from psorbf.networks.adaptive.whitening import whitened
from psorbf.networks.classes import per_class
from psorbf.networks.network import Metric, Network, Units
from psorbf.workers import Workers

ROWS = np.arange(24)
FOLDS = {
    "loo": Folds(ROWS[None], are_rows_independent=True),
    "uneven": Folds(np.array([np.sqrt(ROWS).astype(int), ROWS % 13])),
    "last rows": Folds(np.where(ROWS < 15, NEVER, ROWS % 5)[None]),
    "past": Folds(ROWS[None] // 6 - 1, is_past_only=True),
    "shuffled past": Folds(ROWS[None] % 4 - 1, is_past_only=True),
}


def problem_of(classes, rows=24, seed=0, folds="loo"):
    x, y = blobs(rows, classes, 3, seed, gap=0.7) if classes else wave(rows, 3, seed)
    problem = make_trainer(x, y, spread=1).scaled
    weights = np.random.default_rng(seed).uniform(0.5, 2, rows)
    return replace(
        problem, row_weights=weights, folds=FOLDS[folds] if rows == 24 else problem.folds
    )


def kernel_of(problem, params, norm=2):
    return replace(plain_kernel(problem, None), params=params, norm=norm)


def responses(a, b, params, norm=2):
    squares = cdist(a, b, "sqeuclidean" if norm == 2 else "cityblock")
    return np.exp(-((np.sqrt(squares) / params.spread) ** params.shape))


def gram(problem, params, norm=2, z=None):
    z = problem.x if z is None else z
    return responses(z, z, params, norm) + params.slope_variance * problem.x @ problem.x.T


def refitted(problem, kernel, penalty):
    """Each fold solves the bordered system of kernel ridge regression with a free bias."""
    outputs = np.zeros((problem.folds.repeats, *problem.targets.shape))
    for repeat, train, rows in problem.folds:
        bordered = np.pad(
            kernel + np.diag(penalty / problem.row_weights), (0, 1), constant_values=1
        )
        bordered[-1, -1], kept = 0, np.append(train, True)
        targets = np.pad(problem.targets[train], ((0, 1), (0, 0)))
        weights = np.linalg.solve(bordered[kept][:, kept], targets)
        outputs[repeat, rows] = bordered[:-1][rows][:, kept] @ weights
    return outputs[problem.folds.is_held_out]


def slope_of(function, at, step=1e-5):
    slopes = np.zeros_like(at)
    for index in np.ndindex(at.shape):
        nudge = np.zeros_like(at)
        nudge[index] = step
        slopes[index] = (function(at + nudge) - function(at - nudge)) / (2 * step)
    return slopes


@given(
    seed=st.integers(0, 100),
    classes=st.sampled_from([0, 2, 3]),
    params=st.builds(
        KernelParams,
        st.floats(0.1, 5),
        st.floats(0.8, 2),
        st.sampled_from([1e-6, 1e-3, 0.05, 2]),
        st.sampled_from([0, 1, 100]),
    ),
    folds=st.sampled_from(list(FOLDS)),
    norm=st.sampled_from([1, 2]),
)
def test_one_factor_gives_the_outputs_of_refitting_each_fold(seed, classes, params, folds, norm):
    problem = problem_of(classes, seed=seed, folds=folds)
    fast = KernelRidge(kernel_of(problem, params, norm), problem).held_out(params)
    slow = refitted(problem, gram(problem, params, norm), params.penalty)
    np.testing.assert_allclose(fast[problem.folds.is_held_out], slow, atol=0.01, rtol=0.01)


def test_the_linear_model_is_ridge_regression_with_more_rows_than_one_strip():
    problem = problem_of(0, rows=200)
    fast = KernelRidge(LINEAR_MODEL, problem).held_out(LINEAR_MODEL.params)[0]
    slow = refitted(problem, problem.x @ problem.x.T, c.LINEAR_MODEL_PENALTY)
    np.testing.assert_allclose(fast, slow, atol=1e-3)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("folds", "norm", "ridge"),
    [("loo", 2, 1e-5), ("loo", 1, 0.1), ("last rows", 2, 0.1), ("shuffled past", 1, 0.1)],
)
def test_the_gradient_matches_finite_differences(classes, folds, norm, ridge):
    problem, batch_loss = problem_of(classes, folds=folds), BatchLoss()
    params, scored = (
        KernelParams(0.9, 1.4, ridge, 0 if classes else 2),
        problem.folds.is_held_out[0],
    )
    found, truth = batch_loss.gradient(problem, problem.x, params, norm), problem.take(scored)

    def loss(z, params):
        kernel = gram(problem, params, norm, z)
        if folds == "loo" and not classes:  # the likelihood of contrasts, which have no bias
            contrasts = np.diff(np.eye(24), axis=0)
            matrix = (
                contrasts @ (kernel + np.diag(params.penalty / problem.row_weights)) @ contrasts.T
            )
            y = contrasts @ problem.targets[:, 0]
            return (23 * np.log(y @ np.linalg.solve(matrix, y)) + np.linalg.slogdet(matrix)[1]) / 2
        outputs = refitted(problem, kernel, params.penalty)
        if not classes:
            return truth.rows * np.log(np.square(outputs - truth.targets).sum()) / 2
        p = np.exp(log_softmax(batch_loss.calibration.logits(outputs), axis=0))
        return -truth.row_weights @ np.log(p[truth.labels, np.arange(truth.rows)] + c.LABEL_DOUBT)

    direction = np.random.default_rng(0).normal(size=(4, *problem.x.shape))
    by_z = slope_of(lambda t: loss(problem.x + np.tensordot(t, direction, 1), params), np.zeros(4))
    by_params = slope_of(lambda step: loss(problem.x, params.moved(step)), np.zeros(4))
    np.testing.assert_allclose(np.tensordot(direction, found.z), by_z, rtol=5e-3, atol=5e-3)
    np.testing.assert_allclose(found.params, by_params, rtol=5e-3, atol=5e-3)


@pytest.mark.parametrize(("norm", "name"), [(1, "cityblock"), (2, "sqeuclidean")])
def test_the_typical_size_is_the_mean_over_all_pairs(norm, name):
    z = np.random.default_rng(0).lognormal(size=(9, 2))
    size, by_z = typical_size(z, norm)
    assert cdist(z / size, z / size, name).mean() == pytest.approx(1)
    slow = slope_of(lambda z: np.log(typical_size(z, norm)[0]), z)
    np.testing.assert_allclose(by_z, slow, atol=1e-7)


@pytest.mark.parametrize(("ranking", "rotates"), [(0.5, True), (0.8, False), (None, True)])
def test_a_metric_has_the_right_gradient_and_stored_form(ranking, rotates):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(size=40), rng.integers(3, size=40), np.arange(40) % 2])
    family, pull = LearnedMetric(x, ranking, rotates, 2, False), rng.normal(size=x.shape)
    parameters = {key: v + 0.3 * rng.normal(size=v.shape) for key, v in family.start().items()}

    def loss(parameters):
        sizes = parameters | {"width": parameters["width"] - parameters["width"].mean()}
        scales = {"mix": x.shape[1]}
        prior = sum(scales.get(k, 1) * c.PRIORS.get(k, 0) * (v**2).sum() for k, v in sizes.items())
        return (family.forward(parameters, x)[0] * pull).sum() + prior / 2

    z, parts = family.forward(parameters, x)
    for key, found in family.backward(parameters, parts, pull).items():
        slow = slope_of(lambda v, key=key: loss(parameters | {key: v}), np.array(parameters[key]))
        np.testing.assert_allclose(found, slow, atol=1e-5)
    stored = family.metric(parameters).apply(x)
    np.testing.assert_allclose(cdist(stored, stored), cdist(z, z), atol=1e-9)


def test_adam_steps_by_the_rate_while_the_slope_holds_and_less_once_it_wavers():
    adam, steady = Adam(), np.array([1e4, -1e6, 0.003])
    for _ in range(3):
        np.testing.assert_allclose(
            adam.moves({"width": steady}, 0.1)["width"], [-0.1, 0.1, -0.001], rtol=0.01
        )
    assert np.abs(adam.moves({"width": -steady}, 0.1)["width"]).max() < 0.03
    turn = Adam().moves({"mix": np.array([[3.0, 0], [0, -4]])}, 1)["mix"]
    assert turn[0, 0] / turn[1, 1] == pytest.approx(-3 / 4)


def test_whitening_makes_each_class_round():
    labels = np.arange(3000) % 2
    x = np.random.default_rng(0).normal(size=(3000, 2)) @ [[1, 0.8], [0, 0.6]]
    problem = make_trainer(x + 5 * labels[:, None] * [1, -1], labels, spread=1).scaled
    family = LearnedMetric(problem.x, None, True, 2, True)
    z = family.metric(whitened(family, problem)).apply(problem.x)
    smallest, largest = np.linalg.eigvalsh(np.cov(z[::2].T))
    assert largest / smallest < 1.3  # it was 9


def test_relaxed_targets_give_the_least_squared_hinge_loss():
    problem, params = replace(problem_of(2, rows=60), floor=None), KernelParams(1, 2, 0.1, 0)
    kernel, y = gram(problem, params), problem.targets[:, 0]

    def loss(unknowns):
        weights = unknowns[1:]
        short = np.maximum((2 * y - 1) * (y - kernel @ weights - unknowns[0]), 0)
        return problem.row_weights @ short**2 + params.penalty * weights @ kernel @ weights

    factor = KernelRidge(kernel_of(problem, params), problem).factor(params)
    plain, relaxed = (
        np.concatenate(solve(factor, targets)[::-1], axis=None)
        for targets in (problem.targets, relaxed_targets(factor, problem, 60))
    )
    least = minimize(loss, relaxed, options={"maxiter": 60}).fun
    assert loss(relaxed) - least < 0.1 * (loss(plain) - least)
    assert (relaxed_targets(factor, problem, 40)[40:] == problem.targets[40:]).all()


def test_relaxed_targets_of_many_classes_keep_the_margin_at_the_least_cost():
    problem, params = problem_of(3, rows=30), KernelParams(1, 2, 0.1, 0)
    factor = KernelRidge(kernel_of(problem, params), problem).factor(params)
    projection, is_own = solve(factor, np.eye(30))[0], problem.targets > 0

    def cost(flat):
        return np.vdot(flat, projection @ flat.reshape(30, 3))

    def room(flat):
        targets = flat.reshape(30, 3)
        return (targets[is_own][:, None] - targets)[~is_own] - 1

    plain, relaxed = problem.targets.ravel(), relaxed_targets(factor, problem, 30).ravel()
    least = minimize(cost, plain, constraints={"type": "ineq", "fun": room}).fun
    assert room(relaxed).min() > -1e-9
    assert cost(relaxed) - least < 0.05 * (cost(plain) - least)


@pytest.mark.parametrize("classes", [2, 4])
def test_calibration_finds_the_least_log_loss(classes):
    rng = np.random.default_rng(0)
    labels = np.maximum(np.arange(400) % 20 - 20 + classes, 0)
    problem = make_trainer(rng.normal(size=(400, 2)), labels, spread=1).problem
    outputs = 0.1 * problem.targets + rng.normal(0.05, 0.06, problem.targets.shape)
    softened = per_class(problem.targets).T * (1 - 1 / 400) + 1 / 400 / classes

    def loss(values):
        logs = log_softmax(Calibration(values[0], values[1:]).logits(outputs), axis=0)
        return c.SHIFT_PRIOR * np.square(values[1:] / values[0]).sum() / 2 - (softened * logs).sum()

    found = Calibration.fit(outputs, problem)
    values = np.append(found.slope, found.intercepts)
    assert loss(values) < minimize(loss, values).fun + 0.05
    shifted = Calibration(found.slope, 0 * found.intercepts).logits(outputs + found.shift)
    np.testing.assert_allclose(np.diff(shifted, axis=0), np.diff(found.logits(outputs), axis=0))


@pytest.mark.parametrize(
    ("noises", "most", "wanted"),
    [
        ([1, 1, 9, 9], 3, [0.5, 0.5, 0, 0]),  # independent errors: by their inverse variances
        ([1, 2**0.5, 9, 9], 3, [2 / 3, 1 / 3, 0, 0]),
        ([1, 1.2, 1.2, 9], 1, [1, 0, 0, 0]),
        ([3, 9, 9, 0.1], 3, [1 / 6, 0, 0, 5 / 6]),  # the linear model never stands alone
    ],
)
def test_the_blend_favours_the_kernels_that_err_least(noises, most, wanted):
    problem = problem_of(0, rows=2000)
    errors = np.random.default_rng(0).normal(size=(4, 2000, 1)) * np.reshape(noises, (4, 1, 1))
    rows = np.ones(2000, bool)
    blender = Blender(problem.targets + errors, problem, most, np.zeros(2000, int))
    np.testing.assert_allclose(blender.shares(rows, 2000), wanted, atol=0.05)
    assert np.count_nonzero(blender.shares(~rows, 0)) == most + 1  # no evidence drops none


def test_one_period_of_large_errors_does_not_decide_the_blend():
    problem, periods = problem_of(0, rows=400), np.arange(400) // 100
    sizes = np.array([[1, 1e-6, 1e-6, 1e-6], [0.3, 1e-3, 1e-3, 1e-3], [2, 2, 2, 2]])[:, periods]
    outputs = problem.targets + (np.random.default_rng(0).normal(size=(3, 400)) * sizes)[..., None]
    assert Blender(outputs, problem, 3, periods).shares(periods >= 0, 400).tolist() == [1, 0, 0]


def test_krigings_likelihood_and_slope_match_their_definitions():
    problem, point = problem_of(0), np.array([0.3, -0.5, 0.1, -3, -1])
    likelihood, contrasts = Likelihood(problem), null_space(np.ones((1, 24)))

    def misfit(at):
        z, y = problem.x * np.exp(at[:3]), contrasts.T @ problem.targets[:, 0]
        matrix = np.exp(-cdist(z, z, "sqeuclidean")) + np.exp(at[4]) * problem.x @ problem.x.T
        matrix = contrasts.T @ (matrix + np.diag(np.exp(at[3]) / problem.row_weights)) @ contrasts
        fit = 23 * np.log(y @ np.linalg.solve(matrix, y)) + np.linalg.slogdet(24 * matrix)[1]
        return (fit - 22 * np.log(24) + c.KRIGING_PRIOR * 3 * at[:3].var()) / 2

    assert likelihood.at(point).value == pytest.approx(misfit(point))
    np.testing.assert_allclose(likelihood.at(point).slope, slope_of(misfit, point), atol=1e-6)


def test_neighbourhoods_are_even_and_keep_clusters_together():
    x, labels = blobs(90, gap=30)
    x[:, 0] += 200 * labels
    parts = neighbourhoods(x, np.arange(90), 3)
    assert sorted(labels[rows].tolist() for rows in parts) == [[label] * 30 for label in range(3)]


def test_sums_over_blocks_solve_the_whole_ridge_problem():
    problem, params = problem_of(3, rows=5000), KernelParams(0.8, 1.5, 0.1, 2)
    equations = NormalEquations(kernel_of(problem, params), problem, np.arange(40), Workers(2))
    for rows in np.split(np.arange(5000), [4500]):
        equations.add(rows, lambda done: None)
    columns = np.column_stack([responses(problem.x, problem.x[:40], params), problem.x, [1] * 5000])
    prior = np.diag([0] * 40 + [1 / params.slope_variance] * 3 + [0])
    prior[:40, :40] = columns[:40, :40]
    weighted = columns.T * problem.row_weights
    slow = np.linalg.solve(weighted @ columns + params.penalty * prior, weighted @ problem.targets)
    np.testing.assert_allclose(equations.solve().outputs(problem.x), columns @ slow, atol=1e-6)


@pytest.mark.parametrize("norm", [1, 2])
def test_outputs_and_relevance_match_their_definitions(norm):
    rng = np.random.default_rng(0)
    x, others = rng.normal(size=(2, 15, 3)) + 1e3
    mix = rng.random((3, 3)) if norm == 2 else None
    metric = Metric(np.full((1, 3), 1e3), rng.random((1, 3)), np.array([1, 0.1, 2]), mix)
    centers, weights, linear = metric.apply(others[:6]), rng.random((6, 2)), rng.random((3, 2))
    network = Network(
        (Units(centers, np.full(6, 2.0), weights, 0.9, metric, norm),), np.ones(2), linear
    )
    distances = cdist(metric.apply(x), centers, "minkowski", p=norm)
    slow = np.exp(-((distances / 2) ** 0.9)) @ weights + x @ linear + 1
    np.testing.assert_allclose(network.outputs(x), slow, atol=1e-9)

    swapped = [network.outputs(np.where(one, others, x)) - slow for one in np.eye(3)]
    np.testing.assert_allclose(changes(network, x, others), swapped, atol=1e-6)
