"""The candidate groups of units: one with the plain distance, and others that learn theirs."""

from dataclasses import dataclass, replace

import numpy as np

from psorbf.arrays import Floats, Ints
from psorbf.networks.adaptive.cross_validator import CrossValidator
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.adaptive.learning import learn
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.adaptive.whitening import whiten
from psorbf.networks.network import Metric, Units
from psorbf.networks.problem import typical_distance

QUANTILE_ROWS = 10_000
# With more inputs, a rotation has too many entries to learn.
MOST_ROTATED_INPUTS = 256


@dataclass(frozen=True)
class Kernel:
    name: str
    basis: KernelParams
    metric: Metric

    @classmethod
    def plain(cls, basis: KernelParams, inputs: int) -> "Kernel":
        no_bends = np.empty((0, inputs))
        return cls("plain", basis, Metric(no_bends, no_bends, np.ones(inputs), None))

    def measure(self, sample: Sample) -> Sample:
        return sample.at(self.metric.apply(sample.x))

    def units(self, centers: Floats, weights: Floats) -> Units:
        spreads = np.full(len(centers), self.basis.spread)
        return Units(self.metric.apply(centers), spreads, weights, self.basis.shape, self.metric)


@dataclass(frozen=True)
class Candidate:
    final: Kernel
    out_of_fold: list[Kernel]  # for each outer fold, with the distance learned without its rows


def learned_distances(inputs: int) -> list[str]:
    return ["scaled", "bent", "whitened"] if _can_rotate(inputs) else ["scaled", "bent"]


def _can_rotate(inputs: int) -> bool:
    return 1 < inputs <= MOST_ROTATED_INPUTS


def learn_candidate(
    name: str,
    sample: Sample,
    training: list[Ints],
    start: KernelParams,
    validator: CrossValidator,
    rng: np.random.Generator,
) -> Candidate:
    """Learn a distance on each outer fold's `training` rows. The final one is their mean."""
    x = sample.x[sample.draw(np.arange(len(sample.x)), QUANTILE_ROWS, rng)]
    ruler = LearnedMetric(x, bends=name == "bent", rotates=_can_rotate(x.shape[1]))
    method = whiten if name == "whitened" else learn
    learned = [method(ruler, sample, rows, start, rng) for rows in training]

    def normalised(parameters: Parameters) -> tuple[Metric, float]:
        metric = ruler.metric(parameters)
        size = typical_distance(metric.apply(x)) or 1.0
        return replace(metric, scale=metric.scale / size), size

    each, bases = zip(*learned, strict=True)
    metric, size = normalised({key: np.mean([one[key] for one in each], axis=0) for key in each[0]})
    spread, shape, ridge = np.exp(
        np.log([[b.spread, b.shape, b.ridge] for b in bases]).mean(axis=0)
    )
    group = Kernel(
        name, KernelParams(float(spread / size), float(min(shape, 2)), float(ridge)), metric
    )
    # A batch is sparser than the data, so it favours a smoother basis than all the rows do.
    group = replace(
        group, basis=validator.at(metric.apply(validator.sample.x)).improve(group.basis)
    )
    return Candidate(group, [replace(group, metric=normalised(one)[0]) for one in each])
