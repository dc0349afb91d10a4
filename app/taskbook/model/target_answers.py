"""The answer on one target, as the API gives it: a number with its interval, or a level."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from taskbook.methods.rounding import rounded_interval
from taskbook.spec.bands import Band


@dataclass
class NumberAnswer:
    """`low` and `high` bound a 90% interval. `contributions` add up from `typical` to `value`."""

    value: float
    low: float
    high: float
    too_little_known: bool = False
    typical: float | None = None
    contributions: dict[str, float] | None = None
    words: dict[str, dict[str, float]] | None = None  # By note: those that mattered, and how far.
    band: Band | None = None
    note: str = ""  # `model/notes.py`, in words.

    # How a page draws it. See `web/charts/answers.py`.
    widget: ClassVar[str] = "interval"

    @property
    def to_act_on(self) -> float | None:
        """The value that advice follows, if there is one."""
        return None if self.too_little_known else self.value

    def withhold(self) -> None:
        """Leave nothing to act on, as the model cannot vouch for the case."""
        self.too_little_known = True

    def as_shown(self, bands: Sequence[Band]) -> float:
        """Return the value with the digits that its interval warrants, and in the same band."""
        edges = [band.up_to for band in bands if band.up_to is not None]
        return float(rounded_interval(self.value, self.low, self.high, edges).value)

    def detail_cells(self) -> list[float]:
        """Return what a spreadsheet shows after the value, under `Head.detail_names`."""
        return [self.low, self.high]

    def to_log(self) -> dict[str, Any]:
        """Return what `Head.score_logged` needs, once the verdict is known."""
        return {"value": self.value, "low": self.low, "high": self.high}


@dataclass
class ChoiceAnswer:
    """`value` is the likeliest level, and `contributions` add up from `typical` to its chance."""

    value: str | bool
    probabilities: dict[str, float]
    plausible: list[str]
    decision: str | bool | None  # The level to act on, or None for "ask an expert".
    too_rare: list[str]  # The model has too few records of these levels to rule them out.
    too_little_known: bool
    typical: float | None = None
    contributions: dict[str, float] | None = None
    words: dict[str, dict[str, float]] | None = None  # By note: those that mattered, and how far.
    band: Band | None = None
    note: str = ""  # `model/notes.py`, in words.

    widget: ClassVar[str] = "chances"

    @property
    def to_act_on(self) -> str | bool | None:
        return self.decision

    @property
    def is_torn(self) -> bool:
        return len(self.plausible) > 1

    def withhold(self) -> None:
        self.too_little_known = True
        self.decision = None
        ruled_out = set(self.too_rare) - set(self.plausible)
        self.plausible = [name for name in self.probabilities if name not in ruled_out]

    def as_shown(self, bands: Sequence[Band]) -> str | bool:
        return self.value

    def detail_cells(self) -> list[float]:
        return list(self.probabilities.values())

    def to_log(self) -> dict[str, Any]:
        return {
            "value": self.value,
            "probabilities": self.probabilities,
            "plausible": self.plausible,
            "decision": self.decision,
        }


TargetAnswer = NumberAnswer | ChoiceAnswer
