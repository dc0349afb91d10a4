"""Model columns: the numbers that stand for a field's value in training and in analyses.

A field gives one column or several. Code that works on arrays sees only columns, and so needs no
change for a new kind of field. A value in a column is its *code*, and NaN is a gap.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from taskbook.methods import distance
from taskbook.methods.arrays import Floats
from taskbook.spec import days
from taskbook.spec.numbers import LARGEST, plain

# A code in a note's column that is the hash of no word.
NO_WORD = -1
# In a distance between cases, so many days count as much as half of a number's range.
DAYS_A_UNIT = 3650


@dataclass(frozen=True)
class ModelColumn(ABC):
    key: str
    name: str

    # True if the codes stand for levels, so that their mean or difference means nothing.
    is_categorical: ClassVar[bool]
    # True if a code is a value as people know it, which may be charted, compared, slid or guessed.
    is_plain: ClassVar[bool] = True

    @property
    @abstractmethod
    def is_ordered(self) -> bool:
        """Whether a larger code means more of something."""

    @abstractmethod
    def value(self, code: float) -> Any:
        """Return the number or level that a code stands for."""

    @abstractmethod
    def show(self, code: float) -> str:
        """Return a code in words."""

    @abstractmethod
    def typical(self, codes: Floats) -> float:
        """Return the median number or the commonest level of codes that hold no gap."""

    @abstractmethod
    def scaled(self, codes: Floats) -> Floats:
        """Return the codes as `methods.distance` takes them."""

    def bounded_by(self, codes: Floats) -> Self:
        """Return this column, with limits that suit these codes wherever it declares none."""
        return self


@dataclass(frozen=True)
class NumericColumn(ModelColumn):
    """A code is the number itself. `low` and `high` are the declared limits."""

    low: float
    high: float
    unit: str = ""

    is_categorical = False

    @property
    def is_ordered(self) -> bool:
        return True

    def value(self, code: float) -> float:
        return float(code)

    def show(self, code: float) -> str:
        to_five_digits = float(f"{code:.5g}")
        return f"{plain(to_five_digits)} {self.unit}".strip()

    def typical(self, codes: Floats) -> float:
        return float(np.median(codes))

    def scaled(self, codes: Floats) -> Floats:
        bounded = self.bounded_by(codes)
        return distance.scale(codes, bounded.low, bounded.high)

    @property
    def is_open(self) -> bool:
        """Whether it lacks a limit at either end."""
        return self.low == -LARGEST or self.high == LARGEST

    def bounded_by(self, codes: Floats) -> Self:
        if not self.is_open:
            return self
        present = codes[~np.isnan(codes)].clip(self.low, self.high)
        if not len(present):
            present = np.zeros(1).clip(self.low, self.high)
        # A few far values must not squash the rest.
        low, high = np.quantile(present, [0.01, 0.99], method="nearest").tolist()
        if low == high:
            low, high = float(present.min()), float(present.max())
        if low == high:
            low, high = (
                max(low - (abs(low) or 1), self.low),
                min(high + (abs(high) or 1), self.high),
            )
        return replace(
            self,
            low=low if self.low == -LARGEST else self.low,
            high=high if self.high == LARGEST else self.high,
        )


@dataclass(frozen=True)
class CategoricalColumn(ModelColumn):
    """A code is a position in `levels`, and in their `titles`."""

    levels: tuple[Any, ...]
    titles: tuple[str, ...]
    ordered: bool = False

    is_categorical = True

    @property
    def is_ordered(self) -> bool:
        return self.ordered

    def value(self, code: float) -> Any:
        return self.levels[int(code)]

    def show(self, code: float) -> str:
        return self.titles[int(code)]

    def typical(self, codes: Floats) -> float:
        return float(np.bincount(codes.astype(int)).argmax())

    def scaled(self, codes: Floats) -> Floats:
        return codes


@dataclass(frozen=True)
class TickColumn(CategoricalColumn):
    """A code is 1 if a multi-select has its level number `place`, whose title is `level`."""

    levels: tuple[Any, ...] = (False, True)
    titles: tuple[str, ...] = ("No", "Yes")
    level: str = ""
    place: int = 0


@dataclass(frozen=True)
class HourColumn(NumericColumn):
    """A code is a time of day, in hours since midnight."""

    def show(self, code: float) -> str:
        hours, minutes = divmod(round(code * 60), 60)
        return f"{hours:02}:{minutes:02}"


@dataclass(frozen=True)
class DayColumn(NumericColumn):
    """A code is a date's day, as `spec/days.py` counts them. New cases lie beyond the known."""

    low: float = -np.inf
    high: float = np.inf

    is_plain = False

    def value(self, code: float) -> Any:
        return days.date_of(code)

    def show(self, code: float) -> str:
        return days.date_of(code)

    def scaled(self, codes: Floats) -> Floats:
        return codes / DAYS_A_UNIT


@dataclass(frozen=True)
class CycleColumn(NumericColumn):
    """A code is a date's place in the year or the week, and follows from its day."""

    nearness: float = 1.0  # How much it counts in a distance between cases.

    is_plain = False

    def scaled(self, codes: Floats) -> Floats:
        return self.nearness * super().scaled(codes)


@dataclass(frozen=True)
class WordColumn(ModelColumn):
    """A code is the hash of a note's term number `place`, or NaN if the note has fewer.

    One such column means nothing alone. A model reads a note's columns together, through scores.
    """

    place: int

    is_categorical = True
    is_plain = False

    @property
    def is_ordered(self) -> bool:
        return False

    def value(self, code: float) -> int:
        return int(code)

    def show(self, code: float) -> str:
        return str(int(code))

    def typical(self, codes: Floats) -> float:
        """A typical note has a word, but none that tells anything."""
        return NO_WORD

    def scaled(self, codes: Floats) -> Floats:
        return np.zeros_like(codes)


@dataclass(frozen=True)
class PhotoColumn(ModelColumn):
    """A code is a photo's feature number `place`. Like a note's, these are read only together."""

    place: int

    is_categorical = False
    is_plain = False

    @property
    def is_ordered(self) -> bool:
        return False

    def value(self, code: float) -> float:
        return float(f"{code:.5g}")  # All the digits that a stored feature has.

    def show(self, code: float) -> str:
        return f"{code:.3g}"

    def typical(self, codes: Floats) -> float:
        return float(codes.mean())

    def scaled(self, codes: Floats) -> Floats:
        return np.zeros_like(codes)


@dataclass(frozen=True)
class PhotoScoreColumn(NumericColumn):
    """Only for learners: what a photo says of one of a network's outputs, with 0 for the usual.

    The scores of one target share a scale, on which a code of 1 moves the output by `step`.
    """

    low: float = -np.inf
    high: float = np.inf
    output: int = 0
    step: float = 1.0

    is_plain = False


def is_filler(column: ModelColumn) -> bool:
    """Return True for a note's or photo's later columns, which what goes by column can skip."""
    return isinstance(column, WordColumn | PhotoColumn) and column.place > 0
