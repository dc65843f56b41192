"""Each numerical shortcut of the evolved network against its slow twin."""

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

from psorbf.data.folds import draw_folds, stratified_order
from psorbf.networks.evolved.descent import Descent
from psorbf.networks.evolved.fitness import SearchedWeights, SolvedWeights
from psorbf.networks.evolved.hidden import HiddenLayer, cluster_centers
from psorbf.networks.evolved.particle import Layout
from psorbf.networks.evolved.polish import Polisher
from psorbf.networks.evolved.ridge import WEIGHT_SIZE, Ridge
from psorbf.networks.evolved.validation import CrossValidation
from psorbf.networks.problem import Problem

ROWS, INPUTS, OUTPUTS, UNITS = 43, 3, 2, 4


def make_problem(folds=5, repeats=1, labels=None):
    rng = np.random.default_rng(0)
    rows = ROWS if labels is None else len(labels)
    x = rng.normal(size=(rows, INPUTS))
    weights = rng.uniform(0.5, 2, rows) if labels is None else np.ones(rows)
    return Problem(
        x=x,
        targets=np.sin(x[:, :OUTPUTS]) + 0.1 * rng.normal(size=(rows, OUTPUTS)),
        target_scale=np.full(OUTPUTS, 3.0),
        labels=labels,
        row_weights=weights / weights.mean(),
        folds=draw_folds(np.zeros(rows, dtype=np.intp), folds, repeats, rng),
    )


def make_swarm(searched_outputs=0):
    size = UNITS * (INPUTS + 2) + (UNITS + 1) * searched_outputs
    positions = np.random.default_rng(1).uniform(-0.5, 1, (6, size))
    return Layout(UNITS, INPUTS, searched_outputs).parts(positions)


def slow_responses(x, swarm):
    squared = ((x - swarm.centers[..., None, :]) ** 2).sum(axis=-1)
    sigma = np.exp(swarm.log_spreads)[..., None] / np.sqrt(2)
    return np.exp(-squared / (2 * sigma**2))


def slow_ridge(responses, targets, row_weights, ridge):
    """Weights with the bias last, by least squares on rows that stand for the penalty."""
    root, units = np.sqrt(row_weights)[:, None], len(responses)
    design = np.vstack([with_ones(responses) * root, np.sqrt(ridge) * np.eye(units, units + 1)])
    wanted = np.vstack([targets * root, np.zeros((units, targets.shape[1]))])
    return np.linalg.lstsq(design, wanted)[0]


def with_ones(responses):
    return np.column_stack([responses.T, np.ones(responses.shape[1])])


def test_a_particle_survives_being_taken_apart():
    position = np.arange(33.0)  # the paper's 8 units of one input and one output
    parts = Layout(8, 1, 1).parts(position)
    assert parts.weights[-1].tolist() == [32]
    assert np.array_equal(parts.position(), position)


@pytest.mark.parametrize(
    ("gates", "is_open"),
    [([0.2, 0, 0.1], [True, False, True]), ([-0.2, -0.1, -0.1], [False, True, False])],
)
def test_positive_gates_are_open_and_never_none(gates, is_open):
    assert Layout(3, 1, 0).parts(np.array(gates + [0] * 6)).is_open.tolist() == is_open


@pytest.mark.parametrize("offset", [0, 1e6])
def test_responses(offset):
    x, swarm = make_problem().x, make_swarm()
    fast = HiddenLayer(x + offset).responses(swarm.centers + offset, swarm.log_spreads)
    assert fast == pytest.approx(slow_responses(x, swarm), abs=1e-8)


def test_batched_weights_and_their_ridge():
    problem = make_problem()
    targets, row_weights = problem.targets, problem.row_weights
    responses = slow_responses(problem.x, make_swarm())
    responses[:, 1] = 0
    solution = Ridge(targets, row_weights).solve(responses)
    variance = np.diag(np.cov(targets.T, aweights=row_weights, ddof=0)).mean()
    for index, each in enumerate(responses):
        slow = slow_ridge(each, targets, row_weights, solution.ridge[index])
        assert np.vstack([solution.weights[index], solution.bias[index]]) == pytest.approx(slow)
        mse = (row_weights @ (with_ones(each) @ slow - targets) ** 2).mean() / ROWS
        assert solution.ridge[index] == pytest.approx(mse / (WEIGHT_SIZE**2 * variance))


