"""Page's CUSUM for an error rate: a test that may be looked at after every case."""

import math

import numpy as np

from taskbook.methods.arrays import Flags, Floats

# At or under the accepted rate, the mean wait for a false alarm is over exp(LIMIT) cases (Lorden,
# 1971), and in practice many times that.
LIMIT = math.log(100)


def evidence(is_wrong: Flags, accepted: Floats | float) -> Floats:
    """Return after each case the evidence that errors have become twice as common as `accepted`.

    It is the largest log likelihood ratio of any stretch that ends there, so a long good record
    cannot hide a late change. Cases lie along the last axis, and each may have its own rate.
    """
    feared = np.minimum(2 * accepted, (1 + accepted) / 2)
    steps = np.where(is_wrong, np.log(feared / accepted), np.log((1 - feared) / (1 - accepted)))
    total = np.cumsum(steps, axis=-1)
    return np.asarray(total - np.minimum(np.minimum.accumulate(total, axis=-1), 0))


def alarming_stretch(is_wrong: Flags, accepted: Floats | float) -> slice | None:
    """Return the stretch of cases by which the evidence first reached `LIMIT`, if it has."""
    path = evidence(is_wrong, accepted)
    alarms = np.flatnonzero(path >= LIMIT)
    if not len(alarms):
        return None
    fresh_starts = np.flatnonzero(path[: alarms[0]] == 0)
    return slice(int(fresh_starts.max(initial=-1)) + 1, int(alarms[0]) + 1)
