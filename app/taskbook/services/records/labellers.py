"""Who has labelled records, and when."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.records.filtering import GIVEN_BY_PEOPLE
from taskbook.tables import Book, Label, Member, Record, Role, User


@dataclass
class Labelling:
    """A record's standing labels: their authors in the order in which they came, and the last."""

    names: list[str]
    last_at: datetime


def of_records(tx: Session, record_ids: Collection[int]) -> dict[int, Labelling]:
    given = (
        select(Record.id, User.name, Label.created_at)
        .join(Label, GIVEN_BY_PEOPLE)
        .join(User, User.id == Label.user_id)
        .where(db.one_of(tx, Record.id, record_ids))
    )
    found: dict[int, Labelling] = {}
    for record_id, name, given_at in tx.execute(given.order_by(Label.created_at, Label.id)):
        labelling = found.setdefault(record_id, Labelling([], given_at))
        labelling.last_at = given_at
        if name not in labelling.names:
            labelling.names.append(name)
    return found


def of_book(tx: Session, book: Book) -> Sequence[User]:
    """Return those who may label in the book, or whose last label was there, by name."""
    may_label = Member.role.in_((Role.ADMIN, Role.EXPERT))
    is_member = exists().where(Member.book_id == book.id, Member.user_id == User.id, may_label)
    newest_label = (
        select(Label.record_id)
        .where(Label.user_id == User.id, Label.user_id.is_not(None), Label.import_id.is_(None))
        .order_by(Label.id.desc())
        .limit(1)
        .correlate(User)
    )
    last_labelled_here = exists().where(
        Record.id == newest_label.scalar_subquery(), Record.book_id == book.id
    )
    known = or_(User.role == Role.ADMIN, is_member, last_labelled_here)
    return tx.scalars(select(User).where(known).order_by(User.name)).all()