@pytest.mark.parametrize(("folds", "repeats"), [(2, 1), (5, 3), (ROWS - 1, 1), (ROWS, 2)])
def test_held_out_outputs_match_refitting(folds, repeats):
    problem = make_problem(folds, repeats)
    responses, ridges = slow_responses(problem.x, make_swarm())[:2], np.array([1e-3, 0.5])
    fast = CrossValidation(problem).held_out(responses, ridges)
    for network, repeat, fold in np.ndindex(2, repeats, folds):
        inside, each = problem.folds.of_row[repeat] == fold, responses[network]
        slow = slow_ridge(each, problem.targets, problem.row_weights * ~inside, ridges[network])
        assert fast[network, repeat, inside] == pytest.approx(with_ones(each)[inside] @ slow)


def test_searched_fitness_is_the_training_mse_in_the_targets_units():
    problem, swarm = make_problem(), make_swarm(OUTPUTS)
    responses = slow_responses(problem.x, swarm)
    errors = SearchedWeights(problem, problem).evaluate(swarm, responses).error
    for error, each, weights in zip(errors, responses, swarm.weights, strict=True):
        squared = (3 * (with_ones(each) @ weights - problem.targets)) ** 2
        assert error == pytest.approx(np.average(squared.mean(axis=1), weights=problem.row_weights))


def test_solved_fitness_is_the_cross_validated_mse_with_a_price():
    problem, swarm = make_problem(repeats=2), make_swarm()
    fitness, responses = SolvedWeights(problem, problem), slow_responses(problem.x, swarm)
    plain, priced = (
        problem.score(fitness.outputs(swarm, responses)),
        fitness.evaluate(swarm, responses),
    )
    each = 2 + INPUTS * np.log(1 + (problem.typical_distance / np.exp(swarm.log_spreads)) ** 2)
    price = 1 + (each * swarm.is_open).sum(axis=1) / (ROWS * OUTPUTS)
    assert priced.score == pytest.approx(plain.score)
    assert priced.error == pytest.approx(plain.error * price)


def test_polish_gradient_matches_finite_differences():
    problem = make_problem()
    loss = Polisher(problem).loss_without(problem.folds.of_row[0] == 0)
    point = np.random.default_rng(2).uniform(-0.3, 0.6, UNITS * (INPUTS + 1))
    steps = 1e-6 * np.eye(len(point))
    slow = [(loss(point + step)[0] - loss(point - step)[0]) / 2e-6 for step in steps]
    assert loss(point)[1] == pytest.approx(slow, abs=1e-6)


@pytest.mark.parametrize("wall", [2.0, 0.6])
def test_descent_reaches_scipys_minimum(wall):
    start, lower, upper = np.full(4, -1.0), np.full(4, -2.0), np.full(4, wall)
    descent = Descent(lambda x: (rosen(x), rosen_der(x), None), start, lower, upper)
    for _ in range(300):
        descent.advance()
    slow = minimize(rosen, start, jac=rosen_der, bounds=[(-2, wall)] * 4, tol=1e-14)
    assert descent.x == pytest.approx(slow.x, abs=1e-5)


def test_a_sample_keeps_rare_classes_and_each_class_keeps_its_weight():
    problem = make_problem(labels=np.repeat([0, 1], [997, 3]))
    order = stratified_order(np.arange(1000), problem.labels, np.random.default_rng(0), least=10)
    sample = problem.sampled(order[:100])
    assert np.bincount(sample.labels).tolist() == [97, 3]
    assert np.bincount(sample.labels, sample.row_weights) == pytest.approx([99.7, 0.3])


def test_cluster_centers_are_the_means_of_separate_clouds():
    x = np.array([[0.0], [1], [2], [10], [11], [12]])
    assert sorted(cluster_centers(x, 2, np.random.default_rng(0))[:, 0]) == pytest.approx([1, 11])
