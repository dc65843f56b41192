"""The Pareto front of several goals, by pymoo's NSGA-II."""

import numpy as np

from psorbf.analysis.design.search import Points, Search
from psorbf.arrays import Floats
from psorbf.errors import missing_extra

try:
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.config import Config
    from pymoo.core.problem import Problem
    from pymoo.operators.selection.rnd import RandomSelection
    from pymoo.util.nds.non_dominated_sorting import find_non_dominated
except ImportError:
    raise missing_extra("A design for several targets", "pareto") from None

Config.warnings["not_compiled"] = False  # it would print to standard output

POPULATION, GENERATIONS = 100, 25


class _Problem(Problem):
    def __init__(self, search: Search) -> None:
        box, goals = search.region.box, len(search.extremes)
        super().__init__(len(box.lower), goals, n_ieq_constr=1, xl=box.lower, xu=box.upper)
        self.search = search

    def _evaluate(self, x: Floats, out: dict[str, Floats]) -> None:
        points = self.search.judge(x)
        out["F"] = np.nan_to_num(_costs(self.search, points))
        out["G"] = points.fault + np.nan_to_num(self.search.miss(points), nan=1000)


def pareto_front(search: Search, count: int) -> Points:
    """Up to `count` designs spread along the front, those that balance the goals best first."""
    for goal in search.extremes:
        search.best(goal, 1)  # the swarm finds the ends
    starts = _front(search, POPULATION).x
    if len(starts):
        others = search.region.box.sample(POPULATION - len(starts), search.rng)
        # The starts are on the front already, where a tournament would cost time and decide little.
        algorithm = NSGA2(
            POPULATION, np.vstack([starts, others]), RandomSelection(), eliminate_duplicates=False
        )
        seed = int(search.rng.integers(2**31))
        algorithm.setup(_Problem(search), termination=("n_gen", GENERATIONS), seed=seed).run()
    return _front(search, count)


def _costs(search: Search, points: Points) -> Floats:
    return np.column_stack([goal.cost(points.responses) for goal in search.extremes])


def _front(search: Search, count: int) -> Points:
    """Of all the points tried."""
    usable = search.usable(search.tried)
    if not len(usable.x):
        return usable
    front = usable.take(find_non_dominated(_costs(search, usable)))
    costs = _costs(search, front)
    # Along each goal, 0 is the best on the front and 1 the worst.
    places = (costs - costs.min(axis=0)) / (np.ptp(costs, axis=0) + 1e-12)
    imbalance = np.linalg.norm(places, axis=1)
    chosen = list(dict.fromkeys([imbalance.argmin(), *places.argmin(axis=0)]))[:count]
    gaps = np.linalg.norm(places[:, None] - places[chosen], axis=2).min(axis=1)
    while len(chosen) < count and gaps.max() > 0:
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(places - places[chosen[-1]], axis=1))
    return front.take(np.array(sorted(chosen, key=imbalance.item)))
