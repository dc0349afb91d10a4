"""The parts of an encoder. Each makes some features from one column.

A part holds every constant that it uses, so that terminals and ONNX need no copy of them.
"""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
from pydantic import BaseModel

from taskbook.methods import distance
from taskbook.methods.arrays import Floats

GAP_CODE = -1


class EncoderPart(BaseModel, ABC):
    source: int  # The position of the model column that it reads.

    @abstractmethod
    def apply(self, codes: Floats) -> Floats:
        """Return the features (rows, feature_count) of one column's codes (rows,)."""

    @property
    def feature_count(self) -> int:
        return 1


class SoftScaled(EncoderPart):
    """z = (x − centre) / spread, softened to z / √(1 + (z/softness)²). A gap is the centre."""

    kind: Literal["scaled"] = "scaled"
    centre: float
    spread: float
    softness: float = 3.0
    limit: float = 1e6  # On z, so that its square cannot overflow.

    def apply(self, codes: Floats) -> Floats:
        with np.errstate(over="ignore"):
            z = np.clip((codes - self.centre) / self.spread, -self.limit, self.limit)
        z[np.isnan(z)] = 0
        return np.asarray(z / np.sqrt(1 + (z / self.softness) ** 2))[:, None]


class OneHot(EncoderPart):
    """One feature for each of `codes`, 1 where the value is that. `GAP_CODE` stands for a gap."""

    kind: Literal["levels"] = "levels"
    codes: list[int]

    def apply(self, codes: Floats) -> Floats:
        filled = np.where(np.isnan(codes), GAP_CODE, codes)
        return np.asarray(filled[:, None] == self.codes, dtype=np.float32)

    @property
    def feature_count(self) -> int:
        return len(self.codes)


class GapFlag(EncoderPart):
    """1 where a number is missing."""

    kind: Literal["gap"] = "gap"

    def apply(self, codes: Floats) -> Floats:
        return np.isnan(codes).astype(np.float32)[:, None]


class Ramps(EncoderPart):
    """The value's rank, and a ramp from 0 to `height` over each bin between `knots`.

    Ramps let a network bend sharply where the data does. The lower half rise to 0 instead, so
    that a middling value is all zeros. A gap is the centre.
    """

    kind: Literal["ramps"] = "ramps"
    centre: float
    knots: list[float]
    ranks: list[float]
    height: float = 0.35

    @property
    def offsets(self) -> Floats:
        """By bin: what is taken off a ramp that rises from 0 to 1."""
        bin_count = len(self.knots) - 1
        return (np.arange(bin_count) < bin_count // 2).astype(np.float32)

    def bins_passed(self, codes: Floats) -> Floats:
        """Return each value's place among the knots, from 0 at the first."""
        filled = np.where(np.isnan(codes), self.centre, codes)
        return np.asarray(np.interp(filled, self.knots, np.arange(len(self.knots))))

    def apply(self, codes: Floats) -> Floats:
        passed = self.bins_passed(codes)
        places = np.arange(len(self.knots), dtype=np.float32)
        ramps = np.clip(passed.astype(np.float32)[:, None] - places[:-1], 0, 1) - self.offsets
        ranks = np.interp(passed, places, self.ranks).astype(np.float32)
        return np.column_stack([ranks, self.height * ramps])

    @property
    def feature_count(self) -> int:
        return len(self.knots)


class RangeScaled(EncoderPart):
    """The classic scaling: the declared range becomes −1 to 1. A gap is its middle."""

    kind: Literal["declared"] = "declared"
    low: float
    high: float
    limit: float = 3.0  # On the scaled value, for a case far outside the range.

    def apply(self, codes: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = distance.scale(codes, self.low, self.high)
        return np.nan_to_num(np.clip(scaled, -self.limit, self.limit))[:, None]


class Signs(EncoderPart):
    """The classic coding of a level: +1 in its own feature, and −1 in the others."""

    kind: Literal["signs"] = "signs"
    width: int

    def apply(self, codes: Floats) -> Floats:
        return np.where(codes[:, None] == np.arange(self.width), 1.0, -1.0)

    @property
    def feature_count(self) -> int:
        return self.width


AnyEncoderPart = SoftScaled | OneHot | GapFlag | Ramps | RangeScaled | Signs
