"""The order in which to label photos: by coverage, then by a quick model's doubt.

The quick model is a logistic head, fitted anew for each order. A book's own model comes too late
and is trained too seldom for this.
"""

import numpy as np
import scipy
from scipy.special import softmax

from taskbook.methods import logistic, selection
from taskbook.methods.arrays import Flags, Floats, Ints

COMPONENTS = 128
# With fewer verdicts than this, a head's doubt says less than coverage does.
COVER_FIRST = 20
_PENALTY = 0.1
# Doubt is raised to this power, so that distance only parts the photos that are about as doubtful.
_DOUBT_POWER = 4
# A feature is scaled as if it varied by at least this share of the usual.
_LEAST_DEVIATION = 0.1


def points_of(features: Floats, components: int = COMPONENTS) -> Floats:
    """Return photos' principal components, of mean square length 1. A gap lies at the centre."""
    rows = features.astype(np.float32)
    is_present = ~np.isnan(rows[:, 0])
    if not is_present.any():
        return np.zeros((len(rows), 1))
    deviations = rows[is_present].std(axis=0)
    scales = np.maximum(deviations, _LEAST_DEVIATION * deviations.mean() or 1)
    centred = np.nan_to_num((rows - rows[is_present].mean(axis=0)) / scales)
    width = centred.shape[1]
    leading = (max(width - components, 0), width - 1)
    _, axes = scipy.linalg.eigh(centred.T @ centred, subset_by_index=leading)
    points = (centred @ axes).astype(float)
    return np.asarray(points / (np.sqrt((points**2).sum() / is_present.sum()) or 1))


def can_doubt(levels: Floats | None) -> bool:
    """Return True if these verdicts, as codes of levels, are enough for the quick model."""
    return levels is not None and len(levels) >= COVER_FIRST and len(np.unique(levels)) > 1


def labelling_order(
    points: Floats, known: Floats, levels: Floats | None, scoring: Flags, count: int
) -> Ints:
    """Return the indices of up to `count` points to label, as `selection.labelling_order` does.

    `levels` (labelled rows,) are the codes of the verdicts on `known`, or None for a number.
    """
    doubt = _doubt(points, known, levels) if levels is not None and can_doubt(levels) else None
    return selection.labelling_order(points, known, scoring, count, doubt)


def _doubt(points: Floats, known: Floats, levels: Floats) -> Floats:
    """Return how nearly the quick model's two likeliest levels tie, from 0 to 1."""
    one_hot = (levels[:, None] == np.unique(levels)).astype(float)
    weights = logistic.fit(known, one_hot, _PENALTY)
    chances = np.sort(softmax(points @ weights[:-1] + weights[-1], axis=1))
    return np.asarray((1 - (chances[:, -1] - chances[:, -2])) ** _DOUBT_POWER)
