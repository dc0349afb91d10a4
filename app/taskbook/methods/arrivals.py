"""When will a number of further records exist? From the times at which earlier ones came.

Times are Unix seconds. A log is one terminal's times, in order.

The formula T0 = K / Σ (1 / τ_i) assumes steady, independent idle times. Real terminals keep
working hours and change their pace. So the same formula is applied on a clock that follows the
weekly rhythm, and its range comes from how the pace has varied from day to day and week to week.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from taskbook.methods import accumulation, rhythm
from taskbook.methods.arrays import Floats
from taskbook.methods.rhythm import DAY, HOUR, WEEK

HISTORY = 4 * WEEK
HORIZON = 20 * 365 * DAY
FEWEST = 10
SHORTEST = 60.0
# The history is cut into this many parts of equal working time: days, when it is whole.
BLOCKS, SPELLS = 28, 4
# No real pace is known better than this, however steady its history.
LEAST_DRIFT = 0.01
# Drift is estimated from four spells, hence the heavy tails. The weight was set by backtest.
DRIFT_WEIGHT = 1.5
DEGREES_OF_FREEDOM = SPELLS - 1


@dataclass(frozen=True)
class Forecast:
    """Seconds from now: by the formula, and three quantiles. With no date, `reason` says why."""

    formula: float | None = None
    p10: float | None = None
    p50: float | None = None
    p90: float | None = None
    reason: str | None = None
    stalled: bool = False

    def later_by(self, seconds: float) -> "Forecast":
        """Shift the quantiles. The formula knows nothing of delays, and stays."""
        p10, p50, p90 = (one and one + seconds for one in (self.p10, self.p50, self.p90))
        return replace(self, p10=p10, p50=p50, p90=p90)


@dataclass(frozen=True)
class Pace:
    """Rates are records a second. Variances are of a block's pace, as a share of the mean."""

    now: float
    clock: rhythm.Rhythm
    cycles: list[float]
    rate: float
    span: float
    noise: float
    drift: float

    def forecast(self, needed: int) -> Forecast:
        working = needed / self.rate
        if working > HORIZON:
            return Forecast(reason="At this pace it is more than twenty years away.")
        ahead = BLOCKS * working / self.span
        chance = self.noise * (1 / max(ahead, 1e-9) + 1 / BLOCKS)
        variance = min(chance, 1) + (DRIFT_WEIGHT * self.drift + LEAST_DRIFT**2) * (
            1 + ahead / BLOCKS
        )
        reach = math.exp(min(stdtrit(DEGREES_OF_FREEDOM, 0.9) * math.sqrt(variance), 3))
        # What a short history has not shown, nights and weekends, can only slow things down.
        unseen = 3.0 if self.span < DAY and working > 4 * HOUR + 2 * self.span else 1
        unseen *= 1.4 if self.span < 5 * DAY and working > 2 * DAY + self.span else 1
        works = np.minimum([working / reach, working, working * max(reach, unseen)], HORIZON)
        quantiles = self.clock.real(self.clock.worked(self.now) + works) - self.now
        formula = min(accumulation.first_period(needed, self.cycles), 2 * HORIZON)
        return Forecast(formula, *quantiles.tolist())


def cycle(log: Floats, start: float, now: float) -> float | None:
    """Return a terminal's mean seconds a record, counting the idle spell that is still running.

    >>> cycle(np.array([0.0, 100, 200]), start=0, now=260)
    130.0
    """
    start = max(float(log[0]), start)
    count = len(log) - int(np.searchsorted(log, start, "right"))
    return (now - start) / count if count else None


def window_start(times: Floats, now: float) -> float:
    """The history is four weeks, or longer if it takes that to hold enough records."""
    return float(max(times[0], min(now - HISTORY, times[-min(len(times), 2 * FEWEST)])))


def has_stalled(times: Floats, now: float) -> bool:
    """A silence is a stall only if it is over a week long and far beyond any before it."""
    return bool(now - times[-1] > max(WEEK, 3 * np.diff(times).max(initial=0)))


def is_silent(log: Floats, now: float) -> bool:
    """Say whether one terminal has been quiet for longer than a weekend, and than is its habit."""
    return bool(now - log[-1] > max(3 * DAY, 2 * np.diff(log).max(initial=0)))


def measure(logs: Sequence[Floats], now: float, what: str = "Entry") -> Pace | Forecast:
    """Return the pace, or if there is none to be had, the forecast that says why."""
    logs = [log for log in logs if len(log)]
    times = np.sort(np.concatenate([np.empty(0), *logs]))
    if len(times) and has_stalled(times, now):
        return Forecast(
            reason=f"{what} has stalled: nothing for {(now - times[-1]) / DAY:.0f} days.",
            stalled=True,
        )
    too_little = Forecast(reason="There is too little history to tell the pace.")
    if len(times) < FEWEST or times[-1] - times[0] < SHORTEST:
        return too_little
    start = window_start(times, now)
    cycles = [each for log in logs if (each := cycle(log, start, now))]
    if not cycles:
        return too_little

    active = [
        log for log in logs if not is_silent(log, now) and log[-1] > max(log[0], start)
    ] or logs
    recent = [log[log > max(log[0], start)] for log in active]
    pooled = np.concatenate(recent)
    clock = rhythm.fit(pooled, start, now)
    edges = np.linspace(clock.worked(start), clock.worked(now), BLOCKS + 1)
    # A new terminal is judged by the working time since it began, but on no less than a block:
    # its first burst says little.
    began = np.clip(clock.worked([log[0] for log in active]), edges[0], edges[-2])
    rates = np.array(list(map(len, recent))) / (edges[-1] - began)
    expected = rates @ np.diff(np.maximum(edges, began[:, None]), axis=1)
    counts = np.histogram(np.clip(clock.worked(pooled), edges[0], edges[-1]), edges)[0]

    mean = expected.mean()
    residuals = (counts - expected) / np.sqrt(np.maximum(expected, mean / 10) * mean)
    spells = residuals.reshape(SPELLS, -1)
    noise = float(spells.var(axis=1, ddof=1).mean())
    drift = max(float(spells.mean(axis=1).var(ddof=1)) - noise * SPELLS / BLOCKS, 0)
    # Where the pace has clearly moved, the last week counts for more than the others.
    moved = drift > 3 * noise * SPELLS / BLOCKS
    level = max(1 + 0.6 * float(spells[-1].mean()), 0.2) if moved else 1
    return Pace(
        now, clock, cycles, float(rates.sum()) * level, float(edges[-1] - edges[0]), noise, drift
    )


def forecast(logs: Sequence[Floats], needed: int, now: float) -> Forecast:
    """
    >>> every_ten_minutes = np.arange(0, 14 * DAY + 1, 600)
    >>> round(forecast([every_ten_minutes], 144, now=14 * DAY).p50 / HOUR)
    24
    """
    pace = measure(logs, now)
    return pace.forecast(needed) if isinstance(pace, Pace) else pace
