"""Tells a silence from the usual pauses. A log holds arrival times in Unix seconds, in order."""

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.methods.rhythm import DAY, WEEK

# A silence must pass both a fixed length and a multiple of the pauses before it.
_STALLED_AFTER = WEEK
_STALLED_AFTER_PAUSES = 3
_SILENT_AFTER = 3 * DAY
_SILENT_AFTER_PAUSES = 2

# A habit shows in the pauses before this many of the newest days with records.
_DAYS_OF_A_HABIT = 20
# With fewer such pauses, none can be told to be an exception.
_MIN_PAUSES_FOR_AN_EXCEPTION = 5


def is_silent(log: Floats, now: float) -> bool:
    """Return True if a terminal has been quiet for longer than a weekend, and than is its habit."""
    return bool(now - log[-1] > max(_SILENT_AFTER, _SILENT_AFTER_PAUSES * _habitual_pause(log)))


def has_stalled(log: Floats, now: float) -> bool:
    """Return True if the log has been quiet for over a week, and far longer than ever before."""
    longest_pause = np.diff(log).max(initial=0)
    return bool(now - log[-1] > max(_STALLED_AFTER, _STALLED_AFTER_PAUSES * longest_pause))


def _habitual_pause(log: Floats) -> float:
    """Return the longest pause that has lately come twice, as a single holiday is no habit."""
    ends_a_day = np.diff(log // DAY) > 0
    pauses = np.sort(np.diff(log)[ends_a_day][-_DAYS_OF_A_HABIT:])
    if len(pauses) < _MIN_PAUSES_FOR_AN_EXCEPTION:
        return float(pauses.max(initial=0))
    return float(pauses[-2])
