"""Conformal prediction: intervals and sets that are as wide as past errors were."""

import math

import numpy as np
from numpy.typing import ArrayLike

COVERAGE = 0.9
# So many deviations either side hold that share of a normal distribution.
NORMAL_REACH = 1.645


def threshold(scores: ArrayLike, coverage: float = COVERAGE) -> float:
    """Return the score that a new case stays within with probability `coverage`.

    It is the ⌈(m + 1)·coverage⌉-th smallest of the m nonconformity scores. If m is too small for
    that, it is the largest, which covers less than was asked for.

    >>> threshold(range(1, 20))
    18.0
    """
    ordered = np.sort(np.asarray(scores, dtype=float))
    rank = math.ceil((len(ordered) + 1) * coverage)
    return float(ordered[min(rank, len(ordered)) - 1])
