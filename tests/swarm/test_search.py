import numpy as np
import pytest

from psorbf.config.optimizers import OPTIMIZERS
from psorbf.config.settings import SwarmSettings
from psorbf.swarm.plan import make_plan
from psorbf.swarm.search import search
from psorbf.swarm.state import Box

every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)
every_swarm = pytest.mark.parametrize("optimizer", ["pso", "qpso", "mqpso-lqpso"])


def sphere(x):
    return ((x - 1.5) ** 2).sum(axis=1)


def rosenbrock(x):
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def rastrigin(x):
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)


def ackley(x):
    radius, ripple = np.sqrt((x**2).mean(axis=1)), np.cos(2 * np.pi * x).mean(axis=1)
    return 20 + np.e - 20 * np.exp(-0.2 * radius) - np.exp(ripple)


def fly(objective, dimensions=2, seed=0, start=None, **overrides):
    settings = SwarmSettings(**overrides)
    box = Box(np.full(dimensions, -5.0), np.full(dimensions, 5.0))
    plan = make_plan(settings, swarm_size=30, iterations=300, patience=None)
    return search(objective, box, settings, plan, np.random.default_rng(seed), start)


@every_swarm
@pytest.mark.parametrize(
    ("objective", "dimensions", "best"),
    [(sphere, 10, 1.5), (rosenbrock, 2, 1), (rastrigin, 2, 0), (ackley, 5, 0)],
)
def test_known_minima_are_found(optimizer, objective, dimensions, best):
    found = fly(objective, dimensions, optimizer=optimizer)
    assert found.fun < 1e-3
    np.testing.assert_allclose(found.x, best, atol=0.05)


@pytest.mark.parametrize("optimizer", ["ga", "gwo"])
@pytest.mark.parametrize("seed", range(3))
def test_a_strategy_ends_far_below_random_search(optimizer, seed):
    ours, control = (
        fly(sphere, 8, seed, optimizer=name, max_evaluations=8000).fun
        for name in (optimizer, "random")
    )
    assert 200 * ours < control


def test_random_search_pays_no_heed_to_the_errors():
    tried = {1: [], -1: []}
    for sign, batches in tried.items():
        fly(lambda x, s=sign, b=batches: b.append(x) or s * sphere(x), optimizer="random")
    np.testing.assert_array_equal(*tried.values())
    np.testing.assert_allclose(np.percentile(tried[1], [0, 25, 100]), [-5, -2.5, 5], atol=0.1)


@every_optimizer
def test_positions_stay_finite_and_in_bounds_for_2000_iterations(optimizer):
    def toward_a_corner(x):
        assert (np.abs(x) <= 5).all()
        return x.sum(axis=1)

    found = fly(toward_a_corner, 3, optimizer=optimizer, iterations=2000, swarm_size=6)
    assert found.x.tolist() == [-5, -5, -5] or optimizer == "random"


@every_optimizer
@pytest.mark.parametrize("limit", [None, 7, 1000])
def test_every_optimizer_gets_the_same_evaluations_and_counts_them(optimizer, limit):
    sizes = []
    found = fly(
        lambda x: sizes.append(len(x)) or sphere(x), optimizer=optimizer, max_evaluations=limit
    )
    assert found.evaluations == sum(sizes) == (limit or 30 * 301)
    assert found.stopped == ("max_evaluations" if limit else "iterations")
    assert found.history == sorted(found.history, reverse=True)


@every_optimizer
def test_the_seed_decides_the_result(optimizer):
    first, again, other = (
        fly(sphere, seed=s, optimizer=optimizer, iterations=5) for s in (1, 1, 2)
    )
    assert first.history == again.history != other.history


@every_optimizer
def test_a_failed_candidate_scores_worst(optimizer):
    found = fly(lambda x: np.where(x[:, 0] > 0, np.nan, sphere(x)), optimizer=optimizer)
    np.testing.assert_allclose(found.x, [0, 1.5], atol=0.3 if optimizer == "random" else 0.05)


def test_patience_and_tolerance_stop_early():
    flat = fly(lambda x: np.ones(len(x)), patience=5)
    assert (flat.stopped, len(flat.history)) == ("patience", 6)
    close = fly(sphere, tolerance=0.01)
    assert close.stopped == "tolerance"
    assert close.history[-1] < 0.01 <= close.history[-2]


def test_the_result_is_no_worse_than_the_start():
    assert fly(sphere, start=np.array([1.5, 1.5]), iterations=1).fun == 0


def test_a_small_budget_shrinks_the_local_search_unless_it_was_set():
    def iterations(**more):
        return (
            len(
                fly(
                    sphere, optimizer="mqpso-lqpso", swarm_size=6, max_evaluations=54, **more
                ).history
            )
            - 1
        )

    assert (iterations(), iterations(lqpso={"iterations": 7})) == (6, 2)


def test_the_local_search_can_move_a_coordinate_at_zero():
    batches = []
    fly(
        lambda x: batches.append(x) or np.abs(x).sum(axis=1),
        start=np.zeros(2),
        optimizer="mqpso-lqpso",
        iterations=1,
    )
    assert [len(batch) for batch in batches] == [30, 30, 5, 5, 5, 5, 5, 5]
    assert 0 < np.abs(batches[2]).min() <= np.abs(batches[2]).max() < 0.1
