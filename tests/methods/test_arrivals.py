import numpy as np
import pytest

from taskbook.methods import arrivals
from taskbook.methods.arrivals import NoDateReason
from taskbook.methods.rhythm import DAY, HOUR, WEEK

NOW = 100 * WEEK + 4 * DAY + 18 * HOUR  # The evening of a week's fifth and last working day.


def poisson_log(mean_seconds, seed=0, start=NOW - 28 * DAY, end=NOW):
    random = np.random.default_rng(seed)
    count = random.poisson((end - start) / mean_seconds)
    return np.sort(random.uniform(start, end, count))


def in_office_hours(log):
    return log[(log % DAY > 9 * HOUR) & (log % DAY < 17 * HOUR) & (log % WEEK < 5 * DAY)]


def test_on_steady_terminals_the_median_is_the_formula():
    logs = [poisson_log(mean, seed=mean) for mean in (600, 1200, 3600)]

    forecast = arrivals.forecast(logs, 477, NOW)

    assert forecast.formula / HOUR == pytest.approx(47.7, rel=0.03)
    assert forecast.p10 < forecast.p50 < forecast.p90
    assert forecast.p50 == pytest.approx(forecast.formula, rel=0.02)


def test_the_range_holds_about_eight_times_in_ten():
    held = []
    for seed in range(200):
        log = poisson_log(2 * HOUR, seed, end=NOW + 20 * DAY)
        forecast = arrivals.forecast([log[log <= NOW]], 100, NOW)
        true_wait = log[log > NOW][99] - NOW
        held.append(forecast.p10 <= true_wait <= forecast.p90)

    assert 0.72 <= np.mean(held) <= 0.92


def test_a_forecast_on_the_eve_of_a_weekend_waits_for_the_next_working_morning():
    forecast = arrivals.forecast([in_office_hours(poisson_log(300))], 48, NOW)

    assert forecast.formula < DAY
    assert forecast.p50 == pytest.approx(2 * DAY + 19 * HOUR, abs=HOUR)


def test_two_hours_of_history_allow_for_nights_and_weekends_not_yet_seen():
    every_minute = np.arange(NOW - 2 * HOUR, NOW + 1, 60)

    forecast = arrivals.forecast([every_minute], 40 * 60 * 3, NOW)

    assert forecast.p50 == pytest.approx(120 * HOUR)
    assert forecast.p90 == pytest.approx(3 * WEEK)  # At 40 hours a week.


def test_a_new_terminal_counts_in_full():
    old = poisson_log(600)
    new = poisson_log(600, seed=1, start=NOW - 3 * DAY)

    alone = arrivals.forecast([old], 1000, NOW)
    together = arrivals.forecast([old, new], 1000, NOW)

    assert together.p50 == pytest.approx(alone.p50 / 2, rel=0.1)


def test_a_silent_terminal_does_not_count():
    active = poisson_log(600)
    silent = poisson_log(600, seed=1, end=NOW - 5 * DAY)

    alone = arrivals.forecast([active], 1000, NOW)
    together = arrivals.forecast([active, silent], 1000, NOW)

    assert together.p50 == pytest.approx(alone.p50)
    assert together.formula == pytest.approx(alone.formula)


def test_a_pace_that_has_swung_before_gets_a_wider_range_than_one_that_never_has():
    steady = poisson_log(1200, start=NOW - 40 * WEEK)
    weeks_ago = (NOW - steady) // WEEK
    is_dropped = (weeks_ago // 5 % 2 == 1) & (np.arange(len(steady)) % 2 == 0)

    never = arrivals.forecast([steady], 1000, NOW)
    swung = arrivals.forecast([steady[~is_dropped]], 1000, NOW)

    assert swung.p50 == pytest.approx(never.p50)
    assert never.p90 / never.p50 < 1.08
    assert swung.p90 / swung.p50 > 1.4


def test_a_perfectly_regular_log_still_gets_a_range():
    forecast = arrivals.forecast([np.arange(NOW - 20 * WEEK, NOW + 1, HOUR)], 240, NOW)

    assert forecast.p90 / forecast.p50 == pytest.approx(1.01, abs=1e-3)


def test_no_more_records_take_no_time():
    assert arrivals.forecast([poisson_log(600)], 0, NOW).p90 == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("log", "needed", "reason"),
    [
        pytest.param(
            poisson_log(600, end=NOW - 8 * DAY), 20, NoDateReason.STALLED, id="a long silence"
        ),
        pytest.param(
            poisson_log(600)[-3:], 20, NoDateReason.TOO_LITTLE_HISTORY, id="three records"
        ),
        pytest.param(np.full(500, NOW - 1), 20, NoDateReason.TOO_LITTLE_HISTORY, id="one burst"),
        pytest.param(np.empty(0), 20, NoDateReason.TOO_LITTLE_HISTORY, id="no records"),
        pytest.param(poisson_log(600), 10**7, NoDateReason.TOO_FAR, id="centuries away"),
    ],
)
def test_a_forecast_without_a_date_has_a_reason(log, needed, reason):
    forecast = arrivals.forecast([log], needed, NOW)

    assert forecast.p50 is None
    assert forecast.reason is reason


def test_a_stall_says_how_long_it_has_lasted():
    forecast = arrivals.forecast([poisson_log(600, end=NOW - 8 * DAY)], 20, NOW)

    assert forecast.quiet_days == pytest.approx(8, abs=0.05)


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(poisson_log(600, end=NOW - 6 * DAY), id="under a week"),
        pytest.param(NOW - 9 * DAY - 30 * DAY * np.arange(12)[::-1], id="a monthly habit"),
    ],
)
def test_a_short_or_habitual_silence_is_not_a_stall(log):
    forecast = arrivals.forecast([log], 20, NOW)

    assert forecast.p50 is not None
    assert forecast.reason is None


def test_a_delay_moves_the_quantiles_but_not_the_formula():
    forecast = arrivals.Forecast(formula=20, p10=10, p50=20, p90=30)

    assert forecast.later_by(5) == arrivals.Forecast(formula=20, p10=15, p50=25, p90=35)
