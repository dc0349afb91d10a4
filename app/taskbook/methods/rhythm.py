"""The weekly rhythm of entry: a clock that runs fast in working hours and stops at night."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats, Ints

HOUR = 3600.0
DAY = 24 * HOUR
WEEK = 7 * DAY
_HOUR_EDGES = np.arange(7 * 24 + 1) * HOUR
# A pattern counts only if its variance is this many times what chance would give.
SIGNIFICANT = 3
# An hour with less than this share of the mean pace is outside working hours.
CLOSED = 0.1


@dataclass(frozen=True)
class Rhythm:
    """`pace` is each hour of the week's, from the Unix epoch. It averages 1."""

    pace: Floats

    @cached_property
    def _elapsed(self) -> Floats:
        return np.concatenate([[0], np.cumsum(self.pace) * HOUR])

    def worked(self, time: ArrayLike) -> Floats:
        """Return the reading of this clock at a real time."""
        weeks, rest = np.divmod(time, WEEK)
        return np.asarray(weeks * self._elapsed[-1] + np.interp(rest, _HOUR_EDGES, self._elapsed))

    def real(self, worked: ArrayLike) -> Floats:
        """Undo `worked`."""
        weeks, rest = np.divmod(worked, self._elapsed[-1])
        return np.asarray(weeks * WEEK + np.interp(rest, self._elapsed, _HOUR_EDGES))

    def working_hours(self) -> "Rhythm":
        """Return a clock that keeps real time in working hours, and stands still outside them."""
        return Rhythm((self.pace >= CLOSED).astype(float))


def fit(times: Floats, start: float, now: float) -> Rhythm:
    """Multiply the pace by hour of the day and by day of the week. With no pattern it is flat."""
    days = int((now - start) / DAY)
    pace = np.ones(7 * 24)
    if days < 1:
        return Rhythm(pace)
    hours = (times // HOUR).astype(int)
    # A day begins at the quietest hour, so that time zones need not be known.
    by_hour = np.bincount(hours % 24, minlength=24)
    dawn = int(np.sum([np.roll(by_hour, shift) for shift in range(-2, 3)], axis=0).argmin())
    first = int(start // HOUR) + 1
    span = np.arange(first, int(now // HOUR))
    counts = np.bincount(hours[hours >= first] - first, minlength=len(span))[: len(span)]

    of_hour = _pattern(counts, span % 24, 24)
    day_of = (span - dawn) // 24
    seen = np.bincount(day_of - day_of[0], of_hour[span % 24]) / 24
    totals = np.bincount(day_of - day_of[0], counts)
    whole = seen > 0.7
    weekdays = (np.arange(len(seen)) + day_of[0]) % 7
    of_weekday = _pattern((totals[whole] / seen[whole]), weekdays[whole], 7)
    week = np.arange(7 * 24)
    pace = np.maximum(of_hour[week % 24] * of_weekday[(week - dawn) // 24 % 7], 1e-4)
    return Rhythm(pace / pace.mean())


def _pattern(counts: Floats | Ints, slots: Ints, size: int) -> Floats:
    """Return each slot's mean as a share of the whole, shrunk by how much of it is chance."""
    if len(counts) < 2 or not counts.any():
        return np.ones(size)
    seen = np.bincount(slots, minlength=size)
    mean = counts.mean()
    means = np.where(seen, np.bincount(slots, counts, size) / np.maximum(seen, 1), mean)
    groups = np.count_nonzero(seen)
    between = (seen * (means - mean) ** 2).sum() / max(groups - 1, 1)
    spare = len(counts) - groups
    # With few repeats to tell the noise by, take it to be at least that of random arrivals.
    within = ((counts - means[slots]) ** 2).sum() / max(spare, 1)
    within = within if spare >= size else max(within, mean)
    if between <= SIGNIFICANT * within:
        return np.ones(size)
    return np.asarray(1 + (means / mean - 1) * (1 - within / between))
