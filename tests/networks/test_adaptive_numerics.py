"""Each shortcut of the adaptive network beside a slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs, make_trainer, wave
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from psorbf.data.folds import Folds
from psorbf.networks.adaptive import gradient as gradients
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.kernel_ridge import KernelRidge
from psorbf.networks.adaptive.kernels import Kernel
from psorbf.networks.adaptive.learned_metric import PRIORS, LearnedMetric
from psorbf.networks.adaptive.loss import brier_scores
from psorbf.networks.adaptive.nystrom import NormalEquations
from psorbf.networks.adaptive.relevance import relevance
from psorbf.networks.adaptive.whitening import whiten
from psorbf.networks.classes import probabilities
from psorbf.networks.network import Metric, Network, Units
from psorbf.workers import Workers


def sample_of(classes, rows=30, seed=0):
    x, y = blobs(rows, classes, 3, seed, gap=0.7) if classes else wave(rows, 3, seed)
    sample = make_trainer(x, y).sample
    weights = np.random.default_rng(seed).uniform(0.5, 2, rows)
    return replace(sample, weights=weights)


def responses(a, b, basis):
    return np.exp(-((cdist(a, b) / basis.spread) ** basis.shape))


def system(sample, basis):
    return responses(sample.x, sample.x, basis) + np.diag(basis.penalty / sample.weights)


def refitted(sample, basis, folds):
    outputs = np.empty_like(sample.targets)
    for fold in np.unique(folds):
        train = sample.take(np.flatnonzero(folds != fold))
        weights = np.linalg.solve(system(train, basis), train.targets)
        outputs[folds == fold] = responses(sample.x[folds == fold], train.x, basis) @ weights
    return outputs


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
    basis=st.builds(
        KernelParams, st.floats(0.1, 5), st.floats(0.8, 2), st.sampled_from([1e-6, 1e-3, 0.05, 2])
    ),
    folds=st.sampled_from([2, 7, 30]),
)
def test_one_factor_gives_the_outputs_of_refitting_each_fold(seed, classes, basis, folds):
    sample, fold_of_row = sample_of(classes, seed=seed), np.arange(30) % folds
    fast = KernelRidge(sample).solve(basis).held_out(Folds(fold_of_row[None]))[0]
    np.testing.assert_allclose(fast, refitted(sample, basis, fold_of_row), atol=5e-3)


def test_the_last_rows_can_be_scored_alone():
    sample, basis = sample_of(3, rows=250), KernelParams(1, 1.5, 0.01)
    folds = np.append(np.full(240, -1), [0, 0, 0, 1, 1, 2, 3, 4, 5, 5])
    fast = KernelRidge(sample).solve(basis).held_out(Folds(folds[None]))[0, -10:]
    np.testing.assert_allclose(fast, refitted(sample, basis, folds)[-10:], atol=1e-3)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("ridge", [1e-4, 0.1], ids=["double", "single"])
def test_the_gradient_matches_finite_differences(classes, ridge):
    sample, basis, rows = sample_of(classes, rows=20), KernelParams(0.9, 1.4, ridge), np.arange(20)
    inverse_temperature, _ = (
        brier_scores(refitted(sample, basis, rows), sample) if classes else (0, 0)
    )

    def loss(sample, basis):
        if classes:
            p = probabilities(refitted(sample, basis, rows) + sample.mean, inverse_temperature)
            return -sample.weights @ np.log(p[rows, sample.labels] + gradients.LABEL_DOUBT)
        matrix, targets = system(sample, basis), sample.targets[:, 0]
        return (
            20 * np.log(targets @ np.linalg.solve(matrix, targets)) + np.linalg.slogdet(matrix)[1]
        ) / 2

    found = gradients.gradient(sample, basis)
    by_x = slope_of(lambda x: loss(sample.at(x), basis), sample.x)
    by_basis = slope_of(lambda step: loss(sample, basis.moved_by_penalty(step)), np.zeros(3))
    np.testing.assert_allclose(found.x, by_x, rtol=2e-3, atol=2e-3)
    np.testing.assert_allclose(found.basis, by_basis, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(("bends", "rotates"), [(True, True), (True, False), (False, True)])
def test_a_ruler_has_the_right_gradient_and_stored_form(bends, rotates):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(size=40), rng.integers(3, size=40), np.arange(40) % 2])
    ruler, pull = LearnedMetric(x, bends, rotates), rng.normal(size=x.shape)
    parameters = {key: v + 0.3 * rng.normal(size=v.shape) for key, v in ruler.start().items()}

    def loss(parameters):
        sizes = parameters | {"width": parameters["width"] - parameters["width"].mean()}
        scales = {"mix": x.shape[1]}
        prior = sum(scales.get(k, 1) * PRIORS.get(k, 0) * (v**2).sum() for k, v in sizes.items())
        return (ruler.forward(parameters, x)[0] * pull).sum() + prior / 2

    z, parts = ruler.forward(parameters, x)
    for key, found in ruler.backward(parameters, parts, pull).items():
        slow = slope_of(lambda v, key=key: loss(parameters | {key: v}), np.array(parameters[key]))
        np.testing.assert_allclose(found, slow, atol=1e-5)
    stored = ruler.metric(parameters).apply(x)
    np.testing.assert_allclose(cdist(stored, stored), cdist(z, z), atol=1e-9)


def test_whitening_makes_each_class_round():
    rng = np.random.default_rng(0)
    labels = np.arange(3000) % 2
    x = rng.normal(size=(3000, 2)) @ [[1, 0.8], [0, 0.6]] + 5 * labels[:, None] * [1, -1]
    sample = make_trainer(x, labels).sample
    ruler = LearnedMetric(sample.x, bends=False, rotates=True)
    parameters, _ = whiten(ruler, sample, np.arange(3000), KernelParams(1, 2, 1), rng)
    smallest, largest = np.linalg.eigvalsh(np.cov(ruler.metric(parameters).apply(sample.x)[::2].T))
    assert largest / smallest < 1.3  # it was 9


def test_sums_over_blocks_solve_the_whole_ridge_problem():
    sample, basis = sample_of(3, rows=5000), KernelParams(0.8, 1.5, 0.1)
    centers = sample.x[:40]
    units = Kernel.plain(basis, 3).units(centers, np.zeros((40, 3)))
    equations = NormalEquations(units, centers, basis.penalty, Workers(2))
    for rows in np.split(np.arange(5000), [4500]):
        equations.add(sample, rows, lambda done: None)
    hidden = responses(sample.x, centers, basis)
    weighted = hidden.T * sample.weights
    matrix = weighted @ hidden + basis.penalty * responses(centers, centers, basis)
    slow = np.linalg.solve(matrix, weighted @ sample.targets)
    np.testing.assert_allclose(hidden @ equations.solve(), hidden @ slow, atol=1e-6)


def test_outputs_and_relevance_match_their_definitions():
    rng = np.random.default_rng(0)
    x, centers, weights = (
        rng.normal(size=(15, 3)) + 1e3,
        rng.normal(size=(6, 3)),
        rng.random((6, 2)),
    )
    metric = Metric(np.empty((0, 3)), np.empty((0, 3)), np.array([1, 0.1, 2]), rng.random((3, 3)))
    centers += metric.apply(x).mean(axis=0)
    network = Network((Units(centers, np.full(6, 2.0), weights, 1.3, metric),), np.ones(2))
    slow = responses(x * metric.scale @ metric.mix, centers, KernelParams(2, 1.3, 0)) @ weights + 1
    np.testing.assert_allclose(network.outputs(x), slow, atol=1e-10)

    steps = 1e-5 * np.diag(x.std(axis=0))
    squares = np.array(
        [((network.outputs(x + h) - network.outputs(x - h)) ** 2).sum() for h in steps]
    )
    np.testing.assert_allclose(relevance(network, x), squares / squares.sum(), rtol=1e-4)
