"""What training saw in each model column, so that an answer can warn of anything else."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel

from taskbook.messages import Message
from taskbook.messages.answers import (
    LevelNeverSeen,
    NoKnownWord,
    NumberNeverSeen,
    OutsideSeenRange,
    SeasonNeverSeen,
)
from taskbook.methods.arrays import Floats
from taskbook.model import coding
from taskbook.model.scores import common_codes
from taskbook.model.seen_photos import SeenPhotos
from taskbook.spec import EncodableField, Spec, days
from taskbook.spec.columns import (
    DayColumn,
    ModelColumn,
    NumericColumn,
    PhotoColumn,
    TickColumn,
    WordColumn,
)
from taskbook.spec.numbers import plain

# A number this share of the seen range beyond it gets a warning.
FAR_OUTSIDE = 0.1
# A date within so many weeks of a time of year that training saw gets none.
NEAR_WEEKS = 4
DESCRIBED_LEVELS = 12
NOTHING = "nothing"


class SeenNumbers(BaseModel):
    """A numeric column. The attributes are None if it was always empty."""

    kind: Literal["numbers"] = "numbers"
    typical: float | None = None
    span: tuple[float, float] | None = None  # The least and the greatest.
    trusted: tuple[float, float] | None = None  # A little wider: what needs no warning.

    def covers(self, codes: Sequence[float]) -> bool:
        """Return True if the model can vouch for a parameter's codes, from this column's on."""
        return self.trusted is not None and self.trusted[0] <= codes[0] <= self.trusted[1]

    def describe(self, column: ModelColumn) -> str:
        """Return what was seen, in words."""
        if self.span is None:
            return NOTHING
        assert isinstance(column, NumericColumn)
        low, high = self.span
        return f"{plain(low)} to {plain(high)} {column.unit}".strip()

    def warning(
        self, parameter: EncodableField, value: object, column: ModelColumn, code: float
    ) -> Message:
        """Return the warning for a parameter's value, whose code in `column` is not covered."""
        if self.span is None:
            return NumberNeverSeen(key=parameter.key, name=parameter.name)
        return OutsideSeenRange(
            key=parameter.key, name=parameter.name, value=plain(code), seen=self.describe(column)
        )


class SeenLevels(BaseModel):
    """A categorical column. Its methods are those of `SeenNumbers`."""

    kind: Literal["levels"] = "levels"
    typical: float | None = None
    codes: list[int] = []

    def covers(self, codes: Sequence[float]) -> bool:
        return codes[0] in self.codes

    def describe(self, column: ModelColumn) -> str:
        return ", ".join(map(column.show, self.codes[:DESCRIBED_LEVELS])) or NOTHING

    def warning(
        self, parameter: EncodableField, value: object, column: ModelColumn, code: float
    ) -> Message:
        level = column.level if isinstance(column, TickColumn) and code else parameter.show(value)
        return LevelNeverSeen(key=parameter.key, name=parameter.name, level=level)


class SeenDays(BaseModel):
    """A date's day. A later one is only to be expected, so it is judged by its time of year."""

    kind: Literal["days"] = "days"
    typical: float | None = None
    ends: tuple[float, float] | None = None
    weeks: list[int] = []  # Those of the year that need no warning.

    def covers(self, codes: Sequence[float]) -> bool:
        return days.week_of_year(np.array(codes[0])) in self.weeks

    def describe(self, column: ModelColumn) -> str:
        return " to ".join(map(column.show, self.ends)) if self.ends else NOTHING

    def warning(
        self, parameter: EncodableField, value: object, column: ModelColumn, code: float
    ) -> Message:
        if self.ends is None:
            return NumberNeverSeen(key=parameter.key, name=parameter.name)
        return SeasonNeverSeen(key=parameter.key, name=parameter.name, value=column.show(code))


class SeenWords(BaseModel):
    """A note's first column, which speaks for all of them. It holds hashes, and no word."""

    kind: Literal["words"] = "words"
    typical: float | None = None
    codes: list[int] = []

    @cached_property
    def _known(self) -> frozenset[int]:
        return frozenset(self.codes)

    def covers(self, codes: Sequence[float]) -> bool:
        return not self._known.isdisjoint(codes)

    def describe(self, column: ModelColumn) -> str:
        return f"{len(self.codes):,} words and pairs of words" if self.codes else NOTHING

    def warning(
        self, parameter: EncodableField, value: object, column: ModelColumn, code: float
    ) -> Message:
        return NoKnownWord(key=parameter.key, name=parameter.name)


class SeenElsewhere(BaseModel):
    """A later column of a date, note or photo, for which the first one speaks."""

    kind: Literal["elsewhere"] = "elsewhere"
    typical: float | None = None


Seen = SeenNumbers | SeenLevels | SeenDays | SeenWords | SeenPhotos | SeenElsewhere


def seen_by_column(spec: Spec, x: Floats) -> list[Seen]:
    """Return a summary of the training rows' codes in each model column."""
    seen: list[Seen] = []
    for own in coding.parameter_columns(spec):
        first, *later = spec.columns[own]
        codes = x[:, own]
        if isinstance(first, WordColumn):
            known = common_codes(codes).astype(int).tolist()
            seen.append(SeenWords(typical=first.typical(codes), codes=known))
            seen += [SeenElsewhere()] * len(later)
        elif isinstance(first, PhotoColumn):
            seen += [SeenPhotos.of(codes), *[SeenElsewhere()] * len(later)]
        else:
            seen += map(_seen_in, spec.columns[own], codes.T)
    return seen


def _seen_days(present: Floats, typical: float | None) -> SeenDays:
    if not len(present):
        return SeenDays()
    near = np.unique(days.week_of_year(present))[:, None] + np.arange(-NEAR_WEEKS, NEAR_WEEKS + 1)
    weeks = np.unique(near % days.WEEKS_A_YEAR).astype(int).tolist()
    return SeenDays(typical=typical, ends=(present.min(), present.max()), weeks=weeks)


def _seen_in(column: ModelColumn, codes: Floats) -> Seen:
    present = codes[~np.isnan(codes)]
    typical = column.typical(present) if len(present) else None
    if isinstance(column, DayColumn):
        return _seen_days(present, typical)
    if not column.is_plain:
        return SeenElsewhere(typical=typical)
    if not isinstance(column, NumericColumn):
        return SeenLevels(typical=typical, codes=np.unique(present).astype(int).tolist())
    if not len(present):
        return SeenNumbers()
    low, high = present.min(), present.max()
    slack = FAR_OUTSIDE * (high - low)
    trusted = (max(low - slack, column.low), min(high + slack, column.high))
    return SeenNumbers(typical=typical, span=(low, high), trusted=trusted)


def describe_ticks(columns: Sequence[ModelColumn], seen: Sequence[Seen]) -> str:
    """Return the levels of a multi-select that were ever ticked, in words."""
    ticked = [
        column.level
        for column, in_column in zip(columns, seen, strict=True)
        if isinstance(column, TickColumn) and isinstance(in_column, SeenLevels)
        if 1 in in_column.codes
    ]
    return ", ".join(ticked[:DESCRIBED_LEVELS]) or NOTHING
