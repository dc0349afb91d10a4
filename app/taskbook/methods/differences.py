"""Whether one group of values differs from another by enough to matter."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, kolmogorov

from taskbook.methods.arrays import Floats

FEWEST = 10


@dataclass(frozen=True)
class Difference:
    """`size` is from 0, for the same distribution, to 1, for no overlap."""

    size: float
    p_value: float


def between(a: Floats, b: Floats, nominal: bool) -> Difference:
    """Numbers by Kolmogorov-Smirnov; levels by total variation, tested by chi-squared.

    >>> between(np.arange(20.0), np.arange(20.0) + 10, nominal=False).size
    0.5
    """
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    if min(len(a), len(b)) < FEWEST:
        return Difference(0.0, 1.0)
    distinct, codes = np.unique(np.concatenate([a, b]), return_inverse=True)
    counts = np.array(
        [np.bincount(own, minlength=len(distinct)) for own in np.split(codes, [len(a)])]
    )
    effective = len(a) * len(b) / (len(a) + len(b))
    if not nominal:
        size = float(np.abs(counts[0].cumsum() / len(a) - counts[1].cumsum() / len(b)).max())
        return Difference(size, float(kolmogorov(size * math.sqrt(effective))))
    excess = counts[0] / len(a) - counts[1] / len(b)
    statistic = effective * (excess**2 / (counts.sum(axis=0) / len(codes))).sum()
    return Difference(
        float(np.abs(excess).sum()) / 2, float(chdtrc(max(len(distinct) - 1, 1), statistic))
    )
