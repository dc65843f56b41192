"""Each shortcut of the linear part beside its slow twin."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz

from psorbf.forecasting.components import Structure
from psorbf.forecasting.lags import _autoregression, _keeps_its_level
from psorbf.forecasting.likelihood import Whittle, exact_terms
from psorbf.forecasting.recovery import PATIENT
from psorbf.forecasting.ridge import GCV_CAUTION, PENALTIES, ridge, trusted_share
from psorbf.forecasting.structural import Effects, Structural
from psorbf.forecasting.transform import BoxCox

ROWS = 40
COMPONENTS = Structure((4.0, 12.5), 7.0).components(ROWS, ROWS)
NO_EFFECTS = Effects(np.zeros(0, int), np.zeros(0), np.zeros(0))


def test_every_component_is_a_correlation():
    for component in COMPONENTS:
        assert component[0] == pytest.approx(1)
        assert np.linalg.eigvalsh(toeplitz(component)).min() > -1e-8


def test_the_exact_terms_match_dense_algebra():
    rng = np.random.default_rng(0)
    changes, covariance = rng.normal(size=ROWS), rng.random(len(COMPONENTS)) @ COMPONENTS
    inverse = np.linalg.inv(toeplitz(covariance))
    seen, expected = exact_terms(changes, covariance, COMPONENTS)
    whitened, each = inverse @ changes, [toeplitz(component) for component in COMPONENTS]
    assert seen == pytest.approx([whitened @ k @ whitened / 2 for k in each], rel=1e-6)
    assert expected == pytest.approx([np.trace(inverse @ k) / 2 for k in each], rel=1e-6)


def test_the_spectra_are_the_periodograms_expectation():
    waves = np.fft.rfft(np.eye(ROWS), axis=0)
    slow = [np.diag(waves @ toeplitz(each) @ waves.conj().T).real / ROWS for each in COMPONENTS]
    assert Whittle(np.ones(ROWS)).spectra(COMPONENTS) == pytest.approx(np.array(slow), abs=1e-9)


def test_the_filters_later_steps_are_its_first_step_repeated():
    rng = np.random.default_rng(1)
    model = Structural(BoxCox(), Structure((3.0,)), NO_EFFECTS, rng.dirichlet(np.ones(8)))
    values = rng.normal(size=(20, 1))
    for origin in (4, 12):  # before and after the history fills the window
        history = [*np.tile(values[:3, 0], 3), *values[: origin + 1, 0]]
        for _ in range(5):
            history.append(model.taps @ history[-8:])
        assert model.ahead(values, np.array([origin]), 5)[0] == pytest.approx(history[-5:])


def test_a_contest_pools_the_errors_of_each_step():
    rng, origins = np.random.default_rng(6), np.arange(59)
    model = Structural(BoxCox(), Structure(), NO_EFFECTS, rng.dirichlet(np.ones(4)))
    values = rng.normal(size=(70, 1)).cumsum(axis=0)
    ahead, y, losses = model.ahead(values, origins, 6), values[:, 0], []
    margin = PATIENT.terms(model.impulse(1), 0.1)[2]
    for row in range(59, 35, -1):
        ours = sum((y[row] - ahead[row - step, step - 1]) ** 2 for step in range(1, 7))
        theirs = sum((y[row] - y[row - step]) ** 2 for step in range(1, 7))
        losses.append((ours - theirs) / (ours + theirs + margin))
    contest = replace(PATIENT, begins=-1, is_full=1)
    shares = contest.share(y[1:60] - ahead[:, 0], np.diff(y[:60]), model.impulse(1), 0.1)
    assert 2 * shares[-1] - 1 == pytest.approx(PATIENT.memory @ losses)


def test_ridge_matches_a_solve_at_each_penalty():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(30, 5)) * [1, 10, 100, 1, 1] + 3
    y = x[:, :1] + 2 * rng.normal(size=(30, 1))
    scaled, fits = (x - x.mean(axis=0)) / x.std(axis=0), []
    for penalty in PENALTIES:
        hat = scaled @ np.linalg.solve(scaled.T @ scaled + 30 * penalty * np.eye(5), scaled.T)
        fitted = y.mean() + hat @ (y - y.mean())
        fits.append((np.sum((y - fitted) ** 2) / (29 - GCV_CAUTION * np.trace(hat)) ** 2, fitted))
    weights, intercept = ridge(x, y)
    assert x @ weights + intercept == pytest.approx(min(fits, key=lambda fit: fit[0])[1])


@pytest.mark.parametrize("lag", [1, 3, 5])
def test_the_order_matches_a_fit_of_each(lag):
    y = np.random.default_rng(3).normal(size=200)
    for row in range(lag, 200):
        y[row] += 0.7 * y[row - lag]
    rows, aic = np.arange(6, 200), []
    for order in range(1, 7):
        design = np.column_stack([np.ones(194), *(y[rows - 1 - k] for k in range(order))])
        aic.append(194 * np.log(np.linalg.lstsq(design, y[rows])[1][0]) + 2 * order)
    assert _autoregression(y, 6)[0] == np.argmin(aic) + 1 >= lag


def test_only_a_series_that_returns_keeps_its_level():
    noise = np.random.default_rng(5).normal(size=300)
    assert _keeps_its_level(noise)
    assert not _keeps_its_level(noise.cumsum())
    assert not _keeps_its_level(noise + np.arange(300) / 75)


def test_a_correction_is_trusted_only_if_it_helps():
    errors, *noises = np.random.default_rng(4).normal(size=(50, 400, 1))
    assert trusted_share(errors, 2 * errors) == pytest.approx(0.5)
    assert trusted_share(errors, -errors) == 0
    assert np.mean([trusted_share(errors, noise) for noise in noises]) < 0.01


@given(st.sampled_from([0, 0.3, 1]), st.floats(-1e6, 1e6))
def test_the_transform_is_undone_for_any_value(power, value):
    transform = BoxCox(power, 2.0)
    assert transform.undo(transform.apply(np.array(value))) == pytest.approx(value, abs=1e-9)


def test_a_constant_correction_earns_no_share():
    errors, jitter = np.random.default_rng(0).normal(size=(2, 300, 1))
    assert trusted_share(errors + 0.5, 0.5 + jitter / 100) == 0


def test_a_wild_stretch_does_not_pass_a_walk_for_stationary():
    rng = np.random.default_rng(0)
    walks = (rng.normal(size=(300, 150)) * np.where(np.arange(150) < 10, 8, 1)).cumsum(axis=1)
    assert sum(map(_keeps_its_level, walks)) < 10  # 72 by the usual standard error alone
