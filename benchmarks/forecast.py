"""Backtests the forecast: from 28 days of history, when will about 14 days' worth more exist?"""

import sys

import numpy as np

from benchmarks import logs
from benchmarks.common import print_table, seconds
from taskbook.methods import arrivals
from taskbook.methods.rhythm import DAY

ORIGINS = 150


def cases(make, history, ahead):
    """Yield (truth, forecast) from random moments. A simulation is run afresh for every few."""
    random = np.random.default_rng(0)
    for origin in range(ORIGINS):
        if origin == 0 or (make in logs.SIMULATED and origin % 10 == 0):
            whole = make(random)
            times = np.sort(np.concatenate(whole))
        now = random.uniform(times[0] + history * DAY, times[-1] - 2 * ahead * DAY)
        known = [log[(log > now - history * DAY) & (log <= now)] for log in whole]
        needed = max(1, round(sum(map(len, known)) * ahead / history))
        last = np.searchsorted(times, now, "right") + needed - 1
        found = arrivals.forecast(known, needed, now)
        if last < len(times) and found.p50 is not None:
            yield times[last] - now, found.formula, found.p10, found.p50, found.p90


def interval_score(truth, low, high):
    """The width, plus ten times any miss: the proper score of an 80% interval."""
    return np.mean(high - low + 10 * (np.maximum(low - truth, 0) + np.maximum(truth - high, 0)))


def backtest(history, ahead):
    rows = []
    for make in logs.SIMULATED + logs.REAL:
        truth, formula, low, middle, high = np.array(list(cases(make, history, ahead))).T
        held = float(np.mean((low <= truth) & (truth <= high)))
        score = float(interval_score(truth, low, high) / interval_score(truth, formula, formula))
        rows.append([make.__name__.replace("_", " "), len(truth), held, score])
        if make is logs.steady:
            print(f"Steady: P50 is at most {np.abs(middle / formula - 1).max():.1%} from T0.")
    rows.append(["mean", "", *np.mean([row[2:] for row in rows], axis=0).tolist()])
    print_table(["Log", "Forecasts", "80% range held", "Interval score / formula's"], rows)


def cost(terminals, records):
    random = np.random.default_rng(0)
    made = [np.sort(random.uniform(0, 28 * DAY, records // terminals)) for _ in range(terminals)]
    return seconds(lambda: arrivals.forecast(made, records, 28 * DAY), 9)


if __name__ == "__main__":
    backtest(*map(float, sys.argv[1:] or (28, 14)))
    small, large = cost(100, 100_000), cost(1000, 1_000_000)
    print_table(
        ["100 terminals, 100,000 records, s", "Ten times both, s", "Ratio"],
        [[small, large, large / small]],
    )
