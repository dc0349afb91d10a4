"""Fits the few scores through which a learner reads a photo: one for each output of each target.

A score is a ridge regression on the photo's features. As in `inputs.py`, a training row gets it
from a regression that saw neither the row nor its group.
"""

import numpy as np

from taskbook.methods import copies
from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.cross_fitting import Design
from taskbook.model.dataset import Dataset
from taskbook.model.packed import Packed
from taskbook.model.scores import Projection
from taskbook.model.seen_photos import FEWEST_PICTURES
from taskbook.training.encoded_targets import EncodedTargets

# With so many, a row's score is all but what a new photo's will be.
FOLDS = 100
FEWEST_FOLDS = 3
# A feature is scaled as if it varied by at least this share of the usual.
LEAST_DEVIATION = 0.1
LEAST_SPREAD = 1e-9


def fit(data: Dataset, columns: slice, targets: EncodedTargets) -> tuple[Projection, Floats] | None:
    """Return one photo field's projection and the rows' own scores, or None if it tells nothing."""
    features = data.x[:, columns]
    has_photo = ~np.isnan(features[:, 0])
    if len(copies.originals(features)) < FEWEST_PICTURES:
        return None
    centre, deviations = features[has_photo].mean(axis=0), features[has_photo].std(axis=0)
    deviations = np.maximum(deviations, LEAST_DEVIATION * deviations.mean())
    standard = (features - centre) / deviations
    fits = _fit_targets(standard, targets, data.folds(FOLDS))
    if not fits:
        return None
    slopes, offsets, scores = map(np.hstack, zip(*fits, strict=True))
    weights = Packed.of(slopes.T / deviations)
    offsets -= weights.array @ centre
    return Projection(first=columns.start, weights=weights, offsets=offsets.tolist()), scores


def _fit_targets(
    x: Floats, targets: EncodedTargets, folds: Ints
) -> list[tuple[Floats, Floats, Floats]]:
    """Return, for each target that can be learnt: the slopes, offsets and rows' scores."""
    designs: dict[bytes, Design] = {}  # Targets that are settled alike share the costly part.
    fits = []
    for objective in targets.objectives:
        weight = targets.weight[:, objective.columns.start].astype(float)
        rows = (weight > 0) & ~np.isnan(x[:, 0])
        if len(np.unique(folds[rows])) < FEWEST_FOLDS or not np.ptp(x[rows], axis=0).any():
            continue
        wanted = targets.wanted[rows, objective.columns].astype(float)
        wanted = wanted[:, np.ptp(wanted, axis=0) > 0]
        if wanted.shape[1] == 2:
            wanted = wanted[:, 1:]  # One level's score would mirror the other's.
        if not wanted.size:
            continue
        if weight.tobytes() not in designs:
            designs[weight.tobytes()] = Design(x[rows], weight[rows], folds[rows])
        design = designs[weight.tobytes()]
        slopes, unseen = design.fit(wanted)
        offsets = -design.centre @ slopes
        scores = x @ slopes + offsets
        scores[rows] = unseen
        spread = max(unseen.std(), LEAST_SPREAD)
        fits.append((slopes / spread, offsets / spread, scores / spread))
    return fits
