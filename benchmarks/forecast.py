"""Backtests the forecast: from a log so far, when will about 14 days' worth more exist?"""

import argparse

import numpy as np

from benchmarks import logs
from benchmarks.common import print_table, seconds
from taskbook.methods import arrivals
from taskbook.methods.rhythm import DAY

ORIGINS = 1000
ORIGINS_OF_A_SIMULATION = 10
MONTH = 28 * DAY


def forecasts(make_log, days_ahead, history_days):
    """Yield a stretch, the true wait, the formula and the three quantiles, from random moments.

    Forecasts of one stretch are not independent. It is one simulation, or a month of a real log.
    """
    random = np.random.default_rng(0)
    is_simulated = make_log in logs.SIMULATED
    for origin in range(ORIGINS):
        if origin == 0 or (is_simulated and origin % ORIGINS_OF_A_SIMULATION == 0):
            terminals = make_log(random)
            times = np.sort(np.concatenate(terminals))
        now = random.uniform(times[0] + MONTH, times[-1] - 2 * days_ahead * DAY)
        known = [log[(log > now - history_days * DAY) & (log <= now)] for log in terminals]
        a_month_ago, so_far = np.searchsorted(times, [now - MONTH, now], "right")
        needed = max(1, round((so_far - a_month_ago) * days_ahead * DAY / MONTH))
        forecast = arrivals.forecast(known, needed, now)
        if so_far + needed <= len(times) and forecast.p50 is not None:
            stretch = origin // ORIGINS_OF_A_SIMULATION if is_simulated else now // MONTH
            true_wait = times[so_far + needed - 1] - now
            yield stretch, true_wait, forecast.formula, forecast.p10, forecast.p50, forecast.p90


def interval_score(truth, low, high):
    """Return the width, plus ten times any miss: the proper score of an 80% interval."""
    return np.mean(high - low + 10 * (np.maximum(low - truth, 0) + np.maximum(truth - high, 0)))


def standard_error(held, stretches):
    """Return that of the share held, taking only whole stretches to be independent."""
    _, positions = np.unique(stretches, return_inverse=True)
    totals = np.bincount(positions, weights=held - held.mean())
    return float(np.sqrt(len(totals) * totals.var(ddof=1)) / len(held))


def backtest(log_makers, days_ahead, history_days):
    rows = []
    scores = []
    for make_log in log_makers:
        results = np.array(list(forecasts(make_log, days_ahead, history_days)))
        stretches, truth, formula, low, middle, high = results.T
        held = (low <= truth) & (truth <= high)
        share = f"{held.mean():.1%} ± {100 * standard_error(held, stretches):.0f}"
        scores.append(interval_score(truth, low, high) / interval_score(truth, formula, formula))
        name = make_log.__name__.replace("_", " ")
        rows.append([name, len(truth), len(set(stretches)), share, scores[-1]])
        if make_log is logs.steady:
            print(f"Steady: P50 is at most {np.abs(middle / formula - 1).max():.1%} from T0.")
    rows.append(["mean", "", "", "", np.mean(scores)])
    header = ["Log", "Forecasts", "Stretches", "80% range held", "Interval score / formula's"]
    print_table(header, rows)


def seconds_to_forecast(terminals, records):
    random = np.random.default_rng(0)
    times = [np.sort(random.uniform(0, 28 * DAY, records // terminals)) for _ in range(terminals)]
    return seconds(lambda: arrivals.forecast(times, records, 28 * DAY), 9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ahead", type=float, default=14, help="days' worth of records")
    parser.add_argument("--history", type=float, default=np.inf, help="the most days to show it")
    options = parser.parse_args()
    backtest(logs.TUNING, options.ahead, options.history)
    backtest(logs.HELD_OUT, options.ahead, options.history)
    small = seconds_to_forecast(100, 100_000)
    large = seconds_to_forecast(1000, 1_000_000)
    print_table(
        ["100 terminals, 100,000 records, s", "Ten times both, s", "Ratio"],
        [[small, large, large / small]],
    )
