"""How steep a sample is, and where it contradicts itself."""

from dataclasses import dataclass

import numpy as np

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.methods.distance import heom

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Steepness:
    plain: float
    with_noise: float
    pairs: list[tuple[int, int, float]]  # The steepest: two rows and their slope with noise.


def constant(
    x: Floats, nominal: Flags, y: Floats, y_nominal: bool, noise: float = 0, pairs: int = 5
) -> Steepness:
    """Return the Lipschitz constant over all pairs with different inputs, under HEOM.

        L = max ‖f(a) − f(b)‖ / ‖a − b‖,  and with noise ε,  max (‖f(a) − f(b)‖ − 2ε) / ‖a − b‖

    >>> x, y = np.array([[0.0], [0.5], [1.0]]), np.array([0.0, 0.25, 1.25])
    >>> constant(x, np.array([False]), y, False, noise=0.25, pairs=1)
    Steepness(plain=2.0, with_noise=1.0, pairs=[(1, 2, 1.0)])
    """
    plain = 0.0
    steepest: list[tuple[int, int, float]] = []
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        run = np.triu(heom(x[rows], x[start:], nominal), 1)
        rise = heom(y[rows, None], y[start:, None], np.array([y_nominal]))
        run[run == 0] = np.inf
        plain = max(plain, float((rise / run).max()))
        slopes = ((rise - 2 * noise) / run).ravel()
        for at in np.argpartition(slopes, -min(pairs, len(slopes)))[-pairs:].tolist():
            a, b = divmod(at, run.shape[1])
            steepest += [(start + a, start + b, float(slopes[at]))] if slopes[at] > 0 else []
    steepest.sort(key=lambda pair: -pair[2])
    return Steepness(plain, steepest[0][2] if steepest else 0.0, steepest[:pairs])


def equal_rows(x: Floats) -> list[Ints]:
    """Return each set of two or more rows that are equal, gaps included.

    >>> equal_rows(np.array([[1, np.nan], [2, 0], [1, np.nan]]))
    [array([0, 2])]
    """
    _, kinds, counts = np.unique(
        np.where(np.isnan(x), np.inf, x), axis=0, return_inverse=True, return_counts=True
    )
    repeated = np.flatnonzero(counts[kinds] > 1)
    ordered = repeated[np.argsort(kinds[repeated], kind="stable")]
    return list(np.split(ordered, np.cumsum(counts[counts > 1]))[:-1])


def error_floor(targets: Floats) -> float:
    """Return ½·|f(a) − f(b)|: no model misses every one of these equal cases by less.

    >>> error_floor(np.array([40.0, 46.0]))
    3.0
    """
    return float(np.ptp(targets)) / 2
