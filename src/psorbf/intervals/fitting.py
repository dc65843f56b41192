"""Normalised conformal intervals from the residuals that cross-validation left behind."""

import numpy as np

from psorbf.arrays import Bools, Floats, Ints, at_most
from psorbf.data.folds import Folds
from psorbf.intervals.conformal import conformal_quantile
from psorbf.intervals.width import Intervals, covered
from psorbf.networks.network import squared_distances

# The constants were chosen on public and generated tables. Halving or doubling any of those
# that shape the noise moved Winkler's score by about 1%.
MOST_RESIDUALS = 5000  # which fix the coverage to half a point
FEWEST_ANCHORS, MOST_ANCHORS = 200, 1000
KNOTS = (0, 0.1, 0.5, 0.9, 1)  # quantiles
SHORTEST_PIECE = 1e-4  # of a variable's range; a shorter one may be mere rounding
# Past these, the noise follows only the output and the distance.
MOST_INPUTS, ROWS_PER_INPUT = 32, 5
# The prior precision of a piece's rise, and how many pieces' evidence that prior is worth.
INPUT_PRIOR, OTHER_PRIOR, PRIOR_WEIGHT = 60.0, 10.0, 0.5
STEPS = 4
LARGEST_RATIO = 5.0  # of a residual to its expected size, so that an outlier counts for little
CALIBRATION_PARTS = 5
TRUSTS = (0, 0.25, 0.5, 0.75, 1)
ROWS_FOR_HALF_THE_SKEW = 100
REACH = 0.99  # a quantile of the held-out distances
UNIT = 0.25  # of distance, in standard deviations; within one the margin is still setting in
GROWTH = 2.0  # the target's standard deviations for each one of the inputs


