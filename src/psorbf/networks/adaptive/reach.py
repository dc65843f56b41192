"""How far past the training rows each input may go on to sway the class."""

import numpy as np

from psorbf.arrays import Floats
from psorbf.networks.adaptive import constants as c
from psorbf.networks.problem import Problem


def linear_limits(problem: Problem, limits: Floats, rng: np.random.Generator) -> Floats:
    """`limits`, lifted for the inputs whose slope is beyond doubt.

    Far enough out any slope decides the class, even one that is mere noise. Past two classes none
    is lifted: the steepest slope is then that of a large class, which may not be the outermost.
    """
    sample = problem.take(problem.draw(np.arange(problem.rows), c.METRIC_ROWS, rng))
    rows, inputs = sample.x.shape
    if sample.targets.shape[1] > 1 or inputs > min(c.MOST_ROTATED_INPUTS, rows - 2):
        return limits
    x, targets = sample.x - sample.x.mean(axis=0), sample.targets - sample.targets.mean(axis=0)
    inverse = np.linalg.inv(x.T @ x + c.LINEAR_MODEL_PENALTY * np.eye(inputs))
    influences = x @ inverse
    slopes = influences.T @ targets
    squares = np.square(targets - x @ slopes) * rows / (rows - inputs - 1)
    # Each row counts with its own error if that is above the mean, as those of a rare class are.
    variances = np.square(influences).T @ np.maximum(squares, squares.mean(axis=0))
    is_sure = (np.square(slopes) > c.SURE_SLOPE**2 * variances).any(axis=1)
    return np.where(is_sure, [[-np.inf], [np.inf]], limits)
