import numpy as np
import pytest
from helpers import quick_run, wave
from scipy.signal import lfilter

from psorbf import RBFRegressor
from psorbf.data.folds import Folds
from psorbf.intervals.fitting import fit_intervals

NOISES = {
    "constant": lambda x, rng: rng.normal(size=len(x)),
    "varying": lambda x, rng: (0.1 + 2 * x[:, 1] ** 2) * rng.normal(size=len(x)),
    "skewed": lambda x, rng: rng.exponential(size=len(x)) - 1,
    "heavy": lambda x, rng: rng.standard_t(2, len(x)),
}


def around_the_truth(noise, rows, seed=0, level=0.9, new_rows=4000):
    """New rows, their noise and its bounds, for a model that knows the true function."""
    rng = np.random.default_rng(seed)
    x = rng.random((rows + new_rows, 3))
    signal, errors = 5 * x[:, :1], NOISES[noise](x, rng)
    folds, y = Folds(np.arange(rows)[None]), signal + errors[:, None]
    intervals = fit_intervals(x[:rows], y[:rows], signal[:rows], folds, level, 200)
    lower, upper = (side - signal[rows:] for side in intervals.bounds(x[rows:], signal[rows:]))
    return x[rows:], errors[rows:], lower[:, 0], upper[:, 0]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("rows", "level"), [(19, 0.9), (150, 0.9), (60, 0.6)])
def test_coverage_is_the_level_on_average(noise, rows, level):
    trials = (around_the_truth(noise, rows, seed, level, 200) for seed in range(30))
    coverage = np.mean(
        [(lower <= errors) & (errors <= upper) for _, errors, lower, upper in trials]
    )
    assert level - 0.025 < coverage < level + 0.05


def test_the_width_follows_the_noise():
    x, _, lower, upper = around_the_truth("varying", 1000)
    assert np.median(np.abs((upper - lower) / (3.29 * (0.1 + 2 * x[:, 1] ** 2)) - 1)) < 0.15
    _, _, lower, upper = around_the_truth("constant", 1000)
    assert np.median(np.abs((upper - lower) / 3.29 - 1)) < 0.08


def test_a_slow_drift_in_the_residuals_is_not_taken_for_a_pattern_in_the_inputs():
    variations = []
    for seed in range(10):
        steps = np.random.default_rng(seed).normal(size=(3000, 9))
        x, y = np.hsplit(lfilter([1], [1, -0.98], steps, axis=0), [8])
        folds = Folds(np.arange(1000)[None] // 200 - 1, is_past_only=True)
        held_out = np.where(folds.is_held_out.T, 0, np.nan)
        intervals = fit_intervals(x[:1000], y[:1000], held_out, folds, 0.9, 200)
        lower, upper = intervals.bounds(x[1000:], np.zeros((2000, 1)))
        variations.append(np.std(np.log(upper - lower)))
    assert np.median(variations) < 0.2


def test_skewed_noise_gets_a_lopsided_interval():
    _, _, lower, upper = around_the_truth("skewed", 1000)
    assert (lower.mean(), upper.mean()) == pytest.approx((-0.95, 2), abs=0.35)


@pytest.mark.parametrize("network", ["adaptive", "newrb", "newrbe", "evolved"])
def test_every_network_covers_new_rows_and_widens_away_from_its_data(network):
    x, y = wave(150, noise=0.2)
    run = quick_run(x, y, wave(1000, seed=1, noise=0.2), network=network)
    assert 0.84 < run.metrics["test"]["coverage"] < 0.96
    lower, upper = run.model.predict_interval([[0, 0], [0, 3], [0, 6], [0, 1e300]])
    assert (np.diff(upper - lower) > 0).all()
    assert upper[2] - lower[2] > 3 * y.std()


def test_each_target_has_its_own_width_and_none_passes_a_floor():
    x, y = wave(120, noise=0.1)
    targets = np.column_stack([np.maximum(y, 0), 1000 * y, np.full(120, 7.0)])
    model = quick_run(x, targets).model
    (lower, upper), predicted = model.predict_interval(x), model.predict(x)
    assert ((lower <= predicted) & (predicted <= upper)).all()
    assert lower[:, 0].min() == 0
    assert np.median(upper - lower, axis=0) == pytest.approx([0.2, 400, 0], rel=0.8, abs=1e-9)


def test_the_regressor_gives_bounds_shaped_as_its_target():
    x, y = wave(40)
    regressor = RBFRegressor(interval=0.5, spread=1).fit(x, y[:, None])
    lower, upper = regressor.predict_interval(x)
    assert (lower.shape, regressor.model_.intervals.level) == ((40, 1), 0.5)
    assert (lower < upper).all()


def test_under_a_group_split_the_intervals_are_for_new_groups():
    def subjects(seed):
        rng = np.random.default_rng(seed)
        x, offsets = rng.normal(size=(60, 3)).repeat(4, axis=0), rng.normal(size=60).repeat(4)
        return x + rng.normal(0, 0.01, x.shape), x[:, 0] + offsets + rng.normal(0, 0.01, 240)

    (x, y), (new_x, new_y) = subjects(0), subjects(1)
    regressor = RBFRegressor(spread=1).fit(x, y, groups=np.arange(240) // 4)
    lower, upper = regressor.predict_interval(new_x)
    assert np.mean((lower <= new_y) & (new_y <= upper)) > 0.8


def test_too_few_rows_for_the_level_give_none_and_say_so():
    run = quick_run(*wave(18), test_size=0, interval=0.95)
    assert run.model.intervals is None
    assert any("95%" in note and "19 held-out rows" in note for note in run.notes)
    with pytest.raises(ValueError, match="no prediction intervals"):
        run.model.predict_interval([[0, 0]])
    assert quick_run(*wave(19), test_size=0, interval=0.95).model.intervals


def test_they_can_be_turned_off_and_change_no_prediction():
    default, off = quick_run(*wave(40)), quick_run(*wave(40), interval=None)
    assert (off.model.intervals, off.notes) == (None, default.notes)
    assert np.array_equal(off.test_outputs, default.test_outputs)
