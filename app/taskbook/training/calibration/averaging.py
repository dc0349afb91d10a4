"""Scales the variance that a model gives for unknown values, so that its intervals hold.

`sets` is (sets, parameters), and `trials` has one for each set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taskbook.methods import conformal
from taskbook.methods.arrays import Flags, Floats
from taskbook.model.calibration import Averaged

# The multiple of a variance that suits normal errors. It is also the least: the model that answers
# is not the one that was measured, and may need all of its variance.
NORMAL_FACTOR = conformal.NORMAL_REACH**2
# A guess at a factor counts as so many held-out rows.
ROWS_OF_A_GUESS = 50
# Unknowns matter to an answer if they add this share to the square of its reach.
MATTERING = 0.3


class Trial(NamedTuple):
    """The held-out rows, with one set of parameters blanked."""

    miss: Floats
    reach: Floats  # Before any cost.
    variance: Floats

    @property
    def cost_needed(self) -> Floats:
        return self.miss**2 - self.reach**2


def measure(sets: Flags, trials: Sequence[Trial]) -> Averaged:
    """Return the factor of each parameter that is blanked alone, and that of several together."""
    pairs = list(zip(sets, trials, strict=True))
    joint = _factor([trial for blanked, trial in pairs if blanked.sum() > 1], NORMAL_FACTOR)
    own = np.zeros(sets.shape[1])
    for blanked, trial in pairs:
        if blanked.sum() == 1:
            own[blanked] = _factor([trial], joint)
    return Averaged(factors=own.tolist(), joint_factor=joint)


def _factor(trials: Sequence[Trial], guess: float) -> float:
    """Return the multiple of the variance that holds the truth in the rows where it matters."""
    needed, judged = [], set()
    for trial in trials:
        matters = NORMAL_FACTOR * trial.variance > MATTERING * trial.reach**2
        needed += (trial.cost_needed[matters] / trial.variance[matters]).tolist()
        judged.update(np.flatnonzero(matters).tolist())
    if not needed:
        return guess
    measured = max(float(np.quantile(needed, conformal.COVERAGE)), NORMAL_FACTOR)
    # A row with a small variance may need a huge multiple, so the mean is geometric.
    logarithm = np.average(np.log([measured, guess]), weights=[len(judged), ROWS_OF_A_GUESS])
    return float(np.exp(logarithm))
