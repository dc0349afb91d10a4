"""Targets: what a book wants to know of each case. A target is a number, or one of some levels."""

import statistics
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from taskbook.spec.columns import ModelColumn
from taskbook.spec.fields import one_of
from taskbook.spec.fields.base import EncodableField, Field
from taskbook.spec.fields.boolean import YesNo
from taskbook.spec.fields.choice import Choice
from taskbook.spec.fields.families import LevelsField
from taskbook.spec.fields.number import Number

# By default, two numbers agree if they differ by at most one of this many parts of the range.
PARTS_OF_THE_RANGE = 20
# With no range, the parts are those of the numbers themselves.
PARTS_OF_A_VALUE = 10


class Target(EncodableField):
    """A field whose value comes from labels, and which a model learns to answer."""

    # What pages call the error of a model on this target.
    error_name: ClassVar[str]
    # True if a label may be a range: "about 7, between 5 and 8".
    takes_a_range: ClassVar[bool] = False

    @property
    def column(self) -> ModelColumn:
        """The one model column that stands for its verdicts."""
        return self.columns[0]

    def retitled_like(self, newer: "Target") -> "Target":
        """Return this target with the titles of a later version of it."""
        return self.constructed(title=newer.title, titles=newer.titles)

    @property
    @abstractmethod
    def output_width(self) -> int:
        """How many columns of a prediction are its own."""

    @abstractmethod
    def default_tolerance(self, labels: Sequence[Any] = ()) -> float:
        """Return how far labels like these may differ and still agree, unless the policy says."""

    @abstractmethod
    def agree(self, first: Any, second: Any, tolerance: float) -> bool:
        """Return True if two values count as the same verdict."""

    @abstractmethod
    def takes_every_value_of(self, field: Field) -> bool:
        """Return True if whatever the field accepts can be a fact on this target."""


class NumberTarget(Number, Target):
    """A target that is a number. A model answers with a value and an interval."""

    error_name = "typical error"
    takes_a_range = True

    @property
    def output_width(self) -> int:
        return 1

    def default_tolerance(self, labels: Sequence[float] = ()) -> float:
        if self.has_min and self.has_max:
            return (self.max - self.min) / PARTS_OF_THE_RANGE
        return statistics.median(map(abs, labels)) / PARTS_OF_A_VALUE if labels else 0

    def agree(self, first: float, second: float, tolerance: float) -> bool:
        return abs(first - second) <= tolerance

    def takes_every_value_of(self, field: Field) -> bool:
        if not isinstance(field, Number) or (self.whole and not field.whole):
            return False
        return self.min <= field.min and field.max <= self.max


class LevelsTarget(LevelsField, Target):
    """A target that is one of its `options`. A model answers with the probability of each."""

    error_name = "log loss"

    @property
    def output_width(self) -> int:
        return len(self.options)

    def default_tolerance(self, labels: Sequence[Any] = ()) -> float:
        return 0

    def agree(self, first: Any, second: Any, tolerance: float) -> bool:
        return bool(first == second)

    def takes_every_value_of(self, field: Field) -> bool:
        has_its_levels = bool(field.options) and field.options.keys() <= self.options.keys()
        return field.type == self.type and has_its_levels


class ChoiceTarget(Choice, LevelsTarget):
    """A target that is one of several declared levels."""

    def retitled_like(self, newer: Target) -> Target:
        today = {level.key: level for level in getattr(newer, "levels", ())}
        levels = [today.get(level.key, level) for level in self.levels]
        return self.constructed(title=newer.title, titles=newer.titles, levels=levels)


class YesNoTarget(YesNo, LevelsTarget):
    """A target that is yes or no."""


TARGET_KINDS: list[type[Target]] = [NumberTarget, ChoiceTarget, YesNoTarget]

if TYPE_CHECKING:
    AnyTarget = Target
else:
    AnyTarget = one_of(TARGET_KINDS)
