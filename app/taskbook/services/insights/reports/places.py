"""The fields that say where a record was observed."""

import json
import re
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_

from taskbook.sheets.names import LATITUDE, LONGITUDE, words
from taskbook.spec import Field, Spec

DEGREES_DIGITS = 6


@dataclass(frozen=True)
class Place:
    """A GPS point, or a latitude and a longitude that are numbers of their own."""

    fields: tuple[Field, ...]

    @property
    def key(self) -> str:
        return self.fields[0].key

    @property
    def name(self) -> str:
        return " and ".join(field.name for field in self.fields)


def of_spec(spec: Spec) -> list[Place]:
    """Pair two numbers if their titles differ only in the word for latitude or longitude."""
    fields = spec.valued.values()
    numbers = [field for field in fields if field.sql_type == "number" and not field.options]
    latitudes, longitudes = _by_other_words(numbers, LATITUDE), _by_other_words(numbers, LONGITUDE)
    points = [Place((field,)) for field in fields if field.is_a_place]
    pairs = [Place((latitudes[rest], longitudes[rest])) for rest in latitudes if rest in longitudes]
    return points + pairs


def is_on_earth(columns: list[ColumnElement[Any]]) -> ColumnElement[bool]:
    """Take the columns of a place's fields. Longitudes may be counted eastwards up to 360."""
    if len(columns) == 1:
        return columns[0].is_not(None)
    latitude, longitude = columns
    return and_(latitude.between(-90, 90), longitude.between(-180, 360))


def degrees(cells: list[Any]) -> tuple[float, float]:
    """Return the latitude and longitude that the cells of those columns hold."""
    latitude, longitude = json.loads(cells[0])[:2] if len(cells) == 1 else cells
    longitude -= 360 if longitude > 180 else 0
    return round(latitude, DEGREES_DIGITS), round(longitude, DEGREES_DIGITS)


def _by_other_words(fields: list[Field], axis: re.Pattern[str]) -> dict[str, Field]:
    titles = ((words(field.name), field) for field in fields)
    return {axis.sub("", title): field for title, field in titles if axis.search(title)}
