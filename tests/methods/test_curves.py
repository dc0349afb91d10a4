import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskbook.methods import convergence, learning_curve
from taskbook.methods.convergence import LevelDoubt

STEPS = np.arange(20.0)
SIZES = np.array([50.0, 100, 200, 400, 800])
ERRORS = 3 + 40 * SIZES**-0.55


def test_the_error_curve_has_its_check_values():
    curve = convergence.ErrorCurve(e0=1, e_star=0.06, k4=1)

    assert curve.at([1, 3]) == pytest.approx([0.405807, 0.106800], abs=1e-6)
    assert curve.time_to(0.1) == pytest.approx(3.157000, abs=1e-6)
    assert curve.time_to(0.06) == math.inf


def test_fitting_recovers_a_curve_from_noisy_errors():
    t = np.linspace(0, 5, 200)
    noise = np.random.default_rng(0).normal(0, 0.005, len(t))

    fitted = convergence.fit(t, convergence.ErrorCurve(1, 0.06, 1).at(t) + noise)

    assert (fitted.e0, fitted.e_star, fitted.k4) == pytest.approx((1, 0.06, 1), abs=0.01)
    assert 0.99 < fitted.r2 < 1


@given(st.lists(st.floats(0, 10), min_size=1, max_size=30))
def test_any_errors_fit_within_the_models_bounds(errors):
    fitted = convergence.fit(range(len(errors)), errors)

    assert 0 <= fitted.e_star <= fitted.e0
    assert fitted.k4 > 0


@pytest.mark.parametrize(
    ("errors", "validation", "doubt"),
    [
        (0.2 + 0.8 * np.exp(-STEPS / 2), 0.3, None),
        (0.01 + 0.8 * np.exp(-STEPS / 2), 0.04, None),
        ([1, 0.3, 0.2, 0.2], 0.2, LevelDoubt.TOO_SHORT),
        (0.5 + 0 * STEPS, 0.5, LevelDoubt.NO_FALL),
        (0.5 + STEPS / 100, 0.5, LevelDoubt.NO_FALL),
        (0.55 + 0.45 * np.exp(-STEPS / 2), 1.0, LevelDoubt.MEMORISED),
        (0.01 + 0.1 * np.exp(-STEPS / 2), 0.11, LevelDoubt.MEMORISED),
        (0.3 + 0.7 * np.exp(-STEPS) + 0.2 * (STEPS % 2), 0.5, LevelDoubt.POOR_FIT),
        (0.2 + 0.8 * np.exp(-STEPS / 15), 0.45, LevelDoubt.STILL_FALLING),
        (np.exp(-((STEPS / 5) ** 1.3)), 0.02, LevelDoubt.STILL_FALLING),
    ],
)
def test_a_level_stands_only_where_the_curve_supports_it(errors, validation, doubt):
    t = STEPS[: len(errors)]

    assert convergence.level_doubt(convergence.fit(t, errors), t, errors, validation) is doubt


def test_a_learning_curve_foresees_a_law_and_its_floor():
    band = learning_curve.fit(SIZES, ERRORS, noise=0.02)

    assert band.likely(3200) == pytest.approx(3 + 40 * 3200**-0.55, rel=0.05)
    assert band.records_for(1)[1:] == [math.inf] * 2


def test_the_records_for_an_error_are_those_at_which_it_is_expected():
    band = learning_curve.fit(SIZES, ERRORS, noise=0.02)

    few, likely, many = band.records_for(band.likely(2000))

    assert few < likely < many
    assert likely == pytest.approx(2000, rel=0.05)


def test_a_level_curve_promises_little_and_a_falling_one_much():
    level = learning_curve.fit(SIZES, [0.94, 0.92, 0.95, 0.93, 0.93], noise=0.03)
    falling = learning_curve.fit(SIZES, ERRORS, noise=0.03)

    assert level.gain(1000, 14_000) < 0.05 < 0.1 < falling.gain(1000, 14_000)


def test_one_wild_fit_on_few_records_promises_little():
    band = learning_curve.fit(SIZES, [8, 1, 1, 1, 1], noise=0.03)

    assert band.gain(1000, 14_000) < 0.1


@pytest.mark.parametrize("noise", [0.1, 0.2])
def test_the_band_of_laws_is_as_wide_as_the_errors_are_uncertain(noise):
    log_ratios = np.log(learning_curve.fit(SIZES, ERRORS, noise).at(SIZES[-1]) / ERRORS[-1])

    assert np.median(log_ratios) == pytest.approx(0, abs=noise / 2)
    assert log_ratios.std() == pytest.approx(noise, rel=0.25)
