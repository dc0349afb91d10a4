"""A line or an area on the map."""

from typing import Any, Literal

from taskbook.spec.fields.base import BadValue, Field, kind
from taskbook.spec.fields.point import Point

MOST_POINTS = 10_000
_POINT = Point(key="point")


@kind
class Route(Field):
    """A list of places. If it is `closed`, it is the edge of an area."""

    type: Literal["route"] = "route"
    closed: bool = False

    fits_the_table = False

    def check(self, value: object) -> list[list[float]]:
        if not isinstance(value, list) or not 0 < len(value) <= MOST_POINTS:
            raise BadValue("not_point", f"This is not a list of up to {MOST_POINTS:,} places.")
        return list(map(_POINT.check, value))

    def parse(self, text: str) -> Any:
        return [_POINT.parse(place.strip()) for place in text.split(";") if place.strip()]

    def as_typed(self, value: list[list[float]]) -> str:
        return "; ".join(map(_POINT.as_typed, value))

    def show(self, value: list[list[float]]) -> str:
        return f"{self.describe()} from {_POINT.as_typed(value[0][:2])}; places: {len(value):,}"

    def describe(self) -> str:
        return "area" if self.closed else "line"

    def to_xml(self, value: list[list[float]]) -> str:
        return ";".join(map(_POINT.to_xml, value))

    def from_xml(self, text: str) -> Any:
        return [_POINT.from_xml(place) for place in text.split(";") if place.strip()]
