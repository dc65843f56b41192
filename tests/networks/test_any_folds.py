"""Every network honours every kind of fold."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_trainer, wave
from sklearn.linear_model import Ridge

from psorbf.data.folds import NEVER, Folds
from psorbf.networks.evolved.validation import CrossValidation
from psorbf.networks.problem import Problem

ROWS = np.arange(60)
BLOCKS = np.where(ROWS < 20, NEVER, ROWS // 10 - 2)[None]
FOLDS = {
    "groups": Folds((ROWS // 3 % 4)[None]),
    "past": Folds(BLOCKS, is_past_only=True),
    "sliding": Folds(
        BLOCKS, given_training=np.array([[k * 2 // 3 == ROWS // 15 for k in range(4)]])
    ),
}


def held_out(network, folds, shift=0.0):
    trainer = make_trainer(*wave(60), network=network, spread=0.5)
    targets = trainer.problem.targets + shift
    trainer = type(trainer)(replace(trainer.problem, folds=folds, targets=targets), trainer.context)
    return trainer.fit(trainer.position_at(0.5)).held_out[0]


@pytest.mark.parametrize("kind", FOLDS)
@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe"])
def test_a_fold_learns_from_its_training_rows_alone(network, kind):
    folds = FOLDS[kind]
    _, train, rows = list(folds)[1]
    noise = np.random.default_rng(0).normal(size=(60, 1))
    unseen, seen = (noise - noise[each].mean() for each in (~train, train))
    before = held_out(network, folds)[rows]
    moved_by_unseen = held_out(network, folds, unseen * ~train[:, None])[rows] - before
    moved_by_seen = held_out(network, folds, seen * train[:, None])[rows] - before
    assert np.abs(moved_by_unseen).max() < 1e-3 * np.abs(moved_by_seen).max()


@pytest.mark.parametrize("kind", FOLDS)
def test_the_evolved_networks_outputs_are_those_of_refitting(kind):
    problem = replace(make_trainer(*wave(60)).problem, folds=FOLDS[kind])
    responses = np.random.default_rng(0).random((1, 3, 60))
    fast = CrossValidation(problem).held_out(responses, np.array([0.1]))[0, 0]
    for _, train, rows in problem.folds:
        slow = Ridge(0.1).fit(responses[0].T[train], problem.targets[train, 0])
        np.testing.assert_allclose(fast[rows, 0], slow.predict(responses[0].T[rows]))


def test_each_fold_takes_the_candidate_that_wins_on_the_others():
    folds = Folds(np.array([[NEVER, 0, 1, 2]]))
    problem = Problem(np.zeros((4, 1)), np.zeros((4, 1)), np.ones(1), None, np.ones(4), folds)
    candidates = np.array([[99.0, 0, 3, 1], [0, 5, 1, 2]])[:, None, :, None]
    assert problem.choose_per_fold(candidates)[0, 1:, 0].tolist() == [5, 3, 1]
