import numpy as np
import pytest

from taskbook.methods import arrivals, idling, learning_curve
from taskbook.methods.rhythm import DAY, HOUR, WEEK

NOW = 100 * WEEK + 4 * DAY + 18 * HOUR


def poisson(mean, seed=0, since=28 * DAY, until=0):
    random = np.random.default_rng(seed)
    return np.sort(random.uniform(NOW - since, NOW - until, random.poisson((since - until) / mean)))


def in_office_hours(log):
    return log[(log % DAY > 9 * HOUR) & (log % DAY < 17 * HOUR) & (log % WEEK < 5 * DAY)]


def test_on_steady_terminals_the_median_is_the_formula():
    found = arrivals.forecast([poisson(mean, mean) for mean in (600, 1200, 3600)], 477, NOW)

    assert found.formula / HOUR == pytest.approx(47.7, rel=0.03)
    assert found.p10 < found.p50 < found.p90
    assert found.p50 == pytest.approx(found.formula, rel=0.02)


def test_the_range_holds_about_eight_times_in_ten():
    held = []
    for seed in range(200):
        log = poisson(2 * HOUR, seed, until=-20 * DAY)
        found = arrivals.forecast([log[log <= NOW]], 100, NOW)
        held.append(found.p10 <= log[log > NOW][99] - NOW <= found.p90)

    assert 0.75 <= np.mean(held) <= 0.97


def test_a_forecast_on_the_eve_of_a_weekend_waits_for_the_next_working_morning():
    found = arrivals.forecast([in_office_hours(poisson(300))], 48, NOW)

    assert found.formula < DAY
    assert found.p50 == pytest.approx(2 * DAY + 19 * HOUR, abs=HOUR)


def test_a_new_terminal_counts_in_full_and_a_silent_one_not_at_all():
    old = poisson(600)
    alone = arrivals.forecast([old], 1000, NOW).p50

    assert arrivals.forecast([old, poisson(600, 1, since=3 * DAY)], 1000, NOW).p50 == pytest.approx(
        alone / 2, rel=0.1
    )
    assert arrivals.forecast([old, poisson(600, 1, until=5 * DAY)], 1000, NOW).p50 == pytest.approx(
        alone
    )


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        (poisson(600, until=8 * DAY), "stalled"),
        (poisson(600, until=6 * DAY), None),
        (NOW - 9 * DAY - 30 * DAY * np.arange(12)[::-1], None),
        (poisson(600)[-3:], "too little"),
        (np.full(500, NOW - 1), "too little"),
        (np.empty(0), "too little"),
    ],
    ids=["a long silence", "under a week", "a monthly habit", "three records", "one burst", "none"],
)
def test_there_is_a_date_or_a_reason_but_never_both(log, reason):
    found = arrivals.forecast([log], 20, NOW)

    assert (found.p50 is None) == (reason is not None)
    assert (reason or "") in (found.reason or "")


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        ("exponential", lambda random: random.exponential(600, 2000)),
        ("gamma", lambda random: random.gamma(3, 200, 2000)),
        ("Weibull", lambda random: 600 * random.weibull(3, 2000)),
        ("log-normal", lambda random: random.lognormal(6, 1, 2000)),
    ],
)
def test_the_family_of_idle_times_is_recognised(family, draw):
    assert idling.best(draw(np.random.default_rng(1)), running=10).name == family


def test_a_long_running_spell_lengthens_the_fit():
    idle = np.random.default_rng(0).exponential(600, 20)

    short, long = (idling.best(idle, running).cdf(np.array(3000.0)) for running in (0, 50_000))

    assert long < short - 0.05


def test_a_learning_curve_finds_its_floor():
    sizes = np.array([50, 100, 200, 400, 800.0])

    law = learning_curve.fit(sizes, learning_curve.Law(3, 40, 0.55).at(sizes))

    assert (law.floor, law.power) == pytest.approx((3, 0.55))
