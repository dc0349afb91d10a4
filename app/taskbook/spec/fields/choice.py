"""One of several declared levels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

from taskbook.errors import printable
from taskbook.spec import scales
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import BadValue, kind
from taskbook.spec.fields.families import LevelsField
from taskbook.spec.fields.listed import Listed
from taskbook.spec.levels import is_a_key


@kind
class Choice(Listed, LevelsField):
    """A value is the key of one of `levels`. If they are `ordered`, the first is the least."""

    type: Literal["choice"] = "choice"
    ordered: bool = False

    @cached_property
    def options(self) -> dict[Any, str]:
        return self.titles_by_key

    @property
    def is_ordered(self) -> bool:
        return self.ordered

    def check(self, value: object) -> str:
        # A program may well send the level "1" as a number.
        if isinstance(value, int | float) and not isinstance(value, bool):
            spellings = (str(value), str(value).removesuffix(".0"), f"{value}.0")
            value = next((text for text in spellings if text in self.options), value)
        if isinstance(value, str) and value in self.options:
            return value
        if not self.levels and is_a_key(value):
            return value
        known = printable(", ".join(self.options)) or self.levels_in_words
        raise BadValue("not_level", f'"{printable(str(value))}" is not one of: {known}.')

    def check_leniently(self, value: object) -> str:
        return value if is_a_key(value) else self.check(value)

    def check_asked(self, value: object) -> str:
        """Take an undeclared level too, made safe to quote in the answer's warning."""
        if isinstance(value, str) and value not in self.options:
            return printable(value)
        return self.check(value)

    def as_typed(self, value: str) -> str:
        return value

    def from_xml(self, text: str) -> str:
        return self.keys_by_odk_name.get(text, text)

    def describe(self) -> str:
        return f"choice of {self.levels_in_words}"

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.levels(self.options)

    def widened(self, values: Sequence[str]) -> Self:
        """Add levels in their places on its scale. If those are not known, it loses its order."""
        added = sorted(set(values) - set(self.options))
        if not (added and self.levels):
            return self
        order = scales.extended(list(self.options), added) if self.ordered else None
        by_key = {level.key: level for level in self.levels}
        levels = [by_key.get(key, key) for key in order or [*by_key, *added]]
        return self.changed(levels=levels, ordered=order is not None)
