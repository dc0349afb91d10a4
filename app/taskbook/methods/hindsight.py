"""Sizes a forecast's range from the errors that such forecasts would have made on the same log.

An error is the logarithm of the true wait over the forecast one, both in working time.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.rhythm import Rhythm

COVERAGE = 0.8
# Past forecasts are made this many to a span, for this many spans. With a span of four weeks,
# that is every other day for a year.
_ORIGINS_A_SPAN = 14
_SPANS = 13
# A past forecast needs this share of a span behind it, and this many records in that time.
_MIN_SHARE_OF_A_SPAN = 1 / 4
_MIN_RECORDS = 10
# The prior counts for as much as this many independent errors. Set by backtest.
_PRIOR_WEIGHT = 2


@dataclass(frozen=True)
class Hindsight:
    """The pace as it would have been measured at earlier moments, which are called origins."""

    times: Floats  # (records,): every arrival in real time, in order.
    clock: Rhythm
    step: float  # The working seconds from one origin to the next.
    length: float  # The working seconds that are looked back over.
    now: float  # In working time.
    origins: Floats  # (origins,): in working time.
    counts: Ints  # (origins,): the records that had arrived by each.
    rates: Floats  # (origins,): records a working second, in the span before each.

    @classmethod
    def of(cls, times: Floats, clock: Rhythm, span: float, now: float) -> Self:
        """Look back from the real time `now`, at paces measured over `span` working seconds."""
        first, last = clock.to_working_time([times[0], now]).tolist()
        step = span / _ORIGINS_A_SPAN
        origins = last - step * np.arange(1, _SPANS * _ORIGINS_A_SPAN + 1)
        windows = np.minimum(origins - first, span)
        counts = np.searchsorted(times, clock.to_real_time(origins), "right")
        seen = counts - np.searchsorted(times, clock.to_real_time(origins - windows), "right")
        has_pace = (windows >= _MIN_SHARE_OF_A_SPAN * span) & (seen >= _MIN_RECORDS)
        return cls(
            times=times,
            clock=clock,
            step=step,
            length=min(last - first, _SPANS * span),
            now=last,
            origins=origins[has_pace],
            counts=counts[has_pace],
            rates=seen[has_pace] / windows[has_pace],
        )

    @property
    def longest_horizon(self) -> float:
        """The working seconds of the longest forecast that the log is long enough to judge."""
        return self.length / 2

    def errors(self, horizon: float) -> Floats:
        """Return the error of each past forecast of `horizon` working seconds that has fallen due.

        Where its records have still not all arrived, the wait so far stands for the true one.
        """
        is_due = self.origins + horizon <= self.now
        rates = self.rates[is_due]
        needed = np.maximum(np.round(rates * horizon), 1).astype(int)
        last_needed = self.counts[is_due] + needed - 1
        arrived = self.clock.to_working_time(self.times.take(last_needed, mode="clip"))
        waits = np.where(last_needed < len(self.times), arrived, self.now) - self.origins[is_due]
        return np.asarray(np.log(np.maximum(waits, 1) * rates / needed))

    def usual_error(self, horizon: float, prior: Floats) -> float:
        """Return the size that the error stays within, 8 times in 10, at this horizon.

        `prior` holds equally likely errors, which are pooled with the past ones. Past forecasts
        that overlap share one error's weight, so the prior decides until the log is long.
        """
        errors = self.errors(horizon)
        error_weights = np.full(len(errors), min(self.step / horizon, 1))
        prior_weights = np.full(len(prior), _PRIOR_WEIGHT / len(prior))
        sizes = np.abs(np.concatenate([errors, prior]))
        weights = np.concatenate([error_weights, prior_weights])
        order = np.argsort(sizes)
        shares_below = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
        return float(np.interp(COVERAGE, shares_below, sizes[order]))
