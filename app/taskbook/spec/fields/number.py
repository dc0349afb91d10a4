"""A number, which may have limits."""

import math
import sys
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic
from pydantic import model_validator

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.columns import ModelColumn, NumericColumn
from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import BadValue, Control, EncodableField, kind
from taskbook.spec.numbers import LARGEST, Bound, plain
from taskbook.spec.text import Line, Lines
from taskbook.spec.typed_numbers import read_number


@kind
class Number(EncodableField):
    """Values outside `min`..`max` are refused; outside `usual_min`..`usual_max`, confirmed.

    `warning` is what the book itself says to an operator who is asked to confirm.
    """

    type: Literal["number"] = "number"
    min: Bound = -LARGEST
    max: Bound = LARGEST
    whole: Annotated[bool, OPTIONAL] = False
    usual_min: Bound | None = None
    usual_max: Bound | None = None
    unit: Line = ""
    warning: Line = pydantic.Field(default="", exclude_if=lambda text: not text)
    warnings: Lines = {}

    sql_type = "number"

    @model_validator(mode="after")
    def _limits_are_ordered(self) -> Self:
        if self.min >= self.max:
            raise ValueError(f'The lowest value of "{self.name}" must be below the highest')
        declared = (self.min, self.usual_min, self.usual_max, self.max)
        limits = [limit for limit in declared if limit is not None]
        if limits != sorted(limits):
            raise ValueError(f'The usual range of "{self.name}" must lie within its limits')
        return self

    @property
    def translations(self) -> list[dict[str, str]]:
        return [*super().translations, self.warnings]

    @property
    def has_min(self) -> bool:
        return self.min > -LARGEST

    @property
    def has_max(self) -> bool:
        return self.max < LARGEST

    def check(self, value: object) -> float:
        number = self.check_asked(value)
        if not self.min <= number <= self.max:
            raise BadValue("out_of_range", f"{plain(number)} is {self._how_outside(number)}.")
        if self.whole and not number.is_integer():
            raise BadValue("not_whole", f"{plain(number)} is not a whole number.")
        return number

    def _how_outside(self, number: float) -> str:
        if self.has_min and self.has_max:
            return f"outside {self._limits}"
        if number < self.min and self.has_min:
            return f"below {plain(self.min)}"
        return f"above {plain(self.max)}" if number > self.max and self.has_max else "too large"

    def check_leniently(self, value: object) -> float:
        """Take any number that a model could be trained on."""
        number = self.check_asked(value)
        return number if abs(number) <= LARGEST else self.check(number)

    def check_asked(self, value: object) -> float:
        """Take any finite number."""
        is_flag = isinstance(value, bool)
        if isinstance(value, (int, float)) and not is_flag and abs(value) <= sys.float_info.max:
            return float(value)
        raise BadValue("not_number", f'"{printable(str(value))}" is not a number.')

    @property
    def _limits(self) -> str:
        """Its range in words, or "" if it has none."""
        if self.has_min and self.has_max:
            return f"{plain(self.min)} to {plain(self.max)}"
        if self.has_min:
            return f"{plain(self.min)} or more"
        return f"up to {plain(self.max)}" if self.has_max else ""

    @property
    def label(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name

    @property
    def control(self) -> Control:
        # Some phones' decimal keypads have no minus.
        input_mode = "decimal" if self.min >= 0 else ""
        return Control(placeholder=self._limits, input_mode=input_mode, takes_a_number=True)

    def parse(self, text: str) -> float:
        return read_number(text)

    def as_typed(self, value: float) -> str:
        return plain(value)

    def from_xml(self, text: str) -> Any:
        try:
            return float(text)
        except ValueError:
            return text

    def parse_filter(self, text: str) -> float:
        return self.check_asked(self.parse(text))

    def show(self, value: float) -> str:
        """Leave out the noise in the last digits of what was calculated."""
        shown = float(f"{value:.15g}") if self.calculation else value
        return f"{plain(shown)} {self.unit}".strip()

    def show_in_table(self, value: float) -> str:
        """Leave out the unit, and the noise in a float's last digits."""
        return plain(float(f"{value:.10g}"))

    def describe(self) -> str:
        name = "whole number" if self.whole else "number"
        return f"{name}, {self._limits or 'any'} {self.unit}".strip().removesuffix(", any")

    def to_cell(self, value: float) -> float:
        return value

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.numbers(self.unit, self.min, self.max)

    def takes_unchanged(self, values: Sequence[float]) -> bool:
        if self.whole and any(value % 1 for value in values):
            return False
        return self._has_room_for(values)

    def _has_room_for(self, values: Sequence[float]) -> bool:
        return not values or self.min <= min(values) <= max(values) <= self.max

    def widened(self, values: Sequence[float]) -> Self:
        if self._has_room_for(values):
            return self
        low, high = roomy_range(values)
        return self.changed(min=min(low, self.min), max=max(high, self.max))

    def forbidden_change(self, older: Self) -> str | None:
        if older.unit and older.unit != self.unit:
            return (
                f'Stored values of "{self.name}" are in {older.unit}. For another unit, '
                "remove the field and add a new one."
            )
        return None

    def describe_change(self, older: Self) -> str | None:
        if (older.min, older.max) != (self.min, self.max):
            return "has new limits. Earlier values stay, even outside them."
        if self.whole and not older.whole:
            return "takes only whole numbers. Earlier values stay as they are."
        return None

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [NumericColumn(self.key, self.name, self.min, self.max, self.unit)]

    def to_columns(self, values: Sequence[Any]) -> Floats:
        return np.array(values, dtype=float)[:, None]


def roomy_range(values: Sequence[float]) -> tuple[float, float]:
    """Return round limits with room to spare. What was never negative stays so.

    >>> roomy_range([5.4, 7.1]), roomy_range([2.3, 82.6])
    ((3.0, 9.0), (0.0, 170.0))
    """
    # No limit can take a value beyond these, so `check` will name it.
    least, most = (max(-LARGEST, min(end, LARGEST)) for end in (min(values), max(values)))
    room = most - least or abs(most) or 1
    digits = -math.floor(math.log10(room))
    step = 10.0**-digits
    low = round(math.floor((least - room) / step) * step, digits)
    high = round(math.ceil((most + room) / step) * step, digits)
    if least >= 0:
        low = max(low, 0.0)
    return max(low, -LARGEST), min(high, LARGEST)
