"""The quality index: each feature against the best object's, then J = X·V."""

from collections.abc import Mapping, Sequence

import numpy as np

from taskbook.methods.arrays import Flags, Floats


def best(x: Floats, higher: Flags) -> Floats:
    """Return each column's best value."""
    return np.nan_to_num(np.where(higher, np.fmax.reduce(x), np.fmin.reduce(x)))


def scale(x: Floats, higher: Flags, bests: Floats) -> Floats:
    """Return x / max where more is better, and min / x where less is. A gap scores 0.

    Where the best is 0 and less is better, as for a defect, only 0 scores.

    >>> x, higher = np.array([[50.0, 200], [100, 400]]), np.array([True, False])
    >>> scale(x, higher, best(x, higher)).tolist()
    [[0.5, 1.0], [1.0, 0.5]]
    """
    top, bottom = np.where(higher, x, bests), np.where(higher, bests, x)
    ratio = np.divide(
        top, bottom, out=np.where(higher, 0.0, 1.0) * np.ones_like(x), where=bottom != 0
    )
    return np.where(np.isnan(x), 0, ratio)


def weights(own: Sequence[float], groups: Sequence[str], of_group: Mapping[str, float]) -> Floats:
    """Return each feature's weight in J: its share of its group, times the group's weight.

    >>> weights([1, 3, 5], ["a", "a", "b"], {"a": 2, "b": 1}).tolist()
    [0.5, 1.5, 1.0]
    """
    totals = np.equal.outer(groups, groups) @ np.asarray(own, dtype=float)
    return np.asarray(
        np.array(own) / np.where(totals, totals, 1) * [of_group[group] for group in groups]
    )
