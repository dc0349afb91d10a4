"""A time of day."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec.columns import HourColumn, ModelColumn
from taskbook.spec.fields.base import BadValue, Control, EncodableField, kind

TIME = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,6})?)?(Z|[+-][0-9:]{2,5})?")


@kind
class Time(EncodableField):
    """The time on the operator's clock, such as 14:30. A model reads it in hours."""

    type: Literal["time"] = "time"

    is_filtered_by_start = True

    def check(self, value: object) -> str:
        if isinstance(value, str) and TIME.fullmatch(value):
            return value
        raise BadValue("not_time", f'"{printable(str(value))}" is not a time such as 14:30.')

    @property
    def control(self) -> Control:
        return Control(placeholder="HH:MM")

    def parse(self, text: str) -> str:
        return f"0{text}" if text[1:2] == ":" else text

    def parse_filter(self, text: str) -> str:
        return self.check(self.parse(text))

    def as_typed(self, value: str) -> str:
        return value

    def show(self, value: str) -> str:
        """Leave out the time zone, and the seconds if there are none."""
        has_seconds = value[5:6] == ":" and value[6:8] != "00"
        return value[:8] if has_seconds else value[:5]

    def describe(self) -> str:
        return "time of day"

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [HourColumn(self.key, self.name, 0, 24, "h")]

    def to_columns(self, values: Sequence[str | None]) -> Floats:
        hours = [int(time[:2]) + int(time[3:5]) / 60 if time else None for time in values]
        return np.array(hours, dtype=float)[:, None]
