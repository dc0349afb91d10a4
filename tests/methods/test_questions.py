import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from taskbook.methods import adaptation, filters, fuzzy, quality, windows
from tests.methods.test_linear import INDEX, NEW_REPEATER, REPEATERS, TRUE_WEIGHTS


def test_the_index_has_its_check_values():
    assert pytest.approx(INDEX, abs=1e-3) == REPEATERS @ TRUE_WEIGHTS
    assert pytest.approx(0.929, abs=1e-3) == NEW_REPEATER @ TRUE_WEIGHTS


def test_a_gap_scores_nothing_and_the_absence_of_a_defect_scores_in_full():
    x, higher = np.array([[0, 0, np.nan], [0, 1, 4]]), np.array([True, False, False])

    assert quality.scale(x, higher, quality.best(x, higher)).tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("rate", [0.2, None])
@pytest.mark.parametrize(
    ("batch", "weights", "index"),
    [
        (False, [0.3715, 0.3270, 0.6069, 0.6046], 0.9569),
        (True, [0.3710, 0.3452, 0.5990, 0.5903], 0.9483),
    ],
)
def test_adaptation_has_its_check_values(rate, batch, weights, index):
    found = adaptation.adapt(REPEATERS, INDEX, rate, passes=30, batch=batch)

    assert found == pytest.approx(weights, abs=1e-4)
    assert NEW_REPEATER @ found == pytest.approx(index, abs=1e-4)


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("objects", [6, 500])
def test_the_rate_from_the_data_converges_for_any_number_of_objects(batch, objects):
    x = np.random.default_rng(0).uniform(0.3, 1, (objects, 4)) * 3

    assert x @ adaptation.adapt(x, x @ TRUE_WEIGHTS, passes=300, batch=batch) == pytest.approx(
        x @ TRUE_WEIGHTS, rel=0.03
    )


def test_fuzzy_regression_has_its_check_values():
    found = fuzzy.fit([[0], [1], [2]], [(0, 1, 2), (1, 3, 5), (2, 5, 8)])

    assert found.coefficients == pytest.approx(np.array([[0, 1, 2], [1, 2, 3]]))
    assert np.ravel(found.predict([[3]], level=0.5)) == pytest.approx([5, 9])


def test_the_ordinary_fit_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 3)) * [1, 1e4, 1e-3]
    y = x @ [2, 1e-4, 500] + random.normal(size=40)

    found, theirs = fuzzy.fit(x, y[:, None] + [-1, 0, 2]), sm.OLS(y, sm.add_constant(x)).fit()

    assert found.coefficients[:, 1] == pytest.approx(theirs.params)
    assert found.standard_errors == pytest.approx(theirs.bse)
    assert found.residuals[:, 1] == pytest.approx(theirs.resid)


@given(*(arrays(float, shape, elements=st.integers(-50, 50)) for shape in ((6, 2), (6, 3), (4, 2))))
def test_fuzzy_answers_are_ordered_and_nested_for_negative_inputs_too(x, targets, new):
    found = fuzzy.fit(x, np.sort(targets, axis=1))

    lows, highs = np.transpose([found.predict(new, level) for level in (0, 0.3, 0.8, 1)], (1, 0, 2))

    assert (np.diff(np.vstack([lows, highs[::-1]]), axis=0) >= 0).all()


@pytest.mark.parametrize("name", [name for name in filters.FILTERS if name != "none"])
def test_each_filter_keeps_a_level_and_calms_noise(name):
    noise = np.random.default_rng(0).normal(size=(200, 13))

    assert filters.apply(name, np.full((1, 13), 7.0)) == pytest.approx(7)
    assert filters.apply(name, noise).std() < 0.99 * noise.std()


TIME = np.arange(300)


@pytest.mark.parametrize(
    ("signal", "period", "name"),
    [
        (20 * np.sin(TIME / 20), 1, "none"),
        (0 * TIME, 1, "simple"),
        (1.5 * np.sin(TIME / 20), 1, "weighted"),
        (2.5 * np.sin(TIME / 20), 1, "exponential"),
        (2.5 * np.sin(TIME * np.pi / 3), 6, "fourier"),
        (12.0 * (TIME % 60 == 0), 1, "wavelet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_rules_propose_a_filter_that_suits(signal, period, name):
    assert filters.propose(signal + np.random.default_rng(0).normal(size=300), period).name == name


def test_windows_carry_the_past_over_gaps_and_never_invent_a_fact():
    series = windows.on_grid(np.array([0, 1, 1, 3, 4, 8]), np.array([1.0, 1, 3, 4, 5, 9]))

    found = windows.cut(series, size=3, ahead=1)

    assert (found.ends.tolist(), found.past.tolist()) == ([3, 4], [[2, 2, 4], [2, 4, 5]])
    assert np.array_equal(found.future, [[5], [np.nan]], equal_nan=True)
