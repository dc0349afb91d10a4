"""Fuzzy regression: exact inputs, and targets such as "about 7, surely between 5 and 8".

At a level α each target is cut to an interval, and least squares is fitted to its two ends. For
triangles the ends move linearly with α, and so do the fits: three fits give every level.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats


@dataclass(frozen=True)
class Fit:
    """Rows of `ends` and `standard_errors` are a_0..a_n."""

    ends: Floats  # (coefficients, 3): the fits to the low, likely and high values.
    standard_errors: (
        Floats  # Of the ordinary fit, to the likely values. NaN if they are unknowable.
    )
    residuals: Floats  # (rows, 3)

    @property
    def coefficients(self) -> Floats:
        """Return each coefficient as a triangle."""
        return _ordered(self.ends)

    def triangles(self, x: ArrayLike) -> Floats:
        return _ordered(_design(x, len(self.ends) - 1) @ self.ends)

    def predict(self, x: ArrayLike, level: float = 0.5) -> tuple[Floats, Floats]:
        """Return the interval at this level: ordered, and nested as the level rises."""
        if not 0 <= level <= 1:
            raise ValueError("The level must be from 0 to 1.")
        low, likely, high = self.triangles(x).T
        return likely + (1 - level) * (low - likely), likely + (1 - level) * (high - likely)


def fit(x: ArrayLike, triangles: ArrayLike) -> Fit:
    """`x` is (rows, inputs) or (rows,); `triangles` is (rows, 3): low, likely and high.

    >>> found = fit([0, 1, 2], [(0, 1, 2), (1, 3, 5), (2, 5, 8)])
    >>> [end.round(6).tolist() for end in found.predict([3], level=0.5)]
    [[5.0], [9.0]]
    """
    targets = np.asarray(triangles, dtype=float)
    if (np.diff(targets, axis=1) < 0).any():
        raise ValueError("Each triangle must be in order: low, likely, high.")
    design = _design(x, np.size(x) // len(targets))
    # Columns of very different sizes would be taken for dependent ones.
    sizes = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    inverse = np.linalg.pinv(design / sizes) / sizes[:, None]
    ends = inverse @ targets
    residuals, spare = targets - design @ ends, len(design) - design.shape[1]
    is_determined = spare > 0 and np.linalg.matrix_rank(design / sizes) == design.shape[1]
    variance = (residuals[:, 1] ** 2).sum() / spare if is_determined else np.nan
    return Fit(ends, np.sqrt(variance * (inverse**2).sum(axis=1)), residuals)


def _design(x: ArrayLike, inputs: int) -> Floats:
    rows = np.asarray(x, dtype=float).reshape(-1, inputs)
    return np.column_stack([np.ones(len(rows)), rows])


def _ordered(ends: Floats) -> Floats:
    """Separate fits can cross. The likely value stays, and the others close round it."""
    return np.column_stack([ends.min(axis=1), ends[:, 1], ends.max(axis=1)])
