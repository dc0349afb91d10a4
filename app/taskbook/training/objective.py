"""Objectives: what a learner minimises on a number, and on levels.

Throughout, `wanted` is one target's columns of the encoded targets, and `outputs` is the same
columns of a network's outputs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax
from torch import Tensor
from torch.nn.functional import softshrink

from taskbook.methods import logistic, ridge
from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model.dataset import Dataset
from taskbook.model.heads import OutputScale
from taskbook.model.heads.number import NumberHead
from taskbook.spec.columns import ModelColumn, NumericColumn

SHARPNESSES = np.geomspace(0.5, 6, 25)


@dataclass(frozen=True)
class Objective(ABC):
    """How one target is encoded and fitted."""

    columns: slice  # Among a network's outputs.

    @abstractmethod
    def standard_scale(self, y: Floats) -> OutputScale:
        """Return the scale under which the verdicts' codes `y` are standardised."""

    @abstractmethod
    def declared_scale(self, column: ModelColumn) -> OutputScale:
        """Return the scale under which the declared range is −1 to 1."""

    @abstractmethod
    def encode(self, y: Floats, scale: OutputScale) -> Floats:
        """Return `wanted` (rows, columns) for codes that hold no gap."""

    def slack(self, scale: OutputScale) -> float:
        """Return how far an output may miss at no cost."""
        return 0.0

    @abstractmethod
    def loss_terms(self, outputs: Tensor, wanted: Tensor, scale: OutputScale) -> Tensor:
        """Return terms, shaped like `outputs`, whose sum over the columns is each row's loss."""

    @abstractmethod
    def as_wanted(self, outputs: Tensor) -> Tensor:
        """Return outputs in the terms of `wanted`."""

    @abstractmethod
    def fit_linear(
        self, features: Floats, wanted: Floats, weight: Floats, subsets: Sequence[Flags]
    ) -> list[Floats]:
        """Return a linear model for each subset: (features + 1, columns), intercept last."""

    def sharpened(self, scale: OutputScale, outputs: Floats, wanted: Floats) -> OutputScale:
        """Return the scale at which to read outputs that least squares fitted to ±1."""
        return scale


@dataclass(frozen=True)
class SquaredError(Objective):
    """For a number between `low` and `high`. A miss within `tolerance` costs nothing."""

    low: float
    high: float
    tolerance: float
    warp: Warp

    def standard_scale(self, y: Floats) -> OutputScale:
        if not len(y):
            return OutputScale()
        warped = self.warp.forward(y)
        return OutputScale(float(warped.mean()), float(warped.std()), self.warp)

    def declared_scale(self, column: ModelColumn) -> OutputScale:
        assert isinstance(column, NumericColumn)
        return OutputScale((column.high + column.low) / 2, (column.high - column.low) / 2)

    def encode(self, y: Floats, scale: OutputScale) -> Floats:
        return (scale.warp.forward(y[:, None]) - scale.centre) / (scale.spread or 1)

    def slack(self, scale: OutputScale) -> float:
        return self.tolerance / (scale.spread or 1)

    def loss_terms(self, outputs: Tensor, wanted: Tensor, scale: OutputScale) -> Tensor:
        miss = outputs - wanted
        if self.tolerance:
            miss = softshrink(miss, self.slack(scale))
        return miss.square()

    def as_wanted(self, outputs: Tensor) -> Tensor:
        return outputs

    def fit_linear(
        self, features: Floats, wanted: Floats, weight: Floats, subsets: Sequence[Flags]
    ) -> list[Floats]:
        """Fit ridge regressions, all with the α that suits the first subset."""
        fitted = []
        alpha = None
        for rows in subsets:
            x, y = features[rows], wanted[rows, 0]
            x_mean = np.average(x, axis=0, weights=weight[rows])
            y_mean = np.average(y, weights=weight[rows])
            root_weight = np.sqrt(weight[rows])
            x = (x - x_mean) * root_weight[:, None]
            y = (y - y_mean) * root_weight
            alpha = alpha or ridge.choose_alpha(x, y, centred=True)
            slopes = ridge.fit(x, y, alpha)
            fitted.append(np.append(slopes, y_mean - x_mean @ slopes)[:, None])
        return fitted


@dataclass(frozen=True)
class CrossEntropy(Objective):
    """For levels. If they are `ordered`, a near miss costs less than a far one."""

    ordered: bool

    def standard_scale(self, y: Floats) -> OutputScale:
        return OutputScale()

    def declared_scale(self, column: ModelColumn) -> OutputScale:
        return OutputScale()

    def encode(self, y: Floats, scale: OutputScale) -> Floats:
        levels = np.arange(self.columns.stop - self.columns.start)
        return np.asarray(y[:, None] == levels, dtype=np.float32)

    def loss_terms(self, outputs: Tensor, wanted: Tensor, scale: OutputScale) -> Tensor:
        # Softmax is many times faster along a long axis than along a few levels.
        log_chances = outputs.mT.log_softmax(dim=1).mT
        terms = -log_chances * wanted
        if self.ordered:
            ranked_probability_score = (log_chances.exp() - wanted).cumsum(dim=-1).square()
            terms = terms + ranked_probability_score
        return terms

    def as_wanted(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(dim=-1)

    def fit_linear(
        self, features: Floats, wanted: Floats, weight: Floats, subsets: Sequence[Flags]
    ) -> list[Floats]:
        return [logistic.fit(features[rows], wanted[rows] * weight[rows, None]) for rows in subsets]

    def sharpened(self, scale: OutputScale, outputs: Floats, wanted: Floats) -> OutputScale:
        """Return the scale under which the outputs' softmax fits best: they are not log odds."""
        log_chances = log_softmax(SHARPNESSES[:, None, None] * outputs, axis=2)
        log_likelihoods = np.where(wanted > 0, log_chances, 0).sum(axis=(1, 2))
        return replace(scale, spread=float(SHARPNESSES[log_likelihoods.argmax()]))


def objectives_of(data: Dataset) -> list[Objective]:
    """Return an objective for each target, in order."""
    objectives: list[Objective] = []
    for head in data.heads:
        if isinstance(head, NumberHead):
            tolerance = data.header.tolerances.get(head.target.key, 0)
            warp = data.warp(head)
            objectives.append(SquaredError(head.columns, head.low, head.high, tolerance, warp))
        else:
            objectives.append(CrossEntropy(head.columns, head.target.column.is_ordered))
    return objectives
