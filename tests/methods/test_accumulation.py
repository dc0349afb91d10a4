import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskbook.methods import accumulation, convergence

HOUR = 3600


@pytest.mark.parametrize(
    ("n", "sparse", "dense"), [(2, 25, 75), (4, 81, 477), (8, 289, 3417), (13, 729, 14067)]
)
def test_k_is_the_number_of_weights(n, sparse, dense):
    assert (accumulation.k_kolmogorov(n), accumulation.k_dense(n)) == (sparse, dense)


def test_three_terminals_reach_the_published_rate_and_first_periods():
    cycles = [accumulation.cycle_time(4, 15, idle) for idle in (540, 1140, 3540)]

    assert accumulation.records_in(24 * HOUR, cycles) == 240
    assert accumulation.first_period(81, cycles) / HOUR == pytest.approx(8.1)
    assert accumulation.first_period(477, cycles) / HOUR == pytest.approx(47.7)


def test_the_error_curve_has_its_check_values():
    curve = convergence.Curve(e0=1, e_star=0.06, k4=1)

    assert curve.at([1, 3]) == pytest.approx([0.405807, 0.106800], abs=1e-6)
    assert curve.time_to(0.1) == pytest.approx(3.157000, abs=1e-6)
    assert curve.time_to(0.06) == math.inf


def test_fitting_recovers_a_curve_from_noisy_errors():
    t = np.linspace(0, 5, 200)
    noise = np.random.default_rng(0).normal(0, 0.005, len(t))

    fitted = convergence.fit(t, convergence.Curve(1, 0.06, 1).at(t) + noise)

    assert (fitted.e0, fitted.e_star, fitted.k4) == pytest.approx((1, 0.06, 1), abs=0.01)
    assert 0.99 < fitted.r2 < 1


@given(st.lists(st.floats(0, 10), min_size=1, max_size=30))
def test_any_errors_fit_within_the_models_bounds(errors):
    fitted = convergence.fit(range(len(errors)), errors)

    assert 0 <= fitted.e_star <= fitted.e0
    assert fitted.k4 > 0
