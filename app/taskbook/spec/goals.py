"""What an admin wants of a book's model, in their own terms."""

from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import Field

from taskbook.spec.columns import NumericColumn
from taskbook.spec.declaration import Declaration
from taskbook.spec.numbers import LARGEST, grouped
from taskbook.spec.targets import Target
from taskbook.spec.text import Name

USUAL_PERCENT = 90
USUAL_FALSE_ALARMS = 20


def times_in(percent: int, noun: str = "times") -> str:
    """Say a percentage as people do.

    >>> times_in(90), times_in(95), times_in(83, "cases"), times_in(10, "")
    ('9 times in 10', '19 times in 20', '83 cases in 100', '1 in 10')
    """
    whole = next(whole for whole in (10, 20, 100) if percent * whole % 100 == 0)
    return " ".join(filter(None, [str(percent * whole // 100), noun, f"in {whole}"]))


def unit_of(target: Target) -> str:
    return target.column.unit if isinstance(target.column, NumericColumn) else ""


class Goal(Declaration):
    """A goal is about the book's first target, and is to hold `percent` times in 100."""

    target: Name
    percent: Annotated[int, Field(ge=50, le=99)] = USUAL_PERCENT

    @property
    def how_often(self) -> str:
        return times_in(self.percent)

    def unsuited_to(self, first: Target) -> str | None:
        """Return why a book with this first target cannot have the goal, if it cannot."""
        if first.key != self.target:
            return f'A goal is about the first target, which is "{first.name}".'
        return self._unsuited_to_kind(first)

    def _unsuited_to_kind(self, target: Target) -> str | None:
        if target.options:
            return None
        return f'"{target.name}" is a number, so its goal says how close answers must be.'

    @abstractmethod
    def in_words(self, target: Target) -> str:
        """Return the goal as a phrase."""


class Within(Goal):
    """A number's answer is off by at most `amount`."""

    kind: Literal["within"] = "within"
    amount: Annotated[float, Field(gt=0, le=LARGEST, allow_inf_nan=False)]

    def _unsuited_to_kind(self, target: Target) -> str | None:
        if target.options:
            return f'"{target.name}" is not a number, so its goal says how often it must be right.'
        return None

    def in_words(self, target: Target) -> str:
        amount = f"{grouped(self.amount)} {unit_of(target)}".strip()
        return f"{target.name} within {amount}, {self.how_often}"


class Right(Goal):
    """The likeliest level is the true one."""

    kind: Literal["right"] = "right"

    def in_words(self, target: Target) -> str:
        return f"{target.name} right {self.how_often}"


class Find(Goal):
    """The cases of one level are found, while few of the others are taken for it."""

    kind: Literal["find"] = "find"
    level: Name  # As costs name it: a key, or "true" or "false".
    false_alarm_percent: Annotated[int, Field(ge=1, le=90)] = USUAL_FALSE_ALARMS

    def level_title(self, target: Target) -> str | None:
        """Return the title of its level, or None if the target has no such level."""
        return target.distinct_titles.get(target.parse(self.level))

    def _unsuited_to_kind(self, target: Target) -> str | None:
        if target.options and self.level_title(target) is None:
            return f'"{target.name}" has no level "{self.level}".'
        return super()._unsuited_to_kind(target)

    def in_words(self, target: Target) -> str:
        return (
            f'find "{self.level_title(target)}" {self.how_often}, with false alarms on '
            f"at most {times_in(self.false_alarm_percent, '')} of the other cases"
        )


class ErrorGoal(Goal):
    """The held-out RMSE or log loss is at most `error`. Only the API's `goal_error` sets it."""

    kind: Literal["error"] = "error"
    error: float

    def _unsuited_to_kind(self, target: Target) -> str | None:
        return None

    def in_words(self, target: Target) -> str:
        return f"a {target.error_name} of {grouped(self.error)} in {target.name}"


AnyGoal = Annotated[Within | Right | Find, Field(discriminator="kind")]
