"""Error against the number of records: a power law with a floor.

    error(m) = floor + drop·m^(−power)

Without the floor, every goal would seem within reach.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats

POWERS = np.linspace(0.25, 1.25, 11)
DRAWS = 60
# Another draw of as many training records would score about this much differently.
TRAINING_NOISE = 0.04


@dataclass(frozen=True)
class Law:
    floor: float
    drop: float
    power: float

    def at(self, records: ArrayLike) -> Floats:
        return np.asarray(self.floor + self.drop * np.asarray(records, dtype=float) ** -self.power)

    def records_for(self, error: float) -> float:
        """
        >>> round(Law(floor=2, drop=10, power=0.5).records_for(3)), Law(2, 10, 0.5).records_for(2)
        (100, inf)
        """
        return (
            (self.drop / (error - self.floor)) ** (1 / self.power)
            if error > self.floor + 1e-30
            else math.inf
        )


def fit(records: Floats, errors: Floats) -> Law:
    """Fit by least squares on relative errors; larger sizes count for more."""
    weight = (records / records.max()) ** 0.25 / np.maximum(errors, 1e-12)

    def solve(power: float) -> tuple[float, Law]:
        (floor, drop), residual = scipy.optimize.nnls(
            np.column_stack([weight, weight * records**-power]), weight * errors
        )
        return float(residual), Law(float(floor), float(drop), power)

    return min(map(solve, POWERS.tolist()), key=lambda found: found[0])[1]


def band(records: Floats, errors: Floats, relative_error: float) -> list[Law]:
    """Return laws that are all plausible, given the score's relative standard error."""
    random = np.random.default_rng(0)
    shared = random.normal(0, relative_error, (DRAWS, 1))
    own = random.normal(0, math.hypot(TRAINING_NOISE, relative_error / 2), (DRAWS, len(errors)))
    return [fit(records, errors * factors) for factors in np.exp(shared + own)]