def fit_intervals(
    inputs: Floats, truth: Floats, held_out: Floats, folds: Folds, level: float, neurons: int
) -> Intervals:
    """`held_out` is (rows, targets) from the first repeat of `folds`, and NaN where there is none.

    The anchors go by the count of `neurons`, so that the bounds cost less than the prediction.
    """
    rows = np.flatnonzero(np.isfinite(held_out).all(axis=1))
    rows = rows[at_most(len(rows), MOST_RESIDUALS)]
    chosen = at_most(len(inputs), np.clip(neurons // 2, FEWEST_ANCHORS, MOST_ANCHORS))
    offset, scale = _distance_space(inputs[at_most(len(inputs), MOST_RESIDUALS)])
    anchors = (inputs[chosen] - offset) / scale
    distance = _distances((inputs[rows] - offset) / scale, anchors, folds.trains_on(rows, chosen))

    variables = np.column_stack([inputs[rows], held_out[rows], distance])
    knots = np.quantile(variables, KNOTS, axis=0)
    starts, lengths = knots[:-1], np.diff(knots, axis=0)
    # On a grid all distances are equal, so their own range is no measure of rounding.
    lengths[lengths <= SHORTEST_PIECE * np.append(lengths.sum(axis=0)[:-1], 1)] = 0

    count, targets = inputs.shape[1], truth.shape[1]
    followed = np.arange(count if count <= min(MOST_INPUTS, len(rows) / ROWS_PER_INPUT) else 0)
    fold_of_row = folds.of_row[0, rows]
    parts = (fold_of_row if np.ptp(fold_of_row) else np.arange(len(rows))) % CALIBRATION_PARTS
    slopes, (below, above) = np.zeros((*starts.shape, targets)), np.empty((2, targets))
    for target, residuals in enumerate((truth[rows] - held_out[rows]).T):
        used = np.append(followed, [count + target, count + targets])
        piece, column = np.nonzero(lengths[:, used])
        variable = used[column]
        ramps = covered(variables[:, used], starts[:, used], lengths[:, used])[piece, :, column].T
        priors = np.where(variable < count, INPUT_PRIOR, OTHER_PRIOR)
        rises, below[target], above[target] = _calibrated(
            ramps / lengths[piece, variable], column, priors, residuals, parts, level
        )
        slopes[piece, variable, target] = rises / lengths[piece, variable]
    reach, growth = float(np.quantile(distance, REACH)), GROWTH * UNIT * truth.std(axis=0)
    return Intervals(
        level, offset, scale, anchors, starts, lengths, slopes, below, above, reach, growth
    )


def _distance_space(inputs: Floats) -> tuple[Floats, Floats]:
    """Distance is the root mean square over the inputs.

    An input of two values counts its whole step as one, or a rare category would be far away.
    """
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    is_two_valued = ((inputs == low) | (inputs == high)).all(axis=0)
    unit = np.where(is_two_valued, high - low, inputs.std(axis=0))
    return inputs.mean(axis=0), np.where(unit > 0, unit, 1) * UNIT * np.sqrt(inputs.shape[1])


def _distances(points: Floats, anchors: Floats, was_known: Bools) -> Floats:
    """To the nearest anchor among those that the row was predicted from, if there are any."""
    squares = np.maximum(squared_distances(points, anchors), 0)
    return np.sqrt(squares.min(axis=1, where=was_known, initial=squares.max()))


def _calibrated(
    ramps: Floats, lines: Ints, priors: Floats, residuals: Floats, parts: Ints, level: float
) -> tuple[Floats, float, float]:
    """The rise of the log noise along each ramp, and the multiples of the noise at the bounds.

    Each residual is divided by a noise that was fitted without it, as a new row's will be.
    """
    unit = np.abs(residuals).mean()
    if not unit:
        return np.zeros(len(lines)), 0, 0
    # A trace is added, since a part might hold every residual that is not zero.
    sizes, logs = np.abs(residuals) / unit + 1e-9, np.empty(len(residuals))
    for part in np.unique(parts):
        inside = parts == part
        seen = ~inside if not inside.all() else inside
        rises, intercept = _log_noise(ramps[seen], lines, priors, sizes[seen])
        logs[inside] = ramps[inside] @ rises + intercept
    # Rows that resemble each other, as in a series, make chance patterns look certain. So the
    # log noise is trusted only as far as it raises the gamma likelihood of the parts left out.
    trust = min(TRUSTS, key=lambda t: np.log(np.mean(sizes * np.exp(-t * logs))) + t * logs.mean())
    scores = residuals / np.exp(trust * logs)
    # Skewed noise moves the middle of the interval, as far as the rows can be trusted to say.
    tails = np.quantile(scores, [(1 - level) / 2, (1 + level) / 2], method="weibull")
    middle = tails.mean() * len(scores) / (len(scores) + ROWS_FOR_HALF_THE_SKEW)
    half = float(conformal_quantile(np.abs(scores - middle), level))
    rises, intercept = _log_noise(ramps, lines, priors, sizes)
    noise = np.exp(trust * intercept)
    return trust * rises, noise * min(middle - half, 0), noise * max(middle + half, 0)


def _log_noise(ramps: Floats, lines: Ints, priors: Floats, sizes: Floats) -> tuple[Floats, float]:
    """Gamma regression of `sizes` with a log link: the coefficients and the intercept.

    Each step is one of Fisher scoring, which here is a ridge regression. MacKay's rule then
    renews each line's penalty, so that variables which do not matter drop out.
    """
    means = ramps.mean(axis=0)
    centred = ramps - means
    gram, penalties = centred.T @ centred, priors
    fitted = np.full(len(sizes), np.log(sizes.mean()))
    for _ in range(STEPS):
        working = fitted + np.minimum(sizes * np.exp(-fitted), LARGEST_RATIO) - 1
        covariance = np.linalg.inv(gram + np.diag(penalties))
        rises = covariance @ (working @ centred)
        fitted = centred @ rises + working.mean()
        dispersion = np.mean((working - fitted) ** 2) + 1e-9
        determined = np.bincount(lines, 1 - penalties * np.diag(covariance))[lines]
        squares = np.bincount(lines, rises**2)[lines] / dispersion
        penalties = (determined + PRIOR_WEIGHT) / (squares + PRIOR_WEIGHT / priors)
    return rises, float(working.mean() - means @ rises)
