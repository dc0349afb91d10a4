"""Scores a learner on records that chose neither its weights nor its stopping point."""

from dataclasses import dataclass

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding, scoring
from taskbook.model.dataset import FEWEST_GROUPS, Dataset
from taskbook.model.network import Model
from taskbook.training.problem import Learner, Watcher

# A smaller fifth says too little, so a small book is cross-validated instead.
FEWEST_IN_FIFTH = 30
OUTER_FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    data: Dataset  # Only the rows that were held out.
    predicted: Floats
    model: Model | None  # The scoring model, where one served for all the rows.

    @classmethod
    def by(cls, model: Model, data: Dataset) -> "HeldOut":
        return cls(data, model.predict(data.x), model)

    def scorable(self, at: int) -> tuple[Floats, Floats]:
        """Return the predictions and verdicts that may score the target at this position."""
        rows, columns = self.data.scorable[:, at], coding.output_columns(self.data.spec.targets)
        return self.predicted[rows, columns[at]], self.data.y[rows, at]

    def losses(self, at: int) -> Floats:
        return scoring.losses(self.data.spec.targets[at], *self.scorable(at))


def scoring_rows(data: Dataset) -> Flags | None:
    """Return the rows to score on, or None if the book is too small to spare them."""
    rows = data.fifth
    enough = data.scorable[rows, 0].sum() >= FEWEST_IN_FIFTH and rows.mean() < 0.5
    return rows if enough and len(np.unique(data.group[~rows])) >= FEWEST_GROUPS else None


def score(learner: Learner, data: Dataset, watch: Watcher) -> HeldOut:
    rows = scoring_rows(data)
    if rows is not None:
        return HeldOut.by(learner(data[~rows], watch).model, data[rows])
    folds = data.folds(OUTER_FOLDS)
    predicted = np.empty((len(data), coding.output_columns(data.spec.targets)[-1].stop))
    for fold in np.unique(folds):
        model = learner(data[folds != fold], watch).model
        predicted[folds == fold] = model.predict(data.x[folds == fold])
    return HeldOut(data, predicted, None)
