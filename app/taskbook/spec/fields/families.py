"""Bases that several kinds share: those with levels, and those with text."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.columns import CategoricalColumn, ModelColumn
from taskbook.spec.fields.base import BadValue, Control, EncodableField, Field
from taskbook.spec.text import UNSTORABLE


class LevelsField(EncodableField):
    """A base for kinds whose value is one of their `options`."""

    @property
    def control(self) -> Control:
        return Control("select" if self.options else "line")

    @cached_property
    def columns(self) -> list[ModelColumn]:
        levels, titles = zip(*self.distinct_titles.items(), strict=True)
        return [CategoricalColumn(self.key, self.name, levels, titles, self.is_ordered)]

    def to_columns(self, values: Sequence[Any]) -> Floats:
        """Return each level's position. One that the field does not list is a gap."""
        positions = {level: position for position, level in enumerate(self.options)}
        return np.array(list(map(positions.get, values)), dtype=float)[:, None]

    def parse_filter(self, text: str) -> Any:
        by_title = {title.casefold(): level for level, title in self.options.items()}
        return self.check(by_title.get(text.casefold(), self.parse(text)))

    def show(self, value: Any) -> str:
        return self.distinct_titles.get(value, str(value))

    def to_cell(self, value: str | bool) -> str | bool:
        return value


class TextField(Field):
    """A base for kinds whose value is text that people write."""

    longest: ClassVar[int] = 200

    def check(self, value: object) -> str:
        if not isinstance(value, str) or UNSTORABLE.search(value):
            raise BadValue("not_text", "This is not plain text.")
        if len(value) > self.longest:
            raise BadValue("too_long", f"This is longer than {self.longest} characters.")
        return value

    def check_leniently(self, value: object) -> str:
        """Take text of any length."""
        is_text = isinstance(value, str) and not UNSTORABLE.search(value)
        return str(value) if is_text else self.check(value)

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.texts()
