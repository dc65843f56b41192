"""A distance in closed form: the one of linear discriminant analysis."""

import numpy as np

from psorbf.networks.adaptive import constants as c
from psorbf.networks.adaptive.learned_metric import LearnedMetric, Parameters
from psorbf.networks.problem import Problem


def whitened(metric: LearnedMetric, problem: Problem) -> Parameters:
    """Undo the correlations of the inputs within each class."""
    parameters = metric.start()
    scatter = metric.metric(parameters).along(problem.x)
    scatter -= scatter.mean(axis=0)
    for label in () if problem.labels is None else np.unique(problem.labels):
        scatter[problem.labels == label] -= scatter[problem.labels == label].mean(axis=0)
    variances, axes = np.linalg.eigh(scatter.T @ scatter)
    shrinkage = c.SHRINKAGE + c.SHRINKAGE_PER_INPUT * len(axes) / len(scatter)
    mix = axes / np.sqrt(np.abs(variances) / (variances.mean() or 1) + shrinkage) @ axes.T
    return parameters | {"mix": mix - np.eye(len(mix))}
