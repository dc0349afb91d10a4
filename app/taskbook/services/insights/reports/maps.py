"""Where records were observed, each with its verdict."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sqlalchemy import func
from sqlalchemy.orm import Session

from taskbook.errors import Invalid
from taskbook.services.insights.reports import places
from taskbook.services.insights.reports.places import Place
from taskbook.services.records import filtering
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import Selection
from taskbook.spec import Field, Spec
from taskbook.spec.numbers import grouped
from taskbook.spec.text import Line
from taskbook.tables import Record

MOST_POINTS = 20_000
MOST_COLOURS = 7
STRETCHES_OF_A_NUMBER = 5

Keyed = TypeVar("Keyed", Field, Place)


class MapQuery(Selection):
    place: Line = ""  # The key of a field. Empty for the first that holds a place.
    colour: Line = ""  # That of a target or a field. Empty for the first target.


class Point(NamedTuple):
    latitude: float
    longitude: float
    shade: int  # Its position in `Map.shades`.
    uuid: str
    caption: str


class Shade(NamedTuple):
    title: str
    records: int


@dataclass(frozen=True)
class Map:
    place: Place
    coloured_by: Field
    points: list[Point]
    shades: list[Shade]  # The last is that of the gaps.
    has_more: bool
    without_a_place: int  # Of the selected records.

    @property
    def is_graded(self) -> bool:
        """True if the shades run from the least to the greatest."""
        return self.coloured_by.is_ordered or not self.coloured_by.options


def colourings(spec: Spec) -> list[Field]:
    fields = (*spec.targets, *spec.valued.values())
    return [field for field in fields if field.options or field.sql_type == "number"]


def make(tx: Session, sight: Sight, query: MapQuery) -> Map:
    """Return the newest of the selected records that have a place, or refuse."""
    spec = sight.book.spec
    place = _chosen(places.of_spec(spec), query.place)
    coloured_by = _chosen(colourings(spec), query.colour)
    where = [sight.column(tx, field) for field in place.fields]
    selected = filtering.matching(tx, sight, query)
    placed = selected.where(places.is_on_earth(where))
    newest = placed.add_columns(Record.uuid, Record.subject, Record.reference, *where)
    newest = newest.add_columns(sight.column(tx, coloured_by)).order_by(Record.entered_at.desc())
    rows = tx.execute(newest.limit(MOST_POINTS + 1)).all()
    shown = rows[:MOST_POINTS]
    values = [row[-1] for row in shown]
    titles, positions = _by_level(coloured_by, values) if coloured_by.options else _by_size(values)
    titles.append("No verdict yet" if spec.target(coloured_by.key) else "Unknown")
    points = []
    for _, uuid, subject, reference, *cells, value in shown:
        latitude, longitude = places.degrees(cells)
        words = (reference or subject, titles[-1] if value is None else coloured_by.show(value))
        shade = positions.get(value, len(titles) - 1)
        points.append(Point(latitude, longitude, shade, str(uuid), ": ".join(filter(None, words))))
    counts = Counter(point.shade for point in points)
    shades = [Shade(title, counts[position]) for position, title in enumerate(titles)]
    has_more = len(rows) > MOST_POINTS
    total = (
        len(rows) if has_more else tx.execute(selected.with_only_columns(func.count())).scalar_one()
    )
    return Map(place, coloured_by, points, shades, has_more, total - len(rows))


def _chosen(fields: list[Keyed], key: str) -> Keyed:
    for field in fields:
        if key in ("", field.key):
            return field
    raise Invalid("The book has no such field." if key else "The book's form asks for no place.")


def _by_level(field: Field, values: list[Any]) -> tuple[list[str], dict[Any, int]]:
    """Return the shades' titles, and each level's position. Of many, the rare share one."""
    counts = Counter(value for value in values if value is not None)
    levels = list(dict.fromkeys([*field.options, *counts]))
    if len(levels) <= MOST_COLOURS:
        return list(map(field.show, levels)), {level: at for at, level in enumerate(levels)}
    common = [level for level, _ in counts.most_common(MOST_COLOURS - 1)]
    positions = dict.fromkeys(levels, len(common)) | {level: at for at, level in enumerate(common)}
    return [*map(field.show, common), "Others"], positions


def _by_size(values: list[Any]) -> tuple[list[str], dict[Any, int]]:
    """Like `_by_level`, for numbers, in stretches that hold about as many records each."""
    known = np.array([value for value in values if value is not None])
    if not known.size:
        return [], {}
    shares = np.arange(1, STRETCHES_OF_A_NUMBER + 1) / STRETCHES_OF_A_NUMBER
    ends = np.unique(np.quantile(known, shares, method="lower"))
    stretches = np.searchsorted(ends, known)
    titles = []
    for stretch, end in enumerate(ends):
        limits = dict.fromkeys(
            grouped(float(f"{x:.4g}")) for x in (known[stretches == stretch].min(), end)
        )
        titles.append(" to ".join(limits))
    return titles, dict(zip(known.tolist(), stretches.tolist(), strict=True))
