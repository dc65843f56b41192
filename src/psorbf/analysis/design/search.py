"""The swarm's search for several distinct designs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from psorbf.analysis.design.conditions import Condition, breaches
from psorbf.analysis.design.goals import AIM_TOLERANCE, Goal
from psorbf.analysis.design.region import Region
from psorbf.analysis.run import FinishedRun
from psorbf.arrays import Bools, Floats, Ints, at_most
from psorbf.config.settings import SwarmSettings
from psorbf.swarm.plan import make_rule
from psorbf.swarm.state import Swarm, fly

MEASURED_STARTS, RANDOM_STARTS = 400, 150
SWARM_SIZE = 30
# The later searches start among all the points tried so far, so they need less.
ITERATIONS, LATER_ITERATIONS = 60, 15
# A swarm that starts close together must not race off: these are Clerc's constriction values.
SWARM = SwarmSettings.model_validate({"pso": {"inertia": (0.73, 0.4)}})
APART = 0.6  # standard deviations between any two designs, in the features that matter
IDLE = 0.05  # a feature matters if it moves the goals by this share of what the strongest does
PROBES = 600  # rows that the features share, to find which matter
# An aim is met in many places, and the nearer to a measured row the better.
NEARNESS_WEIGHT = 0.005
INFEASIBLE = 1e100


@dataclass(frozen=True)
class Points:
    x: Floats
    responses: Floats  # NaN outside the region
    distance: Floats  # to the nearest measured row
    fault: Floats  # 0 for a point in the region that keeps the conditions on responses too

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))


class Search:
    """Judges points, and remembers them all. `conditions` are those that name a response."""

    def __init__(
        self,
        run: FinishedRun,
        region: Region,
        goals: Sequence[Goal],
        conditions: Sequence[Condition],
        rng: np.random.Generator,
    ) -> None:
        self.run, self.region, self.conditions, self.rng = run, region, conditions, rng
        self.aims = [goal for goal in goals if goal.kind == "aim"]
        self.extremes = [goal for goal in goals if goal.kind != "aim"]
        self._mattering = _mattering_inputs(run, region, goals, rng.spawn(1)[0])
        self._tried: list[Points] = []
        rows = region.support.rows
        starts = rows[at_most(len(rows), MEASURED_STARTS)]
        self.judge(np.vstack([starts, region.box.sample(RANDOM_STARTS, rng)]))

    @property
    def tried(self) -> Points:
        return Points.joined(self._tried)

    def judge(self, positions: Floats) -> Points:
        x = self.region.repaired(positions)
        distance = self.region.support.distance(x)
        fault = self.region.fault(x, distance)
        is_inside = fault == 0
        responses = np.full((len(x), len(self.run.response_names)), np.nan)
        responses[is_inside] = self.run.respond(x[is_inside])
        # Outside the region these are undefined, which counts as the worst of breaches.
        fault += breaches(self.conditions, np.hstack([x, responses])).sum(axis=1)
        self._tried.append(Points(x, responses, distance, fault))
        return self._tried[-1]

    def miss(self, points: Points) -> Floats:
        """By how much the aims are missed; 0 where all are met."""
        misses = [np.maximum(aim.cost(points.responses) - AIM_TOLERANCE, 0) for aim in self.aims]
        return sum(misses, np.zeros(len(points.x)))

    def usable(self, points: Points) -> Points:
        return points.take((points.fault == 0) & (self.miss(points) == 0))

    def cost(self, points: Points, goal: Goal | None) -> Floats:
        """Faults count before aims, and aims before `goal`."""
        if goal:
            miss = self.miss(points)
            cost = np.where(miss > 0, np.sqrt(INFEASIBLE) * (1 + miss), goal.cost(points.responses))
        else:
            nearness = NEARNESS_WEIGHT * points.distance / self.region.radius
            cost = sum((aim.cost(points.responses) for aim in self.aims), nearness)
        return np.where(points.fault > 0, INFEASIBLE * (1 + points.fault), cost)

    def best(self, goal: Goal | None, count: int) -> Points:
        """The best points, each apart from the better ones. Fewer if there is no room for more."""
        for number in range(count):
            taken = self._distinct(goal, number).x
            if len(taken) < number:
                break
            self._fly(goal, taken, LATER_ITERATIONS if number else ITERATIONS)
        return self._distinct(goal, count)

    def _fly(self, goal: Goal | None, taken: Floats, iterations: int) -> None:
        def costs(points: Points) -> Floats:
            return np.where(self._is_near(points.x, taken), np.inf, self.cost(points, goal))

        tried = self.tried
        # Starts that differ, since a swarm in one spot would stay there.
        points = self.region.support.encoder.apply(tried.x)
        starts = _spaced(points, np.argsort(costs(tried)), SWARM_SIZE, APART / 2)
        x = np.vstack([tried.x[starts], self.region.box.sample(SWARM_SIZE - len(starts), self.rng)])
        swarm, rule = Swarm(x, self.region.box), make_rule(SWARM, spare=None)
        for _ in fly(swarm, rule, lambda x: costs(self.judge(x)), iterations, self.rng):
            pass

    def _distinct(self, goal: Goal | None, count: int) -> Points:
        usable = self.usable(self.tried)
        ranked = np.argsort(self.cost(usable, goal))
        return usable.take(_spaced(self._placed(usable.x), ranked, count, APART))

    def _placed(self, x: Floats) -> Floats:
        """Designs that differ only where it makes no difference are one design."""
        return self.region.support.encoder.apply(x)[:, self._mattering]

    def _is_near(self, x: Floats, taken: Floats) -> Bools:
        points, others = self._placed(x), self._placed(taken)
        return (((points[:, None] - others) ** 2).sum(axis=2) < APART**2).any(axis=1)


def _spaced(points: Floats, ranked: Ints, count: int, gap: float) -> Ints:
    points, chosen = points[ranked], list[int]()
    while len(ranked) and len(chosen) < count:
        chosen.append(ranked[0])
        is_apart = ((points - points[0]) ** 2).sum(axis=1) >= gap**2
        ranked, points = ranked[is_apart], points[is_apart]
    return np.array(chosen, np.intp)


def _mattering_inputs(
    run: FinishedRun, region: Region, goals: Sequence[Goal], rng: np.random.Generator
) -> Bools:
    """Of the support's encoder: those whose feature moves the goals when it is drawn anew."""
    support, width = region.support, region.repair.limits.width
    count = np.clip(PROBES // len(width), 4, 50)
    x, others = region.repair.limits.clip(rng.choice(support.rows, (2, count)))
    responses, spans = [goal.response for goal in goals], [goal.span for goal in goals]
    base, moves = run.respond(x), np.zeros(len(width))
    for feature in np.flatnonzero(width):
        moved = np.where(np.arange(len(width)) == feature, others, x)
        moves[feature] = np.linalg.norm((run.respond(moved) - base)[:, responses] / spans)
    return (moves >= IDLE * moves.max())[support.encoder.source]
