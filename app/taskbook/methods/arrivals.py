"""Forecasts when a number of further records will exist, from the times of earlier ones.

Times are Unix seconds. A log is an array of one terminal's arrival times, in order.

The formula T0 = K / Σ (1 / τ_i) assumes steady, independent idle times. Real terminals keep
working hours and change their pace. So the same formula is applied in working time, on a clock
that follows the weekly rhythm (see `rhythm`). The forecast's interval comes from the log's own
past errors (see `hindsight`). While those are few, it leans on a prior: how the pace has lately
varied from day to day (noise) and from week to week (drift).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from scipy.special import stdtrit

from taskbook.methods import accumulation, rhythm, silence
from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.hindsight import Hindsight
from taskbook.methods.rhythm import DAY, HOUR, WEEK

HISTORY = 4 * WEEK  # How far back the pace is measured.
HORIZON = 20 * 365 * DAY  # No date is given beyond this.
MIN_RECORDS = 10  # Fewer records than this give no pace.
_MIN_HISTORY_SECONDS = 60.0
_MIN_RECORDS_IN_HISTORY = 2 * MIN_RECORDS

# The history is cut into blocks of equal working time, and those are grouped into periods.
# In a full history, a block is a day and a period is a week.
_BLOCKS = 28
_PERIODS = 4

# The pace has clearly moved if drift is this many times the variance that noise alone would give.
_CLEAR_DRIFT = 3
# The rate then follows this share of the last period's change, down to a share of the mean rate.
_LAST_PERIOD_WEIGHT = 0.6
_MIN_RATE_FACTOR = 0.2

# No real pace is known better than to this share, however steady its history.
_MIN_RELATIVE_ERROR = 0.01
_DRIFT_WEIGHT = 1.5  # Set by backtest.
# Drift is estimated from only a few periods, hence Student's t with its heavy tails.
_PRIOR_ERRORS = stdtrit(_PERIODS - 1, np.linspace(0.005, 0.995, 100))
_MIN_VARIANCE = 1e-12
_MAX_NOISE_VARIANCE = 1
_MAX_LOG_FACTOR = 3

# How much longer entry takes if it turns out to stop for nights, or for weekends.
_NIGHTS_SLOWDOWN = 24 / 8
_WEEKENDS_SLOWDOWN = 7 / 5


class NoDateReason(StrEnum):
    """Why a forecast gives no date."""

    TOO_FAR = auto()  # Beyond `HORIZON`.
    TOO_LITTLE_HISTORY = auto()
    STALLED = auto()


@dataclass(frozen=True)
class Forecast:
    """The seconds from now until the records exist. If there is no date, `reason` says why."""

    formula: float | None = None  # The plain T0, which ignores rhythm and drift.
    p10: float | None = None
    p50: float | None = None
    p90: float | None = None
    reason: NoDateReason | None = None
    quiet_days: float = 0  # For a stall, the days since the last arrival.

    def later_by(self, seconds: float) -> "Forecast":
        """Return a copy with the quantiles delayed. The formula knows no delays, and stays."""

        def delayed(quantile: float | None) -> float | None:
            return quantile + seconds if quantile else quantile

        return replace(self, p10=delayed(self.p10), p50=delayed(self.p50), p90=delayed(self.p90))


@dataclass(frozen=True)
class Pace:
    """How fast records arrive, and how much that varies.

    Both variances are of a block's count of records divided by the mean count.
    """

    now: float
    clock: rhythm.Rhythm
    cycles: list[float]  # Each terminal's real seconds a record, the formula's τ_i.
    rate: float  # Records a working second.
    span: float  # Working seconds of history.
    noise: float  # The variance from block to block within a period.
    drift: float  # The variance from period to period, beyond what noise explains.
    past: Hindsight

    def forecast(self, needed: int) -> Forecast:
        """Return when `needed` more records will have arrived."""
        median = needed / self.rate
        if median > HORIZON:
            return Forecast(reason=NoDateReason.TOO_FAR)
        factor = self._interval_factor(median)
        earliest = median / factor
        latest = median * max(factor, self._unseen_slowdown(median))
        working_seconds = np.minimum([earliest, median, latest], HORIZON)
        real_times = self.clock.to_real_time(self.clock.to_working_time(self.now) + working_seconds)
        p10, p50, p90 = (real_times - self.now).tolist()
        formula = min(accumulation.first_period(needed, self.cycles), 2 * HORIZON)
        return Forecast(formula, p10, p50, p90)

    def _interval_factor(self, working_seconds: float) -> float:
        """Return the ratio of p90 to the median, for a forecast of this many working seconds.

        Beyond the longest forecast that the log can judge, the error grows as the prior's does.
        """
        ahead = max(working_seconds, 1)
        judged = min(ahead, self.past.longest_horizon)
        prior_scale = self._prior_scale(judged)
        error = self.past.usual_error(judged, prior_scale * _PRIOR_ERRORS)
        error *= self._prior_scale(ahead) / prior_scale
        return math.exp(min(max(error, _MIN_RELATIVE_ERROR), _MAX_LOG_FACTOR))

    def _prior_scale(self, working_seconds: float) -> float:
        """Return the scale of the error that noise and drift imply.

        Noise averages out over the blocks ahead, while drift grows with them.
        """
        blocks_ahead = _BLOCKS * working_seconds / self.span
        noise_variance = min(self.noise * (1 / blocks_ahead + 1 / _BLOCKS), _MAX_NOISE_VARIANCE)
        drift_variance = _DRIFT_WEIGHT * self.drift * (1 + blocks_ahead / _BLOCKS)
        return math.sqrt(max(noise_variance + drift_variance, _MIN_VARIANCE))

    def _unseen_slowdown(self, working_seconds: float) -> float:
        """Return how many times longer entry may take, for breaks that the history has not shown.

        A night or a weekend counts if the history is too short to hold one, and the forecast is
        long enough to meet one.
        """
        slowdown = 1.0
        if self.span < DAY and working_seconds > 4 * HOUR + 2 * self.span:
            slowdown *= _NIGHTS_SLOWDOWN
        if self.span < 5 * DAY and working_seconds > 2 * DAY + self.span:
            slowdown *= _WEEKENDS_SLOWDOWN
        return slowdown


def forecast(logs: Sequence[Floats], needed: int, now: float) -> Forecast:
    """Return when the terminals with these logs will have entered `needed` more records.

    >>> every_ten_minutes = np.arange(0, 14 * DAY + 1, 600)
    >>> round(forecast([every_ten_minutes], 144, now=14 * DAY).p50 / HOUR)
    24
    """
    pace = measure_pace(logs, now)
    return pace.forecast(needed) if isinstance(pace, Pace) else pace


def measure_pace(logs: Sequence[Floats], now: float) -> Pace | Forecast:
    """Return the terminals' joint pace or, if there is none, a forecast that gives the reason."""
    logs = [log for log in logs if len(log)]
    times = np.sort(np.concatenate(logs)) if logs else np.empty(0)
    if len(times) and silence.has_stalled(times, now):
        return Forecast(reason=NoDateReason.STALLED, quiet_days=float(now - times[-1]) / DAY)

    too_little_history = Forecast(reason=NoDateReason.TOO_LITTLE_HISTORY)
    if len(times) < MIN_RECORDS or times[-1] - times[0] < _MIN_HISTORY_SECONDS:
        return too_little_history
    start = _history_start(times, now)
    # If all are silent but entry has not stalled, they are expected back.
    counted = [log for log in logs if _is_active(log, start, now)] or logs
    cycles = [seconds for log in counted if (seconds := mean_cycle_time(log, start, now))]
    if not cycles:
        return too_little_history
    return _fit_pace(counted, cycles, times, start, now)


