"""Scales on which a skewed quantity is nearer to symmetric: its square root, and its logarithm."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from taskbook.methods.arrays import Floats

# These keep a logarithm, and its inverse, finite.
LEAST_ABOVE_ORIGIN = 1e-300
GREATEST_EXPONENT = 700.0
# A logarithm's origin lies below a zero by this quantile of the other values.
ROOM_BELOW_ZERO = 0.1

WarpKind = Literal["none", "root", "log"]


@dataclass(frozen=True)
class Warp:
    """The root or logarithm of a value's height above `origin`, or else the value itself.

    >>> Warp("root", origin=1).forward(np.array([10.0])).tolist()
    [3.0]
    """

    kind: WarpKind = "none"
    origin: float = 0.0

    @classmethod
    def suiting(cls, kind: WarpKind, values: Floats) -> "Warp":
        """Return a warp of this kind that can take all these values, which must not be equal."""
        least = float(values.min())
        if kind == "none" or least > 0 or (least == 0 and kind == "root"):
            return cls(kind)
        heights = values[values > least] - least
        return cls(kind, origin=least - float(np.quantile(heights, ROOM_BELOW_ZERO)))

    def forward(self, values: Floats) -> Floats:
        if self.kind == "none":
            return values
        heights = np.maximum(values - self.origin, LEAST_ABOVE_ORIGIN)
        return np.asarray(np.sqrt(heights) if self.kind == "root" else np.log(heights))

    def curvature(self, warped: float) -> float:
        """Return the second derivative of `inverse` at a warped value, over its first."""
        if self.kind == "root":
            return 1 / warped if warped > 0 else 0.0
        return float(self.kind == "log")

    def inverse(self, warped: Floats) -> Floats:
        if self.kind == "none":
            return warped
        if self.kind == "root":
            return np.asarray(self.origin + np.maximum(warped, 0) ** 2)
        return np.asarray(self.origin + np.exp(np.minimum(warped, GREATEST_EXPONENT)))
