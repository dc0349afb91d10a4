"""Fits the few scores through which a learner reads a photo: one for each output of each target.

A score is a ridge regression on the photo's features. As in `inputs.py`, a training row gets it
from a regression that saw neither the row nor its group.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taskbook.methods import copies
from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.cross_fitting import Design
from taskbook.model.dataset import Dataset
from taskbook.model.packed import Packed
from taskbook.model.scores import AnyScores, Projection
from taskbook.model.seen_photos import FEWEST_PICTURES
from taskbook.spec.columns import ModelColumn, PhotoScoreColumn
from taskbook.training.encoded_targets import EncodedTargets

# With so many, a row's score is all but what a new photo's will be.
FOLDS = 100
FEWEST_FOLDS = 3
# A feature is scaled as if it varied by at least this share of the usual.
LEAST_DEVIATION = 0.1
LEAST_STEP = 1e-9


class Scored(NamedTuple):
    """One parameter's scores."""

    table: AnyScores
    columns: list[ModelColumn]
    x: Floats  # (rows, scores): the training rows' own.


class _TargetFit(NamedTuple):
    columns: list[ModelColumn]
    slopes: Floats  # (features, scores)
    offsets: Floats
    x: Floats


def fit(data: Dataset, columns: slice, targets: EncodedTargets) -> Scored | None:
    """Return the scores of the photo in these model columns, or None if it can tell nothing."""
    features = data.x[:, columns]
    if len(copies.originals(features)) < FEWEST_PICTURES:
        return None
    given = features[~np.isnan(features[:, 0])]
    typical = Packed.of(given.mean(axis=0))
    deviations = given.std(axis=0)
    deviations = np.maximum(deviations, LEAST_DEVIATION * deviations.mean())
    standard = (features - typical.array) / deviations
    named = data.spec.columns[columns.start]
    fits = list(_fit_targets(named, standard, targets, data.folds(FOLDS)))
    if not fits:
        return None
    weights = Packed.of(np.hstack([fit.slopes for fit in fits]).T / deviations)
    offsets = np.hstack([fit.offsets for fit in fits]).tolist()
    return Scored(
        Projection(first=columns.start, weights=weights, typical=typical, offsets=offsets),
        [column for fit in fits for column in fit.columns],
        np.hstack([fit.x for fit in fits]),
    )


def _fit_targets(
    named: ModelColumn, x: Floats, targets: EncodedTargets, folds: Ints
) -> Iterator[_TargetFit]:
    """Yield a fit for each target whose verdicts and photos both vary."""
    design, designed_for = None, None
    for objective in targets.objectives:
        weight = targets.weight[:, objective.columns.start].astype(float)
        rows = (weight > 0) & ~np.isnan(x[:, 0])
        if len(np.unique(folds[rows])) < FEWEST_FOLDS or not np.ptp(x[rows], axis=0).any():
            continue
        wanted = targets.wanted[rows, objective.columns].astype(float)
        varying = np.flatnonzero(np.ptp(wanted, axis=0))
        if not len(varying):
            continue
        # Targets that are settled alike share the costly part.
        if design is None or weight.tobytes() != designed_for:
            design, designed_for = Design(x[rows], weight[rows], folds[rows]), weight.tobytes()
        slopes, unseen = design.fit(wanted[:, varying])
        offsets = -design.centre @ slopes
        scores = x @ slopes + offsets
        scores[rows] = unseen
        step = max(float(unseen.std()), LEAST_STEP)
        columns: list[ModelColumn] = [
            PhotoScoreColumn(named.key, named.name, output=output, step=step)
            for output in (objective.columns.start + varying).tolist()
        ]
        yield _TargetFit(columns, slopes / step, offsets / step, scores / step)
