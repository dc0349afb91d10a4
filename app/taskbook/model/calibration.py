"""Turns a target's predictions into answers that hold the truth nine times in ten.

It knows nothing of the learner. `training/calibration/` measures what is stored here.
Throughout, `x` is coded cases, `predicted` the target's own columns of their prediction, and
`unknown` (rows, parameters) is `coding.unknown`. `variance` is the target's of `Model.variances`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model import coding, decisions
from taskbook.model.decisions import Costs
from taskbook.model.encoding import Encoder
from taskbook.model.target_answers import ChoiceAnswer, NumberAnswer, TargetAnswer
from taskbook.spec import Target

EVEN_CHANCE = 0.5
LEAST_REACH = 1e-9


class Averaged(BaseModel):
    """What unknowns cost where the model gives their variance: a multiple of that."""

    factors: list[float]  # By parameter, if it is the only one unknown. 0 if not averaged over.
    joint_factor: float  # If several are.

    def cost(self, unknown: Flags, variance: Floats | float) -> Floats:
        are_several = unknown @ np.sign(self.factors) > 1
        factor = np.where(are_several, self.joint_factor, unknown @ np.array(self.factors))
        return np.asarray(factor * variance)


class Unknowns(BaseModel):
    """What unknown values do to a target's answer. The lists are by parameter."""

    costs: list[float]  # How far each widens it. The costs of a case's unknowns add up.
    reliance: list[float]  # Each one's share in what the model goes by. They add up to 1.
    most_reliance: float  # If a case's unknowns have more than this, too little is known.
    averaged: Averaged | None = None  # For a number whose model averages over unknown values.

    @classmethod
    def free(cls, parameters: int) -> "Unknowns":
        """Return unknowns that change nothing."""
        return cls(costs=[0.0] * parameters, reliance=[0.0] * parameters, most_reliance=1)

    def cost(self, unknown: Flags, variance: Floats | float = 0.0) -> Floats:
        of_averaged = self.averaged.cost(unknown, variance) if self.averaged else 0
        return np.asarray(unknown @ np.array(self.costs) + of_averaged)

    def are_too_many(self, unknown: Flags) -> Flags:
        return np.asarray(unknown @ np.array(self.reliance) > self.most_reliance)


