"""When will a number of further records exist? From the times at which earlier ones came.

Times are seconds on one clock. A log is one terminal's times, in order.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from taskbook.methods import accumulation
from taskbook.methods.arrays import Floats

DAY = 86400.0
WEEK = 7 * DAY
HISTORY = 4 * WEEK
HORIZON = 20 * 365 * DAY
FEWEST = 5
BLOCKS = 4


@dataclass(frozen=True)
class Forecast:
    """Seconds from now: by the formula, and three quantiles. With no date, `reason` says why."""

    formula: float | None = None
    p10: float | None = None
    p50: float | None = None
    p90: float | None = None
    reason: str | None = None


def cycle(log: Floats, now: float) -> float | None:
    """Return a terminal's mean seconds a record, counting the idle spell that is still running.

    >>> cycle(np.array([0.0, 100, 200]), now=260)
    130.0
    """
    start = max(float(log[0]), now - HISTORY)
    count = np.count_nonzero(log > start)
    return (now - start) / int(count) if count else None


def has_stalled(times: Floats, now: float) -> bool:
    """A silence is a stall only if it is over a week long and far beyond any before it."""
    return bool(now - times[-1] > max(WEEK, 3 * np.diff(times).max(initial=0)))


def forecast(logs: Sequence[Floats], needed: int, now: float) -> Forecast:
    """Centre on T0, and widen by how much the pace differed between parts of the history."""
    times = np.sort(np.concatenate([np.empty(0), *logs]))
    if len(times) and has_stalled(times, now):
        return Forecast(
            reason=f"Entry has stalled: nothing for {(now - times[-1]) / DAY:.0f} days."
        )
    cycles = [each for log in logs if len(log) and (each := cycle(log, now))]
    if len(times) < FEWEST or not cycles:
        return Forecast(reason="There is too little history to tell the pace.")
    formula = accumulation.first_period(needed, cycles)
    if formula > HORIZON:
        return Forecast(reason="At this pace it is more than twenty years away.")
    counts, _ = np.histogram(times, BLOCKS, (max(times[0], now - HISTORY), now))
    drift = np.log(counts + 0.5).var(ddof=1) * (1 + 1 / BLOCKS)
    reach = math.exp(stdtrit(BLOCKS - 1, 0.9) * math.sqrt(drift + 1 / needed))
    return Forecast(formula, formula / reach, formula, min(formula * reach, HORIZON))
