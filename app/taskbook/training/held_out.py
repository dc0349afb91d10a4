"""Predictions for rows that chose neither the weights nor the stopping point of their model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.network import Model
from taskbook.training.variations import Variations


class FoldModel(NamedTuple):
    """A model, and the held-out rows that it answers."""

    model: Model
    rows: Flags


@dataclass(frozen=True)
class HeldOut:
    data: Dataset  # Only the rows that were held out.
    predicted: Floats  # (rows, outputs), NaN where there is no prediction
    models: Sequence[FoldModel] = ()

    @classmethod
    def by(cls, model: Model, data: Dataset) -> Self:
        """Return one model's predictions for all these rows."""
        return cls.by_folds([FoldModel(model, np.ones(len(data), bool))], data)

    @classmethod
    def by_folds(cls, models: Sequence[FoldModel], data: Dataset) -> Self:
        """Return each row's prediction by the model of its fold."""
        return cls(data, _predict(models, data.x), models)

    @property
    def only_model(self) -> Model | None:
        """The model, if one answered all the rows."""
        return self.models[0].model if len(self.models) == 1 else None

    def sample(self, count: int) -> Self:
        """Return at most `count` of the rows, at random."""
        kept = np.random.default_rng(0).permutation(len(self.data)) < count
        models = [FoldModel(model, rows[kept]) for model, rows in self.models]
        return type(self)(self.data[kept], self.predicted[kept], models)

    def with_inputs(self, x: Floats) -> Self:
        """Return the same models' predictions for other inputs in the same rows."""
        return type(self)(self.data, self.varied(x)[0], self.models)

    def varied(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the same models' predictions and `Model.variances` for other inputs."""
        predicted, variances = np.empty(self.predicted.shape), np.empty(self.data.y.shape)
        for (model, rows), variations in zip(self.models, self._variations, strict=True):
            outputs = variations.outputs(x[rows])
            predicted[rows], variances[rows] = model.read(outputs), model.read_variances(outputs)
        return predicted, variances

    @cached_property
    def _variations(self) -> list[Variations]:
        return [Variations(model, self.data.x[rows]) for model, rows in self.models]

    def variances(self) -> Floats:
        """Return `Model.variances` of each row, by the model that answers it."""
        variances = np.zeros(self.data.y.shape)
        for model, rows in self.models:
            variances[rows] = model.variances(self.data.x[rows])
        return variances

    def scorable_rows(self, head: Head) -> Flags:
        """Return which rows may score one target."""
        return np.asarray(self.data.scorable[:, head.position] & ~np.isnan(self.predicted[:, 0]))

    def scorable(self, head: Head) -> tuple[Floats, Floats]:
        """Return the predictions and verdicts that may score one target."""
        rows = self.scorable_rows(head)
        return self.predicted[rows, head.columns], self.data.y[rows, head.position]

    def errors(self, head: Head) -> Floats:
        """Return `Head.errors` of the rows that may score one target."""
        return head.errors(*self.scorable(head), self.data.warp(head))

    def losses(self, head: Head) -> Floats:
        """Return the loss of each row that may score one target."""
        return head.losses(*self.scorable(head))

    def losses_by_target(self) -> list[Floats]:
        return [self.losses(head) for head in self.data.heads]

    def error(self, head: Head) -> float:
        """Return one target's error. Some row must be able to score it."""
        return head.error(self.losses(head).mean())


def _predict(models: Sequence[FoldModel], x: Floats) -> Floats:
    predicted = np.empty((len(x), models[0].model.output_count))
    for model, rows in models:
        predicted[rows] = model.predict(x[rows])
    return predicted
