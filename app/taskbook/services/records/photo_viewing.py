"""Showing a stored photo: who may see it, and small copies, which are made when asked for."""

from enum import IntEnum
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.books import access
from taskbook.services.books.access import Right, Visit
from taskbook.services.records import lookup, photos
from taskbook.spec import BadValue, jpegs
from taskbook.tables import Question, Record


class Side(IntEnum):
    """The longest side of a thumbnail, in pixels."""

    SMALL = 160
    MEDIUM = 320
    LARGE = 640


def jpeg(tx: Session, visit: Visit, uuid: UUID, digest: str) -> bytes:
    """Return a record's photo to someone who may read records, or who sent it as a question."""
    asker = select(Question.user_id).join(Record).where(Record.book_id == visit.book.id)
    if tx.scalar(asker.where(Record.uuid == uuid)) != visit.user.id:
        access.require(visit, visit.book.slug, Right.READ)
    return photos.jpeg(tx, lookup.get(tx, visit.book, uuid), digest)


def shrunk(stored: bytes, side: Side) -> bytes:
    """Return a thumbnail. A damaged photo stays whole, as a browser may show some of it."""
    try:
        return jpegs.thumbnail(stored, side)
    except BadValue:
        return stored
