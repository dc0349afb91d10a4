"""Calibrates a choice, with a conformal threshold for each level."""

import numpy as np
from scipy.optimize import nnls

from taskbook.methods import conformal
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.model.calibration import LevelsCalibration, Unknowns
from taskbook.model.heads import Head
from taskbook.training.held_out import HeldOut

# With fewer records, no threshold can be said to hold a level nine times in ten.
FEWEST_TO_JUDGE = 10
LEAST_CHANCE = 1e-12
COST_DIGITS = 4


def measure(head: Head, unseen: HeldOut, newest: HeldOut | None) -> LevelsCalibration:
    """Return thresholds that hold for each level, and on the `newest` rows too.

    A level that is too rare for its own has the one that holds for all the rows together.
    """
    predicted, y = unseen.scorable(head)
    thresholds = _by_level(predicted, y)
    too_rare = np.isnan(thresholds)
    thresholds[too_rare] = _least_chance(coding.at_verdicts(predicted, y))
    if newest:
        thresholds = np.fmin(thresholds, _by_level(*newest.scorable(head)))
    return LevelsCalibration(
        unknowns=Unknowns.free(unseen.data.spec.n),
        thresholds=thresholds.tolist(),
        too_rare=np.flatnonzero(too_rare).tolist(),
    )


def costs_by_level(sets: Flags, chances: Floats, y: Floats) -> Floats:
    """Return (parameters, levels): how far each unknown lowers the logarithm of each threshold.

    `chances` is (sets, rows, levels), with each of `sets` (sets, parameters) blanked, and the empty
    one first. A threshold falls as far as the chance that nine in ten of its level's rows reach.
    """
    logarithms = np.log(np.maximum(chances, LEAST_CHANCE))
    costs = []
    for code, of_level in enumerate(np.moveaxis(logarithms, 2, 0)):
        # A rare level has few rows, so every row also counts by its chance with nothing blanked.
        weights = (y == code) + np.exp(of_level[0])
        reached = np.quantile(
            of_level, 1 - conformal.COVERAGE, axis=1, weights=weights, method="inverted_cdf"
        )
        costs.append(nnls(sets.astype(float), reached[0] - reached)[0])
    return np.transpose(costs).round(COST_DIGITS)


def _by_level(predicted: Floats, y: Floats) -> Floats:
    """Return each level's threshold, or NaN if it has too few rows."""
    own_chances = (chances[y == code] for code, chances in enumerate(predicted.T))
    return np.array(
        [_least_chance(own) if len(own) >= FEWEST_TO_JUDGE else np.nan for own in own_chances]
    )


def _least_chance(chances_of_the_truth: Floats) -> float:
    return -conformal.threshold(-chances_of_the_truth)
