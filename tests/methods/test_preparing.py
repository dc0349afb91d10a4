import itertools
import math

import numpy as np
import pytest
from scipy import stats

from taskbook.methods import differences, distance, gaps, kohonen, lipschitz
from tests.support.samples import demo_table


def with_holes(x):
    return np.where(np.random.default_rng(0).random(x.shape) < 0.1, np.nan, x)


def error_against_the_mean(x, holed, filled):
    by_mean = np.where(np.isnan(holed), np.nanmean(holed, axis=0), x)
    return np.linalg.norm((filled - x) / x.std(axis=0)) / np.linalg.norm(
        (by_mean - x) / x.std(axis=0)
    )


def test_heom_gives_a_gap_the_widest_distance_of_its_type():
    a, b = np.array([[np.nan, 0], [0, np.nan], [0.5, 0]]), np.array([[0.0, 0]])

    assert distance.heom(a, b, np.array([False, True]))[:, 0] == pytest.approx(
        [2, 2 * math.sqrt(2), 0.5]
    )


def test_the_lipschitz_constant_is_the_steepest_of_all_pairs():
    random = np.random.default_rng(0)
    x, y = random.uniform(-1, 1, (300, 3)).round(1), random.uniform(-1, 1, 300)
    pairs = [
        (abs(y[a] - y[b]), math.dist(x[a], x[b])) for a, b in itertools.combinations(range(300), 2)
    ]

    found = lipschitz.constant(x, np.zeros(3, bool), y, False, noise=0.3)

    assert found.plain == pytest.approx(max(rise / run for rise, run in pairs if run))
    assert found.with_noise == pytest.approx(max((rise - 0.6) / run for rise, run in pairs if run))


def test_filling_real_gaps_beats_the_mean_and_changes_no_observation():
    x = np.array([list(map(float, row.values())) for row in demo_table("concrete")])
    holed = with_holes(x)

    filled = gaps.fill(holed)

    assert error_against_the_mean(x, holed, filled) < 0.75
    assert np.array_equal(filled[~np.isnan(holed)], x[~np.isnan(holed)])


def test_only_the_nonlinear_model_follows_a_bend():
    t = np.random.default_rng(0).uniform(-2, 2, 600)
    x = np.column_stack([t, t + 0.01 * np.sin(99 * t), t**2])
    holed = with_holes(x)

    linear, bent = (
        error_against_the_mean(x, holed, gaps.fill(holed, how)) for how in (False, True)
    )

    assert bent < linear / 2


def test_empty_and_constant_rows_and_columns_are_filled_too():
    x = np.array([[1, np.nan, 5], [np.nan, np.nan, np.nan], [3, np.nan, 5]])

    assert gaps.fill(x)[1] == pytest.approx([2, 0, 5])


def test_neighbours_on_the_map_are_neighbours_in_the_data():
    cores = kohonen.fit(np.random.default_rng(0).uniform(size=(1000, 2)), 6).reshape(6, 6, 2)

    steps = [np.linalg.norm(np.diff(cores, axis=axis), axis=2).max() for axis in (0, 1)]

    assert max(steps) < 0.25
    assert np.ptp(cores, axis=(0, 1)).min() > 0.7


def test_differences_agree_with_scipy():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 4, 300).astype(float), random.integers(0, 5, 40).astype(float)
    counts = [np.bincount(one.astype(int), minlength=5) for one in (a, b)]

    assert differences.between(a, b, True).p_value == pytest.approx(
        stats.chi2_contingency(counts).pvalue
    )
    assert differences.between(a, b, False).size == pytest.approx(stats.ks_2samp(a, b).statistic)
