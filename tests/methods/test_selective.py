import numpy as np
import pytest
from scipy.stats import binom

from taskbook.methods import selective
from taskbook.methods.selective import Cases


def cases(count, wrong=(), group=None):
    """Return cases whose risk is their position, of which those at `wrong` are errors."""
    places = np.arange(count)
    return Cases(places.astype(float), np.isin(places, wrong), places if group is None else group)


@pytest.mark.parametrize("rate", [0.02, 0.05, 0.1])
def test_it_takes_just_as_many_faultless_cases_as_it_says(rate):
    fewest = selective.fewest_cases(rate)

    assert selective.most_risk(cases(fewest - 1), rate) is None
    assert selective.most_risk(cases(fewest), rate) == fewest - 1


def test_the_last_test_is_the_exact_binomial_one():
    allowed = int(binom.ppf(1 - selective.CONFIDENCE, 1000, 0.05)) - 1

    assert selective.most_risk(cases(1000, range(1000 - allowed, 1000)), 0.05) == 999
    assert selective.most_risk(cases(1000, range(999 - allowed, 1000)), 0.05) == 979


def test_a_rate_that_every_share_just_exceeds_is_seldom_passed():
    random = np.random.default_rng(0)
    draws = (np.flatnonzero(random.random(600) < 0.101) for _ in range(400))

    passed = [selective.most_risk(cases(600, wrong), 0.1) is not None for wrong in draws]

    assert np.mean(passed) <= 1 - selective.CONFIDENCE


def test_errors_among_the_very_surest_do_not_end_the_search():
    assert selective.most_risk(cases(1000, wrong=range(5)), 0.05) == 999


def test_the_visits_of_one_subject_count_as_one():
    visits = cases(400, group=np.arange(400) % 40)

    assert visits.independent == 40
    assert selective.most_risk(visits, 0.05) is None
    assert selective.growth_needed(visits, 0.05) == 3


def test_cases_of_equal_risk_are_taken_together():
    alike = Cases(np.zeros(500), np.arange(500) >= 400, np.arange(500))

    assert selective.most_risk(alike, 0.1) is None
    assert selective.share_in_hindsight(alike, 0.1) == 0
    assert selective.growth_needed(alike, 0.1) is None


@pytest.mark.parametrize("count", [0, 100])
def test_nothing_is_taken_where_nothing_may_be(count):
    barred = Cases(np.full(count, np.inf), np.zeros(count, bool), np.arange(count))

    assert selective.most_risk(barred, 0.5) is None
    assert selective.share_in_hindsight(barred, 0.5) == 0
    assert barred.independent == 0
