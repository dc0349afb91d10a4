"""How likely a model is to be wrong about a case, and what counts as wrong.

A run's held-out records and new cases go through the same code, so that a bar of risk which is
measured on the first holds for the second.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.conformal import NORMAL_REACH
from taskbook.model import coding, decisions
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import LEAST_REACH, LevelsCalibration
from taskbook.model.decisions import Costs
from taskbook.spec import Target


@dataclass(frozen=True)
class Standard:
    """What an answer on one target is held to."""

    target: Target
    within: float | None = None  # For a number. The default is the target's own tolerance.
    costs: Costs = field(default_factory=dict)

    @property
    def fixed_tolerance(self) -> float:
        """The tolerance of every answer, or 0 if it follows the answer's size."""
        return self.within or self.target.default_tolerance()

    def tolerance(self, value: Any) -> float:
        """Return how far a verdict may lie from this answer."""
        return self.within or self.target.default_tolerance([value])

    def is_missed(self, answer: Any, verdict: Any) -> bool:
        return not self.target.agree(answer, verdict, self.tolerance(answer))


@dataclass(frozen=True)
class Reading(ABC):
    """A model's answers on one target, as arrays by case."""

    too_little_known: Flags

    @property
    @abstractmethod
    def codes(self) -> Floats:
        """The code of each answer."""

    @abstractmethod
    def risk(self, standard: Standard) -> Floats:
        """Return each answer's chance of a miss, or infinity if it is not to be acted on."""


@dataclass(frozen=True)
class LevelsReading(Reading):
    chances: Floats
    plausible: Flags

    @property
    def codes(self) -> Floats:
        return np.asarray(self.chances.argmax(axis=1), dtype=float)

    def risk(self, standard: Standard) -> Floats:
        decided = decisions.decide(standard.target, self.chances, self.plausible, standard.costs)
        # The sum of the others keeps the digits that one less the greatest would lose.
        others = np.sort(self.chances, axis=1)[:, :-1].sum(axis=1, dtype=float)
        return np.where((decided == self.codes) & ~self.too_little_known, others, np.inf)


@dataclass(frozen=True)
class NumberReading(Reading):
    value: Floats
    low: Floats
    high: Floats

    @property
    def codes(self) -> Floats:
        return self.value

    def risk(self, standard: Standard) -> Floats:
        """Take each side of the interval for half of a normal distribution."""
        tolerance = np.array([standard.tolerance(value) for value in self.value.tolist()])
        reaches = np.maximum([self.value - self.low, self.high - self.value], LEAST_REACH)
        beyond = ndtr(-NORMAL_REACH * tolerance / reaches).sum(axis=0)
        return np.where(self.too_little_known, np.inf, beyond)


def read(bundle: Bundle, x: Floats, predicted: Floats) -> dict[str, Reading]:
    """Return, by target, what a bundle's calibration makes of the predictions for coded cases."""
    unknown = coding.unknown(bundle.spec, x)
    variances = bundle.model.variances(x)
    readings: dict[str, Reading] = {}
    for head, calibration in bundle.answered:
        own = predicted[:, head.columns]
        too_little = calibration.unknowns.are_too_many(unknown)
        if isinstance(calibration, LevelsCalibration):
            plausible = calibration.plausible(own, unknown)
            readings[head.target.key] = LevelsReading(too_little, own.astype(np.float32), plausible)
        else:
            bounds = calibration.bounds(x, own, unknown, variances[:, head.position])
            readings[head.target.key] = NumberReading(too_little, own[:, 0], *bounds)
    return readings


def risk_of(readings: Mapping[str, Reading], standards: Sequence[Standard]) -> Floats:
    """Return each case's risk: the sum of its chances of a miss on these targets."""
    risks = [readings[standard.target.key].risk(standard) for standard in standards]
    return np.asarray(np.sum(risks, axis=0))


def risk_of_new(bundle: Bundle, x: Floats, standards: Sequence[Standard]) -> Floats:
    """Return the risk of coded cases, as the bundle's own model answers them."""
    return risk_of(read(bundle, x, bundle.model.predict(x)), standards)
