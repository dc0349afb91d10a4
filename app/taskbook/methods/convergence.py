"""The E(t) model of a training run: error falls from E0 toward a level E* at rate k4."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats


@dataclass(frozen=True)
class Curve:
    """E(t) = E*·(1 − e^(−k4·t)) + E0·e^(−k4·t). `r2` says how well it fits its measurements.

    >>> curve = Curve(e0=1, e_star=0.06, k4=1)
    >>> curve.at([1, 3]).round(6).tolist(), round(curve.time_to(0.1), 6)
    ([0.405807, 0.1068], 3.157)
    """

    e0: float
    e_star: float
    k4: float
    r2: float = 1.0

    def at(self, t: ArrayLike) -> Floats:
        decay: Floats = np.exp(-self.k4 * np.asarray(t, dtype=float))
        return self.e_star + (self.e0 - self.e_star) * decay

    def time_to(self, error: float) -> float:
        """Return t = ln((E0 − E*) / (ε − E*)) / k4, or infinity for an error never reached."""
        if error >= self.e0:
            return 0.0
        if error <= self.e_star:
            return math.inf
        return math.log((self.e0 - self.e_star) / (error - self.e_star)) / self.k4


def fit(t: ArrayLike, errors: ArrayLike) -> Curve:
    """Fit the curve by least squares, with 0 ≤ E* ≤ E0 and k4 > 0.

    For a given k4 the curve is linear in E* and E0 − E*, so only k4 is searched for.

    >>> t = np.linspace(0, 3, 20)
    >>> round(fit(t, Curve(1, 0.06, 2).at(t)).k4, 3)
    2.0
    """
    times, measured = np.asarray(t, dtype=float), np.asarray(errors, dtype=float)
    span = float(times.max()) or 1.0

    def solve(log_rate: float) -> tuple[Floats, float]:
        decay = np.exp(-math.exp(log_rate) * times / span)
        levels, residual = scipy.optimize.nnls(
            np.column_stack([np.ones_like(decay), decay]), measured
        )
        return levels, float(residual)

    start = min(np.linspace(-3, 6, 37), key=lambda log_rate: solve(log_rate)[1])
    best = scipy.optimize.minimize_scalar(
        lambda log_rate: solve(log_rate)[1], bounds=(start - 0.25, start + 0.25)
    )
    (floor, drop), residual = solve(best.x)
    variation = float(np.sum((measured - measured.mean()) ** 2))
    r2 = 1 - residual**2 / variation if variation > 1e-18 else 1.0
    return Curve(float(floor + drop), float(floor), math.exp(best.x) / span, r2)