class TargetCalibration(BaseModel, ABC):
    unknowns: Unknowns

    @abstractmethod
    def answers(
        self,
        target: Target,
        x: Floats,
        predicted: Floats,
        unknown: Flags,
        variance: Floats,
        costs: Costs,
    ) -> Iterator[TargetAnswer]:
        """Yield each row's answer, in the target's own terms."""

    @abstractmethod
    def covers(
        self, x: Floats, predicted: Floats, unknown: Flags, variance: Floats, y: Floats
    ) -> Flags:
        """Return whether each row's answer holds the verdict whose code is in `y`."""

    @abstractmethod
    def costs_needed(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        """Return the cost of unknowns at which each row's answer would just hold its verdict."""

    @abstractmethod
    def oddness(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        """Return how far each verdict is from its answer. Above 1, the record looks odd."""


class Reach(BaseModel):
    """How far an interval reaches on one side of its value: base·exp(features · weights)."""

    base: float
    weights: list[float] = []

    def of(self, features: Floats) -> Floats:
        return np.asarray(self.base * np.exp(features @ np.array(self.weights)))


class IntervalCalibration(TargetCalibration):
    """A number's. Reaches are on the warped scale, where unknowns add their cost to the square."""

    kind: Literal["interval"] = "interval"
    limits: tuple[float, float]  # The target's declared range.
    warp: Warp = Warp()
    # It reads the model columns, and the answer's value as one more after them.
    encoder: Encoder = Encoder(parts=[])
    below: Reach
    above: Reach

    def bounds(
        self, x: Floats, predicted: Floats, unknown: Flags, variance: Floats
    ) -> tuple[Floats, Floats]:
        """Return the low and the high end of each row's interval."""
        value = predicted[:, 0]
        cost = self.unknowns.cost(unknown, variance)
        below, above = (np.sqrt(reach**2 + cost) for reach in self._reaches(x, predicted))
        warped = self.warp.forward(value)
        least, greatest = self.limits
        low = np.clip(self.warp.inverse(warped - below), least, value)
        high = np.clip(self.warp.inverse(warped + above), value, greatest)
        return low, high

    def answers(
        self,
        target: Target,
        x: Floats,
        predicted: Floats,
        unknown: Flags,
        variance: Floats,
        costs: Costs,
    ) -> Iterator[TargetAnswer]:
        columns = (predicted[:, 0], *self.bounds(x, predicted, unknown, variance))
        too_little = self.unknowns.are_too_many(unknown).tolist()
        return map(NumberAnswer, *(column.tolist() for column in columns), too_little)

    def covers(
        self, x: Floats, predicted: Floats, unknown: Flags, variance: Floats, y: Floats
    ) -> Flags:
        low, high = self.bounds(x, predicted, unknown, variance)
        return np.asarray((low <= y) & (y <= high))

    def costs_needed(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        miss, reach = self.miss_and_reach(x, predicted, y)
        return np.asarray(miss**2 - reach**2)

    def oddness(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        miss, reach = self.miss_and_reach(x, predicted, y)
        return np.asarray(miss / np.maximum(reach, LEAST_REACH))

    def _reaches(self, x: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        features = self.encoder.apply(np.hstack([x, predicted]))
        return self.below.of(features), self.above.of(features)

    def miss_and_reach(self, x: Floats, predicted: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Return each verdict's distance from its answer, and the reach on that side."""
        error = self.warp.forward(y) - self.warp.forward(predicted[:, 0])
        return np.abs(error), np.where(error < 0, *self._reaches(x, predicted))


class LevelsCalibration(TargetCalibration):
    """A choice's. Unknowns lower a threshold by the factor exp(−cost)."""

    kind: Literal["levels"] = "levels"
    thresholds: list[float]  # By level: the least chance at which it is plausible.
    always_plausible: float = 0.2  # So is any level with this chance, and the likeliest.
    too_rare: list[int] = []  # The levels that had too few records for a threshold of their own.
    # By parameter, and then by level: the costs of the unknowns that the chances average over.
    costs_by_level: list[list[float]] = []

    def plausible(self, predicted: Floats, unknown: Flags) -> Flags:
        """Return (rows, levels): whether each is plausible. With too little known, any may be."""
        cost = self.unknowns.cost(unknown)[:, None]
        if self.costs_by_level:
            cost = cost + unknown @ np.array(self.costs_by_level)
        lowered = np.exp(-cost) * self.thresholds
        is_likely_enough = predicted >= np.minimum(lowered, self._enough(predicted))
        return is_likely_enough | np.outer(self.unknowns.are_too_many(unknown), self.is_judged)

    @property
    def is_judged(self) -> list[bool]:
        """By level: whether it has a threshold of its own."""
        return [code not in self.too_rare for code in range(len(self.thresholds))]

    def _enough(self, predicted: Floats) -> Floats:
        """Return (rows, 1): the chance that makes a level plausible whatever its threshold."""
        return np.asarray(np.minimum(predicted.max(axis=1, keepdims=True), self.always_plausible))

    def decide(self, target: Target, predicted: Floats, unknown: Flags, costs: Costs) -> Floats:
        """Return the code of each row's decision, or NaN where there is none."""
        decided = decisions.decide(target, predicted, self.plausible(predicted, unknown), costs)
        return np.where(self.unknowns.are_too_many(unknown), np.nan, decided)

    def answers(
        self,
        target: Target,
        x: Floats,
        predicted: Floats,
        unknown: Flags,
        variance: Floats,
        costs: Costs,
    ) -> Iterator[TargetAnswer]:
        levels = list(target.options)
        names = [coding.level_name(level) for level in levels]
        for chances, plausible, decision, too_little in zip(
            predicted.tolist(),
            self.plausible(predicted, unknown).tolist(),
            self.decide(target, predicted, unknown, costs).tolist(),
            self.unknowns.are_too_many(unknown).tolist(),
            strict=True,
        ):
            yield ChoiceAnswer(
                value=levels[chances.index(max(chances))],
                probabilities=dict(zip(names, chances, strict=True)),
                plausible=[name for name, is_in in zip(names, plausible, strict=True) if is_in],
                decision=None if np.isnan(decision) else levels[int(decision)],
                too_rare=[names[code] for code in self.too_rare],
                too_little_known=too_little,
            )

    def covers(
        self, x: Floats, predicted: Floats, unknown: Flags, variance: Floats, y: Floats
    ) -> Flags:
        return np.asarray(coding.at_verdicts(self.plausible(predicted, unknown), y), dtype=bool)

    def costs_needed(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        least = np.finfo(np.float32).tiny
        ratios = np.maximum(self.thresholds, least) / np.maximum(predicted, least)
        ratios = np.where(predicted >= self._enough(predicted), 1, ratios)
        return np.asarray(np.log(coding.at_verdicts(ratios, y)))

    def oddness(self, x: Floats, predicted: Floats, y: Floats) -> Floats:
        return np.asarray((1 - coding.at_verdicts(predicted, y)) / EVEN_CHANCE)


AnyCalibration = Annotated[IntervalCalibration | LevelsCalibration, Field(discriminator="kind")]
# By target. It is None for one that had too few verdicts to learn.
Calibration = list[AnyCalibration | None]
