"""Ranks. `scipy.stats` has them too, but takes half a second to import."""

import numpy as np

from taskbook.methods.arrays import Floats


def ranks(values: Floats) -> Floats:
    """Return each value's rank, from 1. Tied values share the mean of theirs.

    >>> ranks(np.array([30, 10, 30, 20])).tolist()
    [3.5, 1.0, 3.5, 2.0]
    """
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places])
