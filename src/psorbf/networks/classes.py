"""Classes as network outputs, and outputs as classes and probabilities."""

import numpy as np

from psorbf.arrays import Floats, Ints


def encode(labels: Ints, class_count: int) -> Floats:
    """As MATLAB users do: one 0/1 output for two classes, otherwise one output per class."""
    one_hot = np.eye(class_count)[labels]
    return one_hot[:, 1:] if class_count == 2 else one_hot


def per_class(outputs: Floats) -> Floats:
    return np.concatenate([1 - outputs, outputs], axis=-1) if outputs.shape[-1] == 1 else outputs


def decode(outputs: Floats) -> Ints:
    """The largest output wins, and the first of equals; a single output is cut at 0.5."""
    return per_class(outputs).argmax(axis=-1)


def probabilities(outputs: Floats, inverse_temperature: Floats | float) -> Floats:
    """A softmax, so the likeliest class is always the predicted one."""
    # NumPy reduces slowly over a short last axis, so the classes go first for the sums.
    scores = np.ascontiguousarray(per_class(outputs).T)
    odds = np.exp(inverse_temperature * (scores - scores.max(axis=0)))
    return (odds / odds.sum(axis=-2, keepdims=True)).mT


def calibrate(outputs: Floats, labels: Ints, weights: Floats) -> float:
    """The inverse temperature with the least log loss on held-out outputs.

    The labels are softened by one row's worth of doubt, as in Platt's method, so that
    faultless outputs do not give certainty. The loss is convex, so bisect its slope.
    """
    scores = per_class(outputs)
    doubt = 2 / (len(labels) + 2)
    wanted = (1 - doubt) * scores[np.arange(len(labels)), labels] + doubt * scores.mean(axis=1)
    low, high = np.log(1e-3), np.log(1e3)
    for _ in range(14):
        middle = (low + high) / 2
        expected = np.einsum("ij,ij->i", probabilities(outputs, np.exp(middle)), scores)
        low, high = (middle, high) if weights @ (expected - wanted) < 0 else (low, middle)
    return float(np.exp((low + high) / 2))
