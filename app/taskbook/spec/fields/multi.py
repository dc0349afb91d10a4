"""Any of several declared levels."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.columns import ModelColumn, TickColumn
from taskbook.spec.fields.base import BadValue, Control, kind
from taskbook.spec.fields.listed import Listed
from taskbook.spec.levels import is_a_key

NONE_TICKED = "(none)"
MOST_LEVELS_READ = 500


@kind
class MultiChoice(Listed):
    """A value is a list of levels' keys. An empty one says that none applies, and is no gap.

    A model reads yes or no for each level.
    """

    type: Literal["multi"] = "multi"

    holds_several = True

    @property
    def why_no_input(self) -> str | None:
        if len(self.levels) > MOST_LEVELS_READ:
            return f"it has more than {MOST_LEVELS_READ} levels"
        return super().why_no_input

    def check(self, value: object) -> list[str]:
        chosen = self.check_asked(value)
        if self.levels and (undeclared := self.unread(chosen)):
            raise BadValue("not_level", f'"{printable(undeclared[0])}" is not one of the levels.')
        if self.required and not (chosen or self.required_if):
            raise BadValue("required", "Choose at least one.")
        return chosen

    def check_asked(self, value: object) -> list[str]:
        """Take undeclared levels too, and none at all."""
        if not isinstance(value, list) or not all(map(is_a_key, value)):
            raise BadValue("not_level", "This is not a list of levels.")
        return list(dict.fromkeys(value))

    def unread(self, value: list[str]) -> list[str]:
        return [key for key in value if key not in self.titles_by_key]

    @property
    def control(self) -> Control:
        return Control("ticks", placeholder=NONE_TICKED) if self.levels else Control()

    def parse(self, text: str) -> Any:
        """Read keys or titles, on lines of their own or parted by semicolons, commas or spaces."""
        if text in self._keys_by_spelling:
            return [self._keys_by_spelling[text]]
        if text.startswith("["):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
        separator = next((mark for mark in "\n;," if mark in text), None)
        parts = [part.strip() for part in text.split(separator)]
        if separator == "," and not self._keys_by_spelling.keys() >= set(parts):
            parts = text.split()
        keys = (self._keys_by_spelling.get(part, part) for part in parts)
        return [key for key in keys if key not in ("", NONE_TICKED)]

    @cached_property
    def _keys_by_spelling(self) -> dict[str, str]:
        by_title = {title: key for key, title in self.titles_by_key.items()}
        return by_title | self.keys_by_odk_name | {key: key for key in self.titles_by_key}

    def as_typed(self, value: list[str]) -> str:
        return self._joined(value, "; ")

    def to_cell(self, value: list[str]) -> str:
        """Part the keys by spaces, as survey tools do, unless one has a space."""
        return self._joined(value, "; " if " " in "".join(value) else " ")

    def _joined(self, keys: list[str], separator: str) -> str:
        """Return the keys as a line, or as JSON if that line would be read as other keys."""
        line = separator.join(keys) or NONE_TICKED
        return line if self.parse(line) == keys else json.dumps(keys, ensure_ascii=False)

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.several(self.parse, self.titles_by_key)

    def widened(self, values: Sequence[list[str]]) -> Self:
        added = sorted({key for value in values for key in self.unread(value)})
        return self.changed(levels=[*self.levels, *added]) if added and self.levels else self

    def is_same(self, first: Any, second: Any) -> bool:
        """Take no notice of the order of the ticks."""
        if isinstance(first, list) and isinstance(second, list):
            return sorted(map(str, first)) == sorted(map(str, second))
        return bool(first == second)

    def parse_filter(self, text: str) -> str:
        by_title = {title.casefold(): key for key, title in self.titles_by_key.items()}
        key = text if text in self.titles_by_key else by_title.get(text.casefold(), text)
        return self.check([key])[0]

    def to_xml(self, value: list[str]) -> str:
        return " ".join(value)

    def from_xml(self, text: str) -> Any:
        return [self.keys_by_odk_name.get(name, name) for name in text.split()]

    def spelt_for_odk(self, key: str) -> str:
        return "_".join(super().spelt_for_odk(key).split())

    def show(self, value: list[str]) -> str:
        titles = [self.titles_by_key.get(key, key) for key in value]
        return ("; " if "," in "".join(titles) else ", ").join(titles) or "none"

    def describe(self) -> str:
        return f"any of {self.levels_in_words}"

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [
            TickColumn(f"{self.key}/{key}", f"{self.name}: {title}", level=title, place=place)
            for place, (key, title) in enumerate(self.titles_by_key.items())
        ]

    def to_columns(self, values: Sequence[list[str] | None]) -> Floats:
        places = {key: place for place, key in enumerate(self.titles_by_key)}
        codes = np.zeros((len(values), len(places)))
        for row, chosen in zip(codes, values, strict=True):
            if chosen is None:
                row[:] = np.nan
            else:
                row[[places[key] for key in chosen if key in places]] = 1
        return codes
