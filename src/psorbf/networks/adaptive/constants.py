"""Every number that the adaptive network was given, and why."""

from typing import NamedTuple

# Limits, past which memory or time runs out on an ordinary computer.
MOST_ROWS, MOST_INPUTS, MOST_CELLS = 5_000_000, 20_000, 1_000_000_000
MOST_ROTATED_INPUTS = 256  # a rotation has the square of this many entries to learn
MOST_CITY_BLOCK_INPUTS = 128  # it takes a pass for each input, where the others take one product
FEWEST_TO_LEARN_FROM = 8  # rows: two for each outer fold
FEWEST_FOR_AN_ESTIMATE = 20  # rows: with fewer, even a nested score says little

# Gross errors in a target.
FEWEST_FOR_OUTLIERS = 10  # rows off the commonest value: with fewer, a typo looks like a peak
MOST_OUTLIERS, OUTLIER_SHARE = 2, 0.03  # whichever is more; beyond that they are a tail
FENCE = 2.0  # times the deviation of the farthest other value: 4.3 sigma for normal ones
OUTLIER_PILOT_ROWS = 500  # 5 ms
USUAL, GROSS_FACTOR = 0.9, 2.5  # a quantile of the pilot's errors, and how many times that is gross
PEAK, REGIME = 0.75, 0.9  # quantiles of the pilot's outputs, for one far row and for several
BY_CHANCE = 0.02  # how often typos may pass for a regime by lying together, or at an input's end
REGIME_INPUTS = 3  # that set a regime apart; with more, the search for them finds chance patterns
# No tail is this many times as long, in logarithms, as the other values' or a normal one.
LONGEST_TAIL, NORMAL_EDGE = 2.2, 2.0
NO_WEIGHT = 1e-15  # small even beside the least ridge

# The kernel.
SHAPES = (0.8, 2.0)  # above 2 it is not positive definite, and below 0.8 nothing was gained
RIDGES = (1e-13, 300.0)  # from rounding error to units that do nothing
# Never nothing, since folds among the rows at hand cannot see what a trend is worth beyond them.
LINEARS = (0.05, 1e4)
# Spread, shape, ridge and linear: moderate values, since extreme ones give poor gradients.
FIRST_PARAMS = (1.5, 1.7, 0.1, 0.5)
# A wide city-block kernel is nearly additive, and would drop inputs that only act together.
FIRST_CITY_BLOCK_PARAMS = (1.0, 2.0, 0.1, 0.5)
LINEAR_MODEL_PENALTY = 0.05  # a prior in which the signal's variance is ten times the noise's

# The metrics.
QUANTILES = (0, 0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 1)  # finer in the tails
# The precision of each parameter's Gaussian prior: strongest where there are most to overfit.
PRIORS = {"width": 1.0, "ranking": 2.0, "piece": 2.0, "mix": 5.0}
METRIC_ROWS = 10_000  # plenty for quantiles and covariances, and more than the batches reach
# A covariance is shrunk toward a sphere: always a little, and more with few rows per input.
SHRINKAGE, SHRINKAGE_PER_INPUT = 0.02, 2.0


class Pace(NamedTuple):
    size: float | tuple[float, ...]  # of a step, relative to the learning rate
    noise: float = 0.3  # a gradient too small to trust


# Learning them. More steps gained nothing on generated data; smaller batches miss rare effects.
STEPS, BATCH_ROWS, RATE = 16, 192, 0.2
SMALL_DATA_ROWS, MOST_GROWTH = 800, 3  # steps and batches grow with the root of the rows past this
FEW_INPUTS = 100  # and with that of the inputs past this, among which a signal is harder to find
RATE_DECAY = (1.6, 0.3)  # over the steps, so that the last ones settle
FIXED_METRIC_STEPS, FIXED_METRIC_PACE = 3, 2.0  # four numbers need only be roughly right
REFINING_PACE = 0.6  # from the folds' mean, which is already near
CITY_BLOCK_PACE = 1.4  # a width enters that distance once, and the Euclidean one squared
MOMENTUM, MEMORY = 0.7, 0.9  # Adam's, short to suit so few steps
PACES = {
    "kernel": Pace((0.6, 0.5, 2.0, 1.5)),  # the ridge has many decades to cross
    "width": Pace(1.0),
    "shared_ranking": Pace(0.5),
    "ranking": Pace(0.5),
    "piece": Pace(1.0, noise=2.0),  # each rests on few rows
    "mix": Pace(0.7, noise=1e-9),
}
# Below this ridge the data look noise-free. The ridge then falls ever faster, and the shape does
# not fall at all, since a hair under 2 acts like a large ridge.
NOISE_FREE_RIDGE, DIVE = 3e-3, 0.5
LEAST_LEARNED_PENALTY = 1e-9  # below it the gradient is rounding noise
FINE_FOLDS = 0.1  # with this many folds per row, one row from each stands for them all
INNER_FOLDS = 4  # of a batch of dependent rows; each costs a solve
LABEL_DOUBT = 0.02  # added to the true class's probability, so a mislabelled row stops pulling

