"""What the experiment asks of each kind of network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from psorbf.arrays import Bools, Floats, Ints
from psorbf.config.settings import Scaling, Settings
from psorbf.networks.network import Network
from psorbf.networks.problem import Criterion, Problem, Scores
from psorbf.progress import Progress
from psorbf.workers import Workers


@dataclass(frozen=True)
class Context:
    settings: Settings
    rng: np.random.Generator
    workers: Workers
    progress: Progress


@dataclass(frozen=True)
class Fitted:
    network: Network  # from scaled inputs to scaled outputs
    held_out: Floats  # (repeats, rows, outputs), cross-validated; NaN for a row left unscored
    is_unbiased: bool  # no width, centre or weight behind `held_out` saw that row's target
    optimism: float = 1.0  # how much larger new rows' errors are expected to be than those
    center_rows: Ints | None = None  # the training rows chosen as centres, in order
    relevance: Floats | None = None  # (inputs,), summing to 1
    ignored: Bools | None = None  # (rows, outputs): targets whose rows were given no weight
    details: dict[str, Any] = field(default_factory=dict)  # for the report's `network`
    notes: tuple[str, ...] = ()  # advice for the user


class Trainer(ABC):
    """A search space, a fitness for a whole swarm, and the final fit.

    The defaults here describe a space of one dimension: the logarithm of the spread.
    """

    # What `auto` means for this network.
    scaling: ClassVar[Scaling] = "minmax"
    scan_points = 30
    swarm_size = 20
    iterations = 30
    patience: int | None = 5

    # The name of the error, if the swarm does not simply optimise `Scores.score`.
    objective: Criterion | None = None
    # The most that `polish` may spend after each search.
    polish_evaluations = 0
    # With fewer rows and inputs together, threads only fight over the interpreter's lock.
    threaded_size = 0

    def __init__(self, problem: Problem, context: Context) -> None:
        if sum(problem.x.shape) < self.threaded_size:
            context = replace(context, workers=Workers())
        self.problem, self.context = problem, context
        if problem.labels is None and problem.targets.shape[1] > 1:
            self.objective = Criterion.BALANCED_CV_MSE

    @classmethod
    @abstractmethod
    def check(cls, rows: int, inputs: int, settings: Settings) -> None:
        """Refuse work past this network's limits, before anything is allocated."""

    @classmethod
    def linear_scaling(cls, settings: Settings) -> Scaling:
        """That of the targets, and of the inputs once any logarithms are taken."""
        return cls.scaling if settings.scaling in ("auto", "log") else settings.scaling

    @classmethod
    def auto_folds(cls, rows: int) -> int:
        return 10 if rows <= 1000 else 5

    @abstractmethod
    def scan_range(self) -> tuple[float, float]:
        """Spreads wide enough apart that the best lies between them."""

    def untuned_spread(self) -> float:
        """Where the network stands before any scan or search."""
        return float(np.sqrt(np.prod(self.scan_range())))

    def position_at(self, spread: float) -> Floats:
        """The plain, untuned network of this spread."""
        return np.log([spread])

    def box(self, bounds: tuple[float, float]) -> tuple[Floats, Floats]:
        """The lower and upper corner of the search space, given the bounds of the spread."""
        return self.position_at(bounds[0]), self.position_at(bounds[1])

    def describe(self, position: Floats) -> dict[str, Any]:
        """The position's settings by name, always with `spread`."""
        return {"spread": float(np.exp(position[0]))}

    def scan(self, spreads: Floats) -> Scores:
        return self.evaluate(np.array([self.position_at(spread) for spread in spreads]))

    @abstractmethod
    def evaluate(self, positions: Floats) -> Scores:
        """Score (candidates, dimensions). A candidate that cannot be fitted gets NaN."""

    def validate(self, positions: Floats) -> Scores:
        """As `evaluate`, but on held-out rows even if the search's own error is not."""
        return self.evaluate(positions)

    def polish(
        self, position: Floats, lower: Floats, upper: Floats, budget: int
    ) -> tuple[Floats, int]:
        """Refine a search's best point within its box. Also gives the evaluations spent."""
        return position, 0

    @abstractmethod
    def fit(self, position: Floats) -> Fitted:
        """Train on every row."""
