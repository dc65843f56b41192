"""A distance in closed form: the one of linear discriminant analysis."""

import numpy as np

from psorbf.arrays import Ints
from psorbf.networks.adaptive.kernel_params import KernelParams
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.adaptive.sample import Sample
from psorbf.networks.problem import typical_distance

MOST_ROWS = 10_000
# The covariance is shrunk toward a sphere: always a little, and more with few rows per input.
SHRINKAGE, SHRINKAGE_PER_INPUT = 0.02, 2.0


def whiten(
    ruler: LearnedMetric, sample: Sample, rows: Ints, basis: KernelParams, rng: np.random.Generator
) -> tuple[Parameters, KernelParams]:
    """Undo the correlations of the inputs within each class. Only `rows` are looked at."""
    seen = sample.take(sample.draw(rows, MOST_ROWS, rng))
    scatter = seen.x - seen.x.mean(axis=0)
    for label in () if seen.labels is None else np.unique(seen.labels):
        scatter[seen.labels == label] -= scatter[seen.labels == label].mean(axis=0)
    variances, axes = np.linalg.eigh(scatter.T @ scatter)
    shrinkage = SHRINKAGE + SHRINKAGE_PER_INPUT * len(axes) / len(scatter)
    mix = axes / np.sqrt(np.abs(variances) + shrinkage * (variances.mean() or 1)) @ axes.T
    mix /= typical_distance(seen.x @ mix) or 1
    return ruler.start() | {"mix": mix - np.eye(len(mix))}, basis
