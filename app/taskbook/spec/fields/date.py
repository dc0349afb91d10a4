"""A day, or a time on a day."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec import days, periods
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.columns import CycleColumn, DayColumn, ModelColumn
from taskbook.spec.declaration import OPTIONAL
from taskbook.spec.fields.base import BadValue, Control, EncodableField, kind

ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9:.+Z-]{5,21})?")

# What a form makes of a sum on a date: its days since 1970.
DAY_NUMBER = re.compile(r"-?[0-9]{1,5}(\.[0-9]+)?")


@kind
class Date(EncodableField):
    """An ISO date, which may carry a time. A model reads its day, season and weekday."""

    type: Literal["date"] = "date"
    with_time: Annotated[bool, OPTIONAL] = False  # Whether the form asks for the time too.

    is_filtered_by_start = True

    def check(self, value: object) -> str:
        if isinstance(value, str) and ISO_DATE.fullmatch(value):
            with suppress(ValueError):
                datetime.fromisoformat(value)
                return value
        raise BadValue("not_date", f'"{printable(str(value))}" is not a date such as 2025-04-30.')

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.dates()

    @property
    def control(self) -> Control:
        return Control(placeholder="YYYY-MM-DD HH:MM" if self.with_time else "YYYY-MM-DD")

    def parse(self, text: str) -> str:
        return text.replace(" ", "T", 1) if self.with_time else text

    def parse_filter(self, text: str) -> str:
        return periods.read(text)

    def as_typed(self, value: str) -> str:
        return value

    def from_xml(self, text: str) -> Any:
        return days.date_of(float(text) // 1) if DAY_NUMBER.fullmatch(text) else text

    def show(self, value: str) -> str:
        """Give a time to the minute, as the clock of whoever entered it had it."""
        return value[:16].replace("T", " ") if self.with_time else value

    def describe(self) -> str:
        return "date and time" if self.with_time else "date"

    @cached_property
    def columns(self) -> list[ModelColumn]:
        key, name = self.key, self.name
        return [
            DayColumn(key, name),
            CycleColumn(f"{key}.sine", f"{name}: April against October", -1, 1),
            CycleColumn(f"{key}.cosine", f"{name}: January against July", -1, 1),
            CycleColumn(f"{key}.weekday", f"{name}: days since Monday", 0, 6, nearness=0.1),
        ]

    def to_columns(self, values: Sequence[str | None]) -> Floats:
        day = np.array([days.day_of(value) if value else None for value in values], dtype=float)
        return np.column_stack([day, *days.season(day), days.weekday(day)])
