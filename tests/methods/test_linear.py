import itertools

import numpy as np
import pytest
from scipy.special import softmax

from taskbook.methods import logistic, ridge, shapley

REPEATERS = np.array(
    [[0.764, 0.750, 0.633, 0.524], [0.402, 0.750, 0.756, 0.651], [0.393, 0.5, 1, 1]]
)
TRUE_WEIGHTS = np.array([0.649, 0.122, 0.229, 1.0])
INDEX = np.array([1.256, 1.177, 1.545])
NEW_REPEATER = np.array([0.343, 0.250, 0.724, 0.510])


@pytest.mark.parametrize(
    ("alpha", "distance", "index"),
    [(0.1, 0.520, 0.9355), (0.01, 0.414, 0.9901), (0.001, 0.402, 1.0056)],
)
def test_ridge_has_its_check_values_with_fewer_records_than_parameters(alpha, distance, index):
    weights = ridge.fit(REPEATERS, INDEX, alpha)

    relative = np.linalg.norm(weights - TRUE_WEIGHTS) / np.linalg.norm(TRUE_WEIGHTS)
    assert relative == pytest.approx(distance, abs=1e-3)
    assert NEW_REPEATER @ weights == pytest.approx(index, abs=1e-4)


def test_alpha_is_the_one_that_refitting_without_each_row_would_choose():
    random = np.random.default_rng(0)
    x = random.normal(size=(25, 10))
    y = x[:, 0] + random.normal(size=25)

    def error(alpha):
        fits = (ridge.fit(np.delete(x, row, 0), np.delete(y, row), alpha) for row in range(25))
        return sum((y[row] - x[row] @ weights) ** 2 for row, weights in enumerate(fits))

    assert ridge.choose_alpha(x, y) == min(ridge.ALPHAS, key=error)


def test_logistic_regression_recovers_the_odds_that_made_the_data():
    random = np.random.default_rng(0)
    x = random.normal(size=(5000, 1))
    levels = (random.random(5000) < softmax(x * [0, 2] + [0, -1], axis=1)[:, 1]).astype(int)

    weights = logistic.fit(x, np.eye(2)[levels])

    assert weights[:, 1] - weights[:, 0] == pytest.approx([2, -1], abs=0.15)


def interacting(masks):
    return (
        masks[:, 0] * masks[:, 1] * masks[:, 2] * 6.0 + np.sqrt(masks @ np.arange(masks.shape[1]))
    )[:, None]


def test_shapley_values_are_the_mean_gain_over_every_order():
    gains = np.zeros(4)
    for order in itertools.permutations(range(4)):
        masks = np.array([[one in order[:step] for one in range(4)] for step in range(5)])
        gains[list(order)] += np.diff(interacting(masks)[:, 0]) / 24

    assert shapley.values(interacting, 4)[:, 0] == pytest.approx(gains)


def test_sampled_shapley_values_still_add_up():
    everything = interacting(np.ones((1, 30), dtype=bool))[0, 0]

    assert shapley.values(interacting, 30).sum() == pytest.approx(everything)


def test_ridge_tends_to_its_true_limit_as_the_penalty_vanishes():
    weights = ridge.fit(REPEATERS, INDEX, 1e-9)

    relative = np.linalg.norm(weights - TRUE_WEIGHTS) / np.linalg.norm(TRUE_WEIGHTS)
    assert relative == pytest.approx(0.4016, abs=1e-4)