# The Gaussian at the peak of its likelihood, for few rows or little noise.
KRIGING_ROWS, MOST_KRIGING_INPUTS = 128, 16  # a step then takes a millisecond
LITTLE_NOISE = 0.05  # the best held-out RMSE, over the targets' deviation
DESIGN_ROWS, DESIGN_LEVELS = 64, 5  # Box-Behnken's for seven factors, and a central composite's
LEVEL_GAP = 0.3  # the most spreads from one level of an input to the next: nearly a parabola
FIRST_KRIGING_PARAMS = (1.0, 2.0, 1e-6, 0.5)
KRIGING_PRIOR = 0.3  # the precision of each log width about their mean
KRIGING_STEPS, KRIGING_SETTLED = 20, 0.1  # a gain in log likelihood too small to matter
KRIGING_STRIDES = (3.0, 1.5)  # of the log penalty and linear term, where a log width's is 1
LEAST_DAMPING, MOST_STRIDES = 0.25, 1.5
KRIGING_REACH = 8.0  # of a log width, past which an input counts for nothing or for everything
KRIGING_LEAST = (1e-13, 1e-9)  # penalty and linear term: below them is rounding error

# Calibration. The slopes are of the logits, by outputs that run from 0 to 1.
FIRST_SLOPE, FLATTEST = 4.0, 0.5  # the first is that of a logistic curve through 0.5
# Per deviation of the outputs and cube root of the rows. Steeper, a few rows decide the loss,
# and the search overfits them.
STEEPEST = 0.5
SHIFT_PRIOR = 10.0  # a precision: a threshold moves by about 0.3 at most
NEWTON_STEPS, SETTLED = 6, 0.05  # the loss is flat by the time that the slope moves this little
MARGIN_STEPS, MARGIN_MOMENTUM = 10, 0.8  # of the hinge loss, by when its gain is had
PROBES = 16  # they give the inverse's diagonal to a third, which is enough for a step's size

# Nested cross-validation.
OUTER_FOLDS = 4
MANY_ROWS, OUTER_FOLDS_OF_MANY = 600, 3  # two thirds of that many already fill the batches
# Past this many rows one outer fold is scored, if it has enough for a precise estimate.
ALL_SCORED_ROWS, ENOUGH_SCORED, LARGEST_OUTER_FOLD = 2000, 500, 4000
TRIAL_ROWS, TRIAL_SCORED_ROWS = 1000, 1000  # enough to rank the kernels
SCORING_ROWS = 3000  # the most that one of several outer folds trains on, for time's sake

# The blend.
GRID = 6  # shares are tried in sixths, and averaging fills in between
# The likelihood is taken to this power, since kernels that err alike make its ranking rash.
TRUST_IN_VALUES, TRUST_IN_CLASSES = 1 / 3, 1 / 2
# The log odds for a blend all linear. In time order, later rows lie outside the earlier ones.
LINEAR_PRIOR, LINEAR_PRIOR_IN_TIME = 1.5, 15.0
LEAST_PROBABILITY = 0.002  # so that one row costs a blend six nats at most
LEAST_SHARE = 0.08  # a smaller one changes nothing, and costs a fit
MOST_KERNELS, MOST_KERNELS_OF_LARGE = 3, 2  # with units; a fourth gained under 0.5%

# The search, in steps from the learned parameters.
WARP = 3  # a step is this power of a position
SCAN_REACH, SCAN_POINTS = 8, 9  # an odd number, so that the learned spread is one of them
# Past a shape of 2, so that a fair share of the particles try the exact Gaussian.
SHAPE_STEPS = (-0.8, 0.5)
RIDGE_STEPS = (-10.0, 3.0)  # in its logarithm: down by four decades, for data without noise
LINEAR_STEPS = (-2.0, 4.0)
# A sample of the rows favours too smooth a network. Neighbourhoods keep the rows' density,
# and three of them cost a ninth of a solve for all.
SEARCH_ROWS, NEIGHBOURHOOD_ROWS = 1050, 350
POWER_STEPS = 5  # toward the principal direction, which need not be exact
DEPENDENT_SEARCH_ROWS = 600  # a neighbourhood may lie within one fold, so these are solved as one

# The final fit.
EXACT_ROWS = 6000  # where the exact fit comes to cost what the Nyström method does
WORK = 4e11  # beyond that, rows times centres squared: some ten seconds
FEWEST_CENTERS, MOST_CENTERS = 1000, 3000  # with more, a tuned SVM is faster at 10,000 rows
PILOT_ROWS, CANDIDATES_PER_CENTER = 2000, 8  # enough to tell hard rows from easy ones
EVEN_ODDS = 0.2  # of the mean odds go to every row, so that easy regions keep some centres
SURE_SLOPE = 3.5  # standard errors, which one irrelevant input in 2,000 reaches
RELEVANCE_PAIRS, RELEVANCE_WORK = (64, 400), 5e6  # pairs of rows, and responses: about 20 ms

# Arithmetic.
STRIP_ROWS, BLOCK_ROWS = 96, 2048  # what fits in the cache, and what keeps BLAS at full speed
SMALLEST_HALVED = 80  # below it, LAPACK's triangular inverse is the faster
LOG_FARTHEST = 3.4  # exp(-exp(this)) is 1e-13: zero, and far from float32's slow subnormals
NEAREST = 1e-7  # a squared distance; it keeps the slope finite between identical rows
# Single precision is twice as fast. Residuals are good to 1% while no squared pivot is below
# this times the root of the rows, which a smooth kernel with a smaller penalty never meets.
SINGLE_PIVOT, SINGLE_PENALTY, ROUGH_SHAPE = 5e-6, 1e-4, 1.5
