"""The learning curve: error against the number of records, as a power law with a floor.

    error(m) = floor + drop·m^(−power)

Without the floor, every goal would seem within reach. A few noisy errors cannot fix three
constants, so many laws are weighed by how well they fit, and a band of them is kept.
The constants here were tuned with `benchmarks/learning_curve.py`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from taskbook.methods.arrays import Floats

# The band's low edge, middle and high edge.
BAND = (0.1, 0.5, 0.9)
_LAWS = 200
_POWERS = np.linspace(0.15, 0.75, 13)
# The share of the last error that lies above the floor. Small shares are the more common.
_SHARES_ABOVE_FLOOR = np.linspace(0.01, 0.99, 60) ** 2
# Another draw of m training records would change the error by a share of about this over √m.
_TRAINING_NOISE = 1.4
# No curve follows the law more closely than by this share.
_LEAST_SCATTER = 0.02
# Of Student's t. Its long tails let one wild fit on few records count for little.
_DEGREES_OF_FREEDOM = 4
_LEAST_ERROR = 1e-12


@dataclass(frozen=True)
class Band:
    """Equally plausible laws. Each array has a number for each law."""

    last_records: float
    floors: Floats
    above_floor: Floats  # At `last_records`.
    powers: Floats

    def at(self, records: ArrayLike) -> Floats:
        """Return each law's error at these numbers of records, as (..., laws)."""
        growth = np.maximum(np.asarray(records, dtype=float), 1)[..., None] / self.last_records
        return np.asarray(self.floors + self.above_floor * growth**-self.powers)

    def likely(self, records: float) -> float:
        """Return the error to expect with so many records."""
        return float(np.median(self.at(records)))

    def gain(self, records: float, more_records: float) -> float:
        """Return the share of the error that should go if `records` grow to `more_records`."""
        return float(np.median(1 - self.at(more_records) / self.at(records)))

    def records_for(self, error: float) -> list[float]:
        """Return the records that bring the error so low: few, likely and many. Any may be inf."""
        with np.errstate(divide="ignore", over="ignore"):
            shrinkage = self.above_floor / np.maximum(error - self.floors, 0)
            by_law = self.last_records * shrinkage ** (1 / self.powers)
        return [float(records) for records in np.quantile(by_law, BAND, method="nearest")]


def fit(records: ArrayLike, errors: ArrayLike, noise: float) -> Band:
    """Return the laws that fit the `errors` measured at these rising numbers of `records`.

    `noise` is the standard error of the last error, as a share of it. All sizes are scored on
    much the same records, so most of that noise moves the whole curve and does not bend it.
    """
    sizes = np.asarray(records, dtype=float)
    times_fewer = sizes[-1] / sizes
    by_training = np.hypot(_TRAINING_NOISE / np.sqrt(sizes), _LEAST_SCATTER)
    scatter = np.hypot(by_training, noise / 2)
    shares, powers = (grid.ravel() for grid in np.meshgrid(_SHARES_ABOVE_FLOOR, _POWERS))

    shapes = 1 + shares[:, None] * (times_fewer ** powers[:, None] - 1)
    log_ratios = np.log(np.maximum(errors, _LEAST_ERROR) / shapes)
    log_levels = np.average(log_ratios, axis=1, weights=scatter**-2)
    misfits = ((log_ratios - log_levels[:, None]) / scatter) ** 2
    surprise = (_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(misfits / _DEGREES_OF_FREEDOM).sum(axis=1)
    weights = np.exp(surprise.min() - surprise)

    steps = (np.arange(_LAWS) + 0.5) / _LAWS
    chosen = np.searchsorted(np.cumsum(weights) / weights.sum(), steps)
    deviates = np.random.default_rng(0).permutation(ndtri(steps))
    levels = np.exp(log_levels[chosen] + math.hypot(noise, by_training[-1]) * deviates)
    above_floor = levels * shares[chosen]
    return Band(float(sizes[-1]), levels - above_floor, above_floor, powers[chosen])
