"""The gallery: which look-alike photos an expert grades together, and holding them meanwhile.

A group is graded on one target at a time. It starts from a random record and not from a doubtful
one: that makes its photos agree more, and keeps the records that score the model a fair sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Annotated, NamedTuple
from uuid import UUID

import numpy as np
import pydantic
from sqlalchemy import ColumnElement, Select, and_, exists, false, select, true
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.methods import likeness, look_alikes
from taskbook.services.books import list_titles, usable
from taskbook.services.labels import filters, offering, parts, queue
from taskbook.services.labels.filters import Criteria
from taskbook.services.labels.verdicts import VOTE
from taskbook.services.records import naming, photo_features
from taskbook.spec import Field, FieldRole, Target, Values
from taskbook.tables import Book, Record, Revision, User

GROUP = 12
# Look-alikes are sought among this many of the waiting records.
CONSIDERED = 2000


class Place(pydantic.BaseModel, frozen=True):
    """Where an expert is in the gallery. Its names and values are in the page's address."""

    record: Annotated[list[UUID], pydantic.Field(max_length=GROUP)] = []  # The group.
    step: Annotated[int, pydantic.Field(ge=0, le=1000)] = 0  # How many targets it is past.
    after: UUID | None = None  # The record that it started from. The next starts after that.


class Grouping(StrEnum):
    """Whether a group was chosen by its looks, and if not, why."""

    ALIKE = auto()
    NOT_YET_READ = auto()
    CONTEXT = auto()


class Tile(NamedTuple):
    record: Record
    values: Values
    name: str


@dataclass(frozen=True)
class Group:
    """The records of a group that need the expert's vote on one target."""

    place: Place
    target: Target
    tiles: list[Tile]
    grouping: Grouping

    @property
    def is_partly_graded(self) -> bool:
        return len(self.tiles) < len(self.place.record)

    @property
    def place_if_left(self) -> Place:
        """Where the expert goes if they leave these for later."""
        return self.place.model_copy(update={"step": self.place.step + 1})


class _Candidate(NamedTuple):
    uuid: UUID
    field: Field  # The photo that it is grouped by.
    digest: str
    is_given: bool  # True if it is in the expert's part.
    has_votes: bool


def claim_group(db: Database, book: Book, user: User, place: Place) -> Group | None:
    """Hold what is left to grade of the expert's group, or else a new one. None if none is free.

    As in the queue, the search holds no lock, and is made again if others take its records first.
    """
    left_for_later = place.record
    while True:
        if place.record:
            with db.write() as tx:
                if group := _claim(tx, book, user, place):
                    return group
        with db.read() as tx:
            uuids = _new_group(tx, book, user, place.after, left_for_later)
        if not uuids:
            return None
        place = Place(record=uuids, after=uuids[0])


def _gradable(tx: Session, book: Book, user: User) -> ColumnElement[bool]:
    """Match the records with a photo that are free for the expert. Questions are left out."""
    with_photo = filters.matching(tx, book, Criteria(has_photo=True))
    return and_(offering.free_or_held(tx, book, user), with_photo, ~usable.IS_QUESTION)


def _with_values(condition: ColumnElement[bool]) -> Select[Record, Values]:
    # The conditions' own subqueries read revisions, so the values cannot come from a join.
    values = select(Revision.values).where(usable.CURRENT_REVISION).scalar_subquery()
    return select(Record, values).where(condition)


def _claim(tx: Session, book: Book, user: User, place: Place) -> Group | None:
    """Hold the group's free records, if any needs a vote on a target still to come."""
    queue.lock(tx, book)
    in_group = _with_values(usable.among(Record.uuid.in_(place.record), _gradable(tx, book, user)))
    titles = list_titles.of_book(tx, book)
    tiles = [
        Tile(record, values, naming.name_of(book.spec, record, values, titles))
        for record, values in tx.execute(in_group)
        if _leading_photo(book, values)
    ]
    tiles.sort(key=lambda tile: place.record.index(tile.record.uuid))
    held = select(Record.id).where(Record.id.in_([tile.record.id for tile in tiles]))
    for step, target in list(enumerate(queue.judged_targets(book)))[place.step :]:
        if needing := set(tx.scalars(held.where(queue.needs_vote(target, user)))):
            queue.claim(tx, user, *(tile.record for tile in tiles))
            shown = [tile for tile in tiles if tile.record.id in needing]
            here = place.model_copy(update={"step": step})
            return Group(here, target, shown, _grouping(tx, book, shown[0].values))
    return None


def _grouping(tx: Session, book: Book, values: Values) -> Grouping:
    field = _leading_photo(book, values)
    assert field
    if photo_features.find(tx, book.id, [values[field.key]]):
        return Grouping.ALIKE
    is_read = book.spec.roles[field.key] is FieldRole.INPUT
    return Grouping.NOT_YET_READ if is_read else Grouping.CONTEXT


def _new_group(
    tx: Session, book: Book, user: User, after: UUID | None, left_for_later: Sequence[UUID]
) -> list[UUID]:
    """Return the next record with its look-alikes. One with no features gets others with none."""
    candidates = _candidates(tx, book, user, after)
    candidates = [other for other in candidates if other.uuid not in left_for_later] or candidates
    if not candidates:
        return []
    encoded = photo_features.find(tx, book.id, (other.digest for other in candidates))

    def turn(candidate: _Candidate) -> tuple[bool, ...]:
        was_passed = after is not None and candidate.uuid <= after
        has_features = candidate.digest in encoded
        return not candidate.is_given, was_passed, not candidate.has_votes, not has_features

    first = min(candidates, key=turn)
    comparable = [first] + [
        other
        for other in candidates
        if other is not first
        and other.field is first.field
        and other.is_given == first.is_given
        and (other.digest in encoded) == (first.digest in encoded)
    ]
    if first.digest not in encoded:
        return [other.uuid for other in comparable[:GROUP]]
    points = likeness.unit(np.array([encoded[other.digest].features for other in comparable]))
    return [comparable[row].uuid for row in look_alikes.around(points, 0, GROUP)]


def _candidates(tx: Session, book: Book, user: User, after: UUID | None) -> list[_Candidate]:
    """Return the gradable records, the expert's part first, in the order of their UUIDs."""
    is_given = queue.how_many([parts.given(tx, book).get(user.id, false())]).label("is_given")
    was_passed = queue.how_many([Record.uuid <= after if after else true()])
    query = (
        _with_values(_gradable(tx, book, user))
        .add_columns(is_given, exists().where(VOTE))
        .order_by(is_given.desc(), was_passed, Record.uuid)
        .limit(CONSIDERED)
    )
    return [
        _Candidate(record.uuid, field, values[field.key], bool(given), has_votes)
        for record, values, given, has_votes in tx.execute(query)
        if (field := _leading_photo(book, values))
    ]


def _leading_photo(book: Book, values: Values) -> Field | None:
    """Return the first of the record's photos, among the parameters if it has one there."""
    fields = (*book.spec.parameters, *book.spec.context)
    return next((field for field in fields if field.names_a_file and field.key in values), None)
