import krippendorff
import numpy as np
import pytest

from taskbook.methods import agreement, selection


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(3))
def test_alpha_agrees_with_an_independent_implementation(scale, seed):
    random = np.random.default_rng(seed)
    votes = (random.integers(0, 5, (40, 1)) + random.integers(0, 3, (40, 4))) ** 2.0
    votes[random.random(votes.shape) < 0.3] = np.nan

    theirs = krippendorff.alpha(votes.T, level_of_measurement=scale)

    assert agreement.krippendorff_alpha(votes, scale) == pytest.approx(theirs)


def test_dawid_skene_recovers_each_experts_accuracy():
    random = np.random.default_rng(0)
    truth, accuracies = random.integers(0, 3, (2000, 1)), np.array([0.95, 0.8, 0.4])
    wrong = (truth + random.integers(1, 3, (2000, 3))) % 3
    votes = np.where(random.random((2000, 3)) < accuracies, truth, wrong).astype(float)
    votes = np.hstack([votes, np.where(random.random((2000, 1)) < 0.5, truth, np.nan)])

    found = agreement.dawid_skene(votes, 3)

    assert np.trace(found.matrices, axis1=1, axis2=2)[:3] / 3 == pytest.approx(accuracies, abs=0.03)


def test_bias_and_spread_are_recovered():
    random = np.random.default_rng(0)
    votes = random.uniform(0, 100, (2000, 1)) + random.normal([-2, 2, 5], [2, 2, 10], (2000, 3))

    found = agreement.bias_and_spread(votes)

    assert found.bias == pytest.approx([-2, 2, 5], abs=0.8)
    assert found.spread == pytest.approx([2, 2, 10], rel=0.25)


def test_coverage_reaches_a_small_cluster_early():
    points = np.vstack([np.random.default_rng(0).normal(0, 0.01, (200, 2)), [[5, 5], [-5, 5]]])

    assert {200, 201} < set(selection.useful_first(points, points[:0], 3))


def test_scoring_records_keep_their_share_and_ignore_the_doubt():
    random = np.random.default_rng(0)
    points, scoring = random.normal(size=(500, 2)), np.arange(500) % 5 == 0

    orders = [
        selection.with_random_share(points, points[:3], scoring, 50, random.random(500))
        for _ in range(2)
    ]

    first, second = (order[scoring[order]].tolist() for order in orders)
    assert (len(first), first) == (10, second)
    assert orders[0].tolist() != orders[1].tolist()
