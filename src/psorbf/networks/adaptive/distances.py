"""The register of distances, and how each becomes a kernel for every outer fold."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.kernel import Kernel, KernelParams, typical_size
from psorbf.networks.adaptive.kriging import level_counts, most_likely
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.adaptive.learning import Learned, learn
from psorbf.networks.adaptive.loss import row_losses
from psorbf.networks.adaptive.whitening import whitened
from psorbf.networks.network import Metric
from psorbf.networks.problem import Problem


@dataclass(frozen=True)
class Distance:
    """`ranking`, `rotates`, `norm` and `is_fixed` are those of its `LearnedMetric`."""

    name: str
    ranking: float | None = None
    rotates: bool = False
    norm: int = 2
    is_fixed: bool = False
    start: Callable[[LearnedMetric, Problem], Parameters] = lambda metric, _: metric.start()
    first_params: tuple[float, float, float, float] = c.FIRST_PARAMS
    inputs: range = range(1, c.MOST_INPUTS + 1)  # for how many it is a candidate

    def params_for(self, problem: Problem) -> KernelParams:
        """Classes have no linear term: far out, its slope would decide even if it were noise."""
        params = KernelParams(*self.first_params)
        return params if problem.labels is None else replace(params, linear=0)


PLAIN = Distance("plain", is_fixed=True)
DISTANCES = (
    PLAIN,
    Distance(
        "whitened",
        ranking=0.3,
        rotates=True,
        is_fixed=True,
        start=whitened,
        inputs=range(2, c.MOST_ROTATED_INPUTS + 1),
    ),
    Distance("scaled", rotates=True, inputs=range(2, c.MOST_INPUTS + 1)),
    Distance("bent", ranking=0.5, rotates=True),
    Distance(
        "city-block",
        ranking=0.8,
        norm=1,
        first_params=c.FIRST_CITY_BLOCK_PARAMS,
        inputs=range(1, c.MOST_CITY_BLOCK_INPUTS + 1),
    ),
)
KRIGING = Distance(
    "kriging", first_params=c.FIRST_KRIGING_PARAMS, inputs=range(1, c.MOST_KRIGING_INPUTS + 1)
)
# With so small a spread the fall is 1, and these make the slopes' variance 1.
LINEAR_MODEL = Kernel(
    "linear", KernelParams(1e-3, 2, c.LINEAR_MODEL_PENALTY, 1 / (1 + c.LINEAR_MODEL_PENALTY)), None
)


@dataclass(frozen=True)
class Candidate:
    final: Kernel
    out_of_fold: list[Kernel]  # for each outer fold, as learned from its training rows alone


def first_distances(problem: Problem) -> list[Distance]:
    """Those that are tried whatever the noise."""
    if _allows_kriging(problem) and problem.rows <= c.KRIGING_ROWS:
        return [KRIGING] if _is_design(problem) else [KRIGING, *_general_distances(problem)]
    return _general_distances(problem)


def is_quiet(problem: Problem, held_out: list[Floats], truth: Problem) -> bool:
    """Whether kriging may gain on many rows, by the other kernels' outputs for those of `truth`."""
    if not _allows_kriging(problem) or problem.rows <= c.KRIGING_ROWS:
        return False
    least_error = min(row_losses(each, truth).mean() for each in held_out)
    return bool(least_error < c.LITTLE_NOISE**2 * problem.targets.var(axis=0).sum())


def _general_distances(problem: Problem) -> list[Distance]:
    return [each for each in DISTANCES if problem.x.shape[1] in each.inputs]


def _allows_kriging(problem: Problem) -> bool:
    return problem.labels is None and problem.x.shape[1] in KRIGING.inputs


def _is_design(problem: Problem) -> bool:
    """A few runs at a few levels. Folds break it up, and see nothing between the levels."""
    levels = level_counts(problem.x)
    is_coarse = levels.max() > 2 and np.median(levels[levels > 2]) <= c.DESIGN_LEVELS
    return bool(is_coarse) and problem.rows <= c.DESIGN_ROWS


def plain_kernel(problem: Problem, spread: float | None) -> Kernel:
    """The Euclidean distance, with nothing learned."""
    params, no_bends = PLAIN.params_for(problem), np.empty((0, problem.x.shape[1]))
    metric = Metric(no_bends, no_bends, np.ones(problem.x.shape[1]), None)
    return Kernel(PLAIN.name, replace(params, spread=spread or params.spread), metric)


def learn_candidate(
    distance: Distance, problem: Problem, training: list[Ints], rng: np.random.Generator
) -> Candidate:
    """Learn from each set of `training` rows in turn. The final kernel is their steadier mean."""
    everything = problem.take(problem.draw(np.arange(problem.rows), c.METRIC_ROWS, rng))
    rotates = distance.rotates and 1 < problem.x.shape[1] <= c.MOST_ROTATED_INPUTS
    family = LearnedMetric(
        everything.x, distance.ranking, rotates, distance.norm, distance.is_fixed
    )

    def learned_on(seen: Problem, start: Learned, pace: float = 1.0) -> Learned:
        if distance is KRIGING:
            return most_likely(seen, start, rng)
        return learn(family, seen, start, rng, pace)

    each: list[Learned] = []
    for rows in training:
        seen = problem.take(problem.draw(rows, c.METRIC_ROWS, rng))
        # In time order a fold knows all that the one before did, so its kernel starts from there.
        params = each[-1][1] if each and problem.folds.is_past_only else distance.params_for(seen)
        each.append(learned_on(seen, (distance.start(family, seen), params)))

    def kernel(learned: Learned) -> Kernel:
        metric = family.metric(learned[0])
        unit, _ = typical_size(metric.apply(everything.x), distance.norm)
        metric = replace(metric, scale=metric.scale / unit)
        return Kernel(distance.name, learned[1], metric, distance.norm)

    final = _mean(each)
    if problem.folds.is_past_only:
        final = final[0], each[-1][1]
    # Values bear further steps on all the rows; labels overfit. A lone fold must stay unseen.
    if problem.labels is None and len(each) > 1:
        final = learned_on(everything, final, c.REFINING_PACE)
    return Candidate(kernel(final), [kernel(one) for one in each])


def _mean(learned: list[Learned]) -> Learned:
    """Geometric for the kernel's parameters, as the metric's are mostly logarithms already."""
    metrics, params = zip(*learned, strict=True)
    mean = {key: np.mean([one[key] for one in metrics], axis=0) for key in metrics[0]}
    roots = np.array(list(map(astuple, params))) ** (1 / len(params))
    return mean, KernelParams(*roots.prod(axis=0).tolist()).moved(np.zeros(4))
