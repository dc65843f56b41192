"""A real-coded genetic algorithm with Deb's operators, in which children compete with parents."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.swarm.state import Rule, Swarm

# The usual values (Deb and others, 2002). A larger index keeps children nearer their parents.
CROSSOVER_RATE, CROSSOVER_INDEX, MUTATION_INDEX = 0.9, 20, 20


class GaRule(Rule):
    """The swarm's positions are the children. The parents are kept here, the best first."""

    parents: Floats | None = None
    errors: Floats

    def move(self, swarm: Swarm, progress: float, rng: np.random.Generator) -> Floats:
        size, dimensions = swarm.x.shape
        pool, errors = swarm.x, swarm.errors
        if self.parents is not None:
            pool, errors = np.vstack([pool, self.parents]), np.append(errors, self.errors)
        survivors = errors.argsort(kind="stable")[:size]
        self.parents, self.errors = pool[survivors], errors[survivors]

        # In a tournament of two, the lower place wins.
        mother, father = self.parents[rng.integers(size, size=(2, 2, size)).min(axis=0)]
        u, crosses, swaps, mutates = rng.random((4, size, dimensions))
        # Simulated binary crossover, of half the genes of a pair that mates.
        beta = np.where(u <= 0.5, 2 * u, 1 / (2 - 2 * u)) ** (1 / (CROSSOVER_INDEX + 1))
        crossed = (mother + father + np.copysign(beta, swaps - 0.5) * (mother - father)) / 2
        x = np.where((crosses < 0.5) & (rng.random((size, 1)) < CROSSOVER_RATE), crossed, mother)
        # Polynomial mutation, of one gene per child on average.
        rows, genes = np.nonzero(mutates < min(1 / dimensions, 0.5))
        r = rng.uniform(-1, 1, len(genes))
        delta = np.copysign(1 - np.abs(r) ** (1 / (MUTATION_INDEX + 1)), r)
        x[rows, genes] += delta * swarm.box.width[genes]
        return swarm.walls.clip(x)
