"""Scores a learner on records that chose neither its weights nor its stopping point."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from taskbook.errors import Invalid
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
    models: list[tuple[Model, Flags]] = field(
        default_factory=list
    )  # Each with the rows it answers.

    @classmethod
    def by(cls, model: Model, data: Dataset) -> Self:
        return cls(data, model.predict(data.x), [(model, np.ones(len(data), bool))])

    @property
    def model(self) -> Model | None:
        """The scoring model, where one served for all the rows."""
        return self.models[0][0] if len(self.models) == 1 else None

    def first(self, count: int) -> Self:
        rows = np.arange(len(self.data)) < count
        models = [(model, own[rows]) for model, own in self.models]
        return type(self)(self.data[rows], self.predicted[rows], models)

    def on(self, x: Floats) -> Self:
        """Return the same models' answers to other inputs for the same rows."""
        predicted = np.empty_like(self.predicted)
        for model, rows in self.models:
            predicted[rows] = model.predict(x[rows])
        return type(self)(self.data, predicted, self.models)

    def scorable(self, at: int) -> tuple[Floats, Floats]:
        """Return the predictions and verdicts that may score the target at this position."""
        rows = self.data.scorable[:, at] & ~np.isnan(self.predicted[:, 0])
        return self.predicted[rows, coding.output_columns(self.data.spec.targets)[at]], self.data.y[
            rows, at
        ]

    def losses(self, at: int) -> Floats:
        return scoring.losses(self.data.spec.targets[at], *self.scorable(at))


def single_split(data: Dataset) -> tuple[Flags, Flags] | None:
    """Return the rows to train and to score on, or None if the book is too small to spare any."""
    if data.terms.forward:
        return _forward_split(data)
    test = data.fifth
    enough = data.scorable[test, 0].sum() >= FEWEST_IN_FIFTH and test.mean() < 0.5
    return (~test, test) if enough and _can_train(data, ~test) else None


def _forward_split(data: Dataset) -> tuple[Flags, Flags] | None:
    """Score on the newest fifth. Earlier records of its subjects are left out of training, unless
    the subjects all run on, so that this would leave less than half."""
    scorable = np.flatnonzero(data.scorable[:, 0])
    rank = np.argsort(np.argsort(data.time, kind="stable"))
    test = rank >= np.sort(rank[scorable])[-max(len(scorable) // 5, FEWEST_GROUPS)]
    earlier = ~test & (data.time <= data.time[test].min() - data.terms.gap)
    apart = earlier & ~np.isin(data.group, data.group[test])
    train = apart if apart.sum() >= earlier.sum() / 2 else earlier
    return (train, test) if _can_train(data, train) else None


def _can_train(data: Dataset, rows: Flags) -> bool:
    return len(np.unique(data.group[rows])) >= FEWEST_GROUPS


def splits(data: Dataset) -> list[tuple[Flags, Flags]]:
    if single := single_split(data):
        return [single]
    if data.terms.series:
        raise Invalid("There are too few windows to check a forecast against later readings.")
    folds = data.folds(OUTER_FOLDS)
    return [(folds != fold, folds == fold) for fold in np.unique(folds)]


def score(learner: Learner, data: Dataset, watch: Watcher) -> HeldOut:
    parts = splits(data)
    scored = np.any([test for _, test in parts], axis=0)
    models = [(learner(data[train], watch).model, test[scored]) for train, test in parts]
    width = coding.output_columns(data.spec.targets)[-1].stop
    return HeldOut(data[scored], np.empty((scored.sum(), width)), models).on(data.x[scored])
