"""Conformal prediction: intervals and sets that are as wide as past mistakes were."""

import math

import numpy as np
from numpy.typing import ArrayLike


def threshold(scores: ArrayLike, coverage: float = 0.9) -> float:
    """Return the ⌈(m + 1)·coverage⌉-th smallest of m scores, or the largest if m is too small.

    >>> threshold(range(1, 20))
    18.0
    """
    ordered = np.sort(np.asarray(scores, dtype=float))
    return float(ordered[min(math.ceil((len(ordered) + 1) * coverage), len(ordered)) - 1])
