"""A place on the map."""

import re
from typing import Any, Literal

from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.fields.base import BadValue, Field, kind
from taskbook.spec.numbers import ascii_digits, plain

# A form writes a place very near the equator or Greenwich with an exponent.
DEGREES = r"(-?[0-9]+(?:\.[0-9]+)?(?:e-[0-9]+)?)"
TYPED_POINT = re.compile(f"{DEGREES}[,; ] *{DEGREES}")
# "55,75" is more likely one number with a decimal comma than two in whole degrees.
ONE_NUMBER = re.compile("-?[0-9]+,[0-9]+")
# With an altitude and an accuracy, one separator must part them all.
WITH_METRES = re.compile(f"{DEGREES}(, | ){DEGREES}\\2{DEGREES}(?:\\2{DEGREES})?")
LIMITS = (90, 180, 1e9, 1e9)


@kind
class Point(Field):
    """As [latitude, longitude] in degrees, and then any altitude and accuracy in metres."""

    type: Literal["point"] = "point"

    fits_the_table = False
    is_a_place = True

    def check(self, value: object) -> list[float]:
        if isinstance(value, list | tuple) and 2 <= len(value) <= len(LIMITS):
            parts = zip(value, LIMITS, strict=False)
            if all(isinstance(part, int | float) and abs(part) <= limit for part, limit in parts):
                return list(map(float, value))
        raise BadValue("not_point", "This is not a place such as 52.52, 13.40.")

    def parse(self, text: str) -> Any:
        if WITH_METRES.fullmatch(ascii_digits(text)):
            return list(map(float, ascii_digits(text).replace(",", "").split()))
        match = TYPED_POINT.fullmatch(ascii_digits(text))
        if not match or ONE_NUMBER.fullmatch(match[0]):
            return text
        return [float(degrees) for degrees in match.groups()]

    def as_typed(self, value: list[float]) -> str:
        return ", ".join(map(plain, value))

    def show(self, value: list[float]) -> str:
        """Give the altitude and accuracy too, unless they are 0, which a form writes for none."""
        parts = zip(("altitude", "within"), value[2:], strict=False)
        details = ", ".join(f"{name} {metres:.0f} m" for name, metres in parts if metres)
        degrees = self.as_typed(value[:2])
        return f"{degrees} ({details})" if details else degrees

    def to_xml(self, value: list[float]) -> str:
        return " ".join(map(plain, value))

    def from_xml(self, text: str) -> Any:
        try:
            return list(map(float, text.split()))
        except ValueError:
            return text

    def read_cells(self, cells: CellReader) -> CellValues:
        return cells.places(self.parse)
