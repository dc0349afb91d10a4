"""One of several declared levels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self, cast

from pydantic import model_validator

from taskbook.errors import printable
from taskbook.spec import scales
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import BadValue, LevelsField, kind
from taskbook.spec.levels import Listed


@kind
class Choice(Listed, LevelsField):
    """A value is the key of one of `levels`. If they are `ordered`, the first is the least."""

    type: Literal["choice"] = "choice"
    ordered: bool = False

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if not (self.levels or self.source):
            raise ValueError(f'"{self.name}" needs at least one level')
        if len(self.options) < len(self.levels):
            raise ValueError(f'"{self.name}" has the same level twice')
        return self

    @cached_property
    def options(self) -> dict[Any, str]:
        return self.titles_by_key

    @property
    def is_ordered(self) -> bool:
        return self.ordered

    @property
    def translations(self) -> list[dict[str, str]]:
        return [*super().translations, *(level.titles for level in self.levels)]

    def check(self, value: object) -> str:
        # A program may well send the level "1" as a number.
        if isinstance(value, int | float) and not isinstance(value, bool):
            spellings = (str(value), str(value).removesuffix(".0"), f"{value}.0")
            value = next((text for text in spellings if text in self.options), value)
        if not isinstance(value, str) or (self.levels and value not in self.options):
            known = printable(", ".join(self.options))
            raise BadValue("not_level", f'"{printable(str(value))}" is not one of: {known}.')
        return value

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
        return f"choice of {len(self.levels)}: {printable(', '.join(self.options), 80)}"

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.levels(self.options)

    def widened(self, values: Sequence[str]) -> Self:
        """Add levels in their places on its scale. If those are not known, it loses its order."""
        added = sorted(set(values) - set(self.options))
        if not added:
            return self
        order = scales.extended(list(self.options), added) if self.ordered else None
        by_key = {level.key: level for level in self.levels}
        levels = [by_key.get(key, key) for key in order or [*by_key, *added]]
        return self.changed(levels=levels, ordered=order is not None)

    def including(self, older: Self) -> Self:
        retired = [level for level in older.levels if level.key not in self.options]
        attributes = {name: getattr(self, name) for name in type(self).model_fields}
        attributes["levels"] = self.levels + retired
        # Unchecked, as all versions together may have more levels than one may.
        return cast(Self, self.model_construct(**attributes))

    def describe_change(self, older: Self) -> str | None:
        retired = [title for key, title in older.options.items() if key not in self.options]
        if retired:
            return f"loses {', '.join(retired)}. Records keep these; training sees a gap."
        return None
