"""Telling a real difference between rows' losses from chance."""

import math

import numpy as np

from taskbook.methods.arrays import Floats


def standard_error(losses: Floats) -> float:
    """Return the standard error of the mean, or 0 for fewer than two rows."""
    if len(losses) < 2:
        return 0.0
    return float(losses.std(ddof=1)) / math.sqrt(len(losses))


def beyond_chance(shifts: Floats, variances: Floats | float) -> Floats:
    """Shrink measured shifts by the share of them that chance could explain."""
    squares = np.maximum(shifts**2, np.finfo(float).tiny)
    return np.asarray(shifts * (1 - np.minimum(variances, squares) / squares))


def clearly_above(first: Floats, second: Floats, standard_errors: float) -> bool:
    """Return True if `first` losses exceed `second`, on the same rows, by so many errors."""
    excess = first - second
    return bool(excess.mean() > standard_errors * standard_error(excess))
