"""The inputs that a design may have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from psorbf.analysis.design.conditions import Condition, breaches
from psorbf.analysis.design.repair import Repair
from psorbf.analysis.design.support import Support
from psorbf.arrays import Floats
from psorbf.data.table import listed
from psorbf.swarm.state import Box

SAMPLES = 200


class Region:
    """The support of the data, cut down by fixed values and by conditions on the features."""

    def __init__(
        self,
        support: Support,
        fixed: Mapping[int, float],
        conditions: Sequence[Condition],
        rng: np.random.Generator,
    ) -> None:
        self.support, self.conditions = support, conditions
        ranges, relations = Box(support.low, support.high), support.relations
        lawful = Repair(ranges, support.is_whole, relations.only(relations.is_law), ())
        self.radius = support.radius(lawful(ranges.sample(SAMPLES, rng)))

        limits = Box(support.low.copy(), support.high.copy())
        limits.lower[list(fixed)] = limits.upper[list(fixed)] = list(fixed.values())
        self.repair = Repair(limits, support.is_whole, relations, conditions)
        # What the user fixed may lie between the measured values. That much more is allowed.
        moved = support.encoder.apply(limits.clip(support.rows))
        self.fixed_gap = float(np.linalg.norm(moved - support.points, axis=1).min())
        # The first and the last whole number get their fair share of the search.
        room = 0.499 * (support.is_whole & (limits.width > 0))
        self.box = Box(limits.lower - room, limits.upper + room)

    def repaired(self, positions: Floats) -> Floats:
        x = self.repair(positions)
        for index, dates in self.support.dates.items():
            if self.box.width[index]:
                x[:, index] = dates[np.abs(x[:, [index]] - dates).argmin(axis=1)]
        return x

    def fault(self, x: Floats, distance: Floats) -> Floats:
        """How far each point is outside, given its distance from the data; 0 inside."""
        unrelated = self.support.relations.breaches(x)
        too_far = distance - np.hypot(self.radius, self.fixed_gap)
        faults = np.column_stack([unrelated, too_far, breaches(self.conditions, x)])
        return np.maximum(faults, 0).sum(axis=1)

    def why_empty(self, rng: np.random.Generator) -> str:
        """Drop the support, and then all but one condition, to find what stands in the way."""
        unrelated = self.repair.relations.only(np.zeros_like(self.repair.relations.is_law))
        anywhere = self.box.sample(5 * SAMPLES, rng)
        for chosen in (*([each] for each in self.conditions), self.conditions):
            points = replace(self.repair, relations=unrelated, conditions=chosen)(anywhere)
            if breaches(chosen, points).any(axis=1).all():
                texts = dict.fromkeys(each.text for each in chosen)
                return (
                    f"Nothing satisfies {listed(texts)}{' at once' * (len(chosen) > 1)}, within "
                    "the measured ranges and with any fixed values. Loosen the conditions."
                )
        return (
            "Nothing that the data supports satisfies the conditions and fixed values: such "
            "inputs are far from every measured row, or break a relation that the rows keep, such "
            "as a total. Loosen them, or measure some rows there and train again."
        )
