"""The optimisers for any function, called in SciPy's manner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psorbf.arrays import Floats
from psorbf.config.settings import Auto
from psorbf.config.validation import validate
from psorbf.errors import UserError
from psorbf.swarm.plan import make_plan
from psorbf.swarm.search import Optimum, Step, search
from psorbf.swarm.state import Box, Objective

# Together 10,000 evaluations per dimension, the usual budget of optimisation benchmarks.
SWARM_SIZE = 50
ITERATIONS_PER_DIMENSION = 200


@dataclass(frozen=True, repr=False)
class Minimum(Optimum):
    """What `minimize` found, under SciPy's names as well."""

    @property
    def nfev(self) -> int:
        return self.evaluations

    @property
    def nit(self) -> int:
        return len(self.history) - 1

    @property
    def success(self) -> bool:
        """A swarm cannot know that its best is the minimum; this says that it ran to its end."""
        return self.stopped != "callback"

    @property
    def message(self) -> str:
        return f"Stopped by `{self.stopped}` after {self.evaluations:,} evaluations."

    def __repr__(self) -> str:
        return f"Minimum(x={self.x!r}, fun={self.fun}, nfev={self.nfev}, stopped='{self.stopped}')"


def minimize(
    f: Callable[..., ArrayLike],
    bounds: Any,
    optimizer: str = "pso",
    *,
    seed: int | np.random.Generator | None = 0,
    args: tuple[Any, ...] = (),
    batched: bool = False,
    x0: ArrayLike | None = None,
    callback: Callable[[Step], object] | None = None,
    swarm_size: int | Auto = "auto",
    iterations: int | Auto = "auto",
    patience: int | Auto | None = "auto",
    max_evaluations: int | None = None,
    tolerance: float | None = None,
    pso: Mapping[str, Any] | None = None,
    qpso: Mapping[str, Any] | None = None,
    lqpso: Mapping[str, Any] | None = None,
) -> Minimum:
    """Minimise `f(x, *args)` inside `bounds`, a (low, high) pair for each dimension.

    `optimizer` is any that a config takes, such as "pso" or "qpso".
    `f` takes a point and returns a number. With `batched` it takes (points, dimensions) and
    returns (points,). NaN is worse than any number. One particle starts at `x0`, if given.
    `callback` gets a `Step` after each iteration, and may raise StopIteration to end the search.
    The other settings are those of a config, as in `pso={"c1": 2.0}`.
    """
    settings = validate(
        {
            "optimizer": optimizer,
            "swarm_size": swarm_size,
            "iterations": iterations,
            "patience": patience,
            "max_evaluations": max_evaluations,
            "tolerance": tolerance,
            "pso": pso or {},
            "qpso": qpso or {},
            "lqpso": lqpso or {},
        }
    )
    box = _box(bounds)
    start = None if x0 is None else _start(x0, box)
    plan = make_plan(settings, SWARM_SIZE, ITERATIONS_PER_DIMENSION * len(box.lower), None)
    objective, rng = _objective(f, args, batched), np.random.default_rng(seed)
    found = search(objective, box, settings, plan, rng, start, callback)
    if found.fun == np.inf:
        raise UserError(
            f"The function gave NaN or infinity at all {found.evaluations:,} points tried. "
            "Check it, and narrow `bounds` to where it is defined."
        )
    return Minimum(**vars(found))


def _box(bounds: Any) -> Box:
    if hasattr(bounds, "lb"):  # scipy.optimize.Bounds
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    try:
        pairs = [(float(low), float(high)) for low, high in bounds]
    except TypeError, ValueError:
        pairs = []
    if not pairs:
        raise UserError(
            "bounds needs a (low, high) pair of numbers for each dimension, as in "
            "[(-5, 5), (0, 1)]."
        )
    for index, (low, high) in enumerate(pairs):
        if not 0 <= high - low < np.inf:
            raise UserError(
                f"bounds[{index}] is ({low:g}, {high:g}). Give finite numbers, the lower first."
            )
    return Box(*np.array(pairs).T.copy())


def _start(x0: ArrayLike, box: Box) -> Floats:
    start = np.asarray(x0, np.float64).ravel()
    if start.shape != box.lower.shape or not np.array_equal(start, box.clip(start)):
        raise UserError(f"x0 should be a point inside the {len(box.lower)} pairs of `bounds`.")
    return start


def _objective(f: Callable[..., ArrayLike], args: tuple[Any, ...], batched: bool) -> Objective:
    def objective(positions: Floats) -> Floats:
        points = positions.copy()  # f may change its argument
        values = np.asarray(f(points, *args) if batched else [f(x, *args) for x in points])
        if values.size != len(points) or values.dtype.kind not in "fiub":
            per = "row of its argument" if batched else "point"
            raise UserError(
                f"The function should return one real number per {per}, but {len(points)} points "
                f"gave an array of {values.dtype} with the shape {values.shape}."
            )
        return values.ravel().astype(np.float64, copy=False)

    return objective
