"""Lets a field read a column: the field chooses how, and `ColumnReader` does the reading."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from taskbook.sheets import codes, dates, levels, numbers
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import SheetColumn
from taskbook.spec import BadValue, Field
from taskbook.spec.cells import CellValues
from taskbook.spec.scales import FLAGS
from taskbook.spec.text import folded

_DEGREES = r"[-+]?[0-9]{1,3}(?:\.[0-9]+)?"
PLACES = (
    # ODK and Kobo add the altitude and the accuracy. "55,75" is one number with a decimal comma.
    re.compile(
        r"(?![-+]?[0-9]+,[0-9]+( |$))"
        rf"\(?(?P<north>{_DEGREES})[,; ] *(?P<east>{_DEGREES})( -?[0-9.]+){{0,2}}\)?"
    ),
    re.compile(rf"POINT ?\((?P<east>{_DEGREES}) (?P<north>{_DEGREES})( -?[0-9.]+)?\)"),
)


@dataclass(frozen=True)
class ColumnReader:
    """The `CellReader` for one column. The rest of the table settles what a cell leaves open."""

    reading: Reading

    def numbers(self, unit: str, low: float, high: float) -> CellValues:
        return numbers.parse(self.reading, unit, (low, high)).values

    def dates(self) -> CellValues:
        return dates.read(self.reading)

    def levels(self, titles: Mapping[str, str]) -> CellValues:
        return levels.read(self.reading, titles)

    def several(self, parse: Callable[[str], Any], titles: Mapping[str, str]) -> CellValues:
        by_word = {folded(title): key for key, title in titles.items()}
        by_word |= {folded(key): key for key in titles}

        def keys_in(text: str) -> Any:
            if folded(text) in by_word and text not in titles:
                return [by_word[folded(text)]]
            parts = map(str, parse(text))
            return [part if part in titles else by_word.get(folded(part), part) for part in parts]

        is_mark = self.reading.gaps.among_levels
        texts = self._texts(lambda text: is_mark(text) and folded(text) not in by_word)
        return _converted(self.reading.column, texts, keys_in)

    def flags(self) -> CellValues:
        # "нет" means both "no" and "missing". Here it is no.
        gaps = self.reading.gaps
        texts = self._texts(lambda text: gaps.among_numbers(text) and folded(text) not in FLAGS)
        return {cell: text and FLAGS.get(folded(text), text) for cell, text in texts.items()}

    def texts(self) -> CellValues:
        words = self.reading.gaps.words
        return self._texts(lambda text: not text or (bool(words) and folded(text) in words))

    def identifiers(self) -> CellValues:
        return codes.padded(self.reading, self.texts())

    def places(self, parse: Callable[[str], Any]) -> CellValues:
        return self.parsed(lambda text: place_in(text) or parse(text))

    def parsed(self, parse: Callable[[str], Any]) -> CellValues:
        texts = self._texts(self.reading.gaps.among_numbers)
        return _converted(self.reading.column, texts, parse)

    def _texts(self, is_gap: Callable[[str], bool]) -> CellValues:
        distinct = self.reading.column.distinct
        gaps = [cell for cell, text in distinct.items() if is_gap(text)]
        self.reading.note_gaps(gaps)
        return distinct | dict.fromkeys(gaps)


def place_in(text: str) -> list[float] | None:
    """Return the latitude and longitude that a cell holds, if it does.

    >>> place_in("-1.29 36.82 1650 4.5"), place_in("POINT (36.82 -1.29)")
    ([-1.29, 36.82], [-1.29, 36.82])
    >>> place_in("55,75") is None
    True
    """
    for pattern in PLACES:
        if match := pattern.fullmatch(text):
            return [float(match["north"]), float(match["east"])]
    return None


def read(reading: Reading, field: Field) -> CellValues:
    """Return what each different cell stands for to this field, still to be checked."""
    return field.read_cells(ColumnReader(reading))


def present(values: CellValues) -> list[Any]:
    """Return the values that are not gaps."""
    return [value for value in values.values() if value is not None]


def checked(column: SheetColumn, values: CellValues, check: Callable[[Any], Any]) -> list[Any]:
    """Return each row's value as `check` gives it, or refuse the first cell that fails."""
    return by_row(column, _converted(column, values, check))


def by_row(column: SheetColumn, values: CellValues) -> list[Any]:
    """Return each row's value, from that of each different cell."""
    return list(map(values.__getitem__, column.cells))


def _converted(
    column: SheetColumn, values: CellValues, convert: Callable[[Any], Any]
) -> CellValues:
    """Convert every value but the gaps. A `BadValue` is restated with its row and column."""
    converted = dict(values)
    for cell in column.distinct:
        if (value := values[cell]) is not None:
            try:
                converted[cell] = convert(value)
            except BadValue as error:
                raise column.refusal(cell, error.code, str(error)) from None
    return converted