def mean_cycle_time(log: Floats, start: float, now: float) -> float | None:
    """Return a terminal's mean seconds a record since `start`, or None if it has entered none.

    The idle time that is still running counts. The log's first record only starts the clock.

    >>> mean_cycle_time(np.array([0.0, 100, 200]), start=0, now=260)
    130.0
    """
    start = max(float(log[0]), start)
    record_count = len(log) - int(np.searchsorted(log, start, "right"))
    return (now - start) / record_count if record_count else None


def _is_active(log: Floats, start: float, now: float) -> bool:
    """Return True if a terminal is not silent, and has a record that counts toward the pace."""
    return not silence.is_silent(log, now) and bool(log[-1] > max(log[0], start))


def _history_start(times: Floats, now: float) -> float:
    """Return the time four weeks ago, or earlier if it takes that to hold enough records."""
    holds_enough_from = times[-_MIN_RECORDS_IN_HISTORY:][0]
    start = min(now - HISTORY, holds_enough_from)
    return float(max(times[0], start))


def _fit_pace(
    logs: Sequence[Floats], cycles: list[float], all_times: Floats, start: float, now: float
) -> Pace:
    """Return the pace of these terminals between `start` and `now`.

    `all_times` also has the arrivals of terminals that have stopped, as others may stop too.
    """
    recent_logs = [log[log > max(log[0], start)] for log in logs]
    recent_times = np.concatenate(recent_logs)
    clock = rhythm.fit(recent_times, start, now)

    # From here on, times are working times.
    block_edges = np.linspace(clock.to_working_time(start), clock.to_working_time(now), _BLOCKS + 1)
    first_edge, last_edge = block_edges[0], block_edges[-1]
    # A new terminal is judged by the time since it began, but on no less than a block: its first
    # burst says little.
    began = np.clip(clock.to_working_time([log[0] for log in logs]), first_edge, block_edges[-2])
    rates = np.array([len(log) for log in recent_logs]) / (last_edge - began)
    exposure = np.diff(np.maximum(block_edges, began[:, None]), axis=1)  # (terminals, blocks)
    worked_times = np.clip(clock.to_working_time(recent_times), first_edge, last_edge)
    block_counts, _ = np.histogram(worked_times, block_edges)
    residuals = _relative_residuals(block_counts, rates @ exposure).reshape(_PERIODS, -1)

    noise = float(residuals.var(axis=1, ddof=1).mean())
    noise_of_a_period = noise * _PERIODS / _BLOCKS
    drift = max(float(residuals.mean(axis=1).var(ddof=1)) - noise_of_a_period, 0)
    rate = float(rates.sum())
    if drift > _CLEAR_DRIFT * noise_of_a_period:
        last_period_change = float(residuals[-1].mean())
        rate *= max(1 + _LAST_PERIOD_WEIGHT * last_period_change, _MIN_RATE_FACTOR)
    span = float(last_edge - first_edge)
    past = Hindsight.of(all_times, clock, span, now)
    return Pace(now, clock, cycles, rate, span, noise, drift, past)


def _relative_residuals(counts: Ints, expected: Floats) -> Floats:
    """Return each block's Pearson residual, rescaled to be a share of the mean count."""
    mean = expected.mean()
    variances = np.maximum(expected, mean / 10)  # A nearly empty block must not dominate.
    return np.asarray((counts - expected) / np.sqrt(variances * mean))
