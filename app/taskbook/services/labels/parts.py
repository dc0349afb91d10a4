"""The parts of the queue that an admin has given to single experts.

A part keeps one seat on each matching record's panel for its expert. No record is marked, so a
part follows new records, corrections and changes of people at once.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import Invalid, NotFound
from taskbook.messages.audit import Action
from taskbook.services.books import access
from taskbook.services.books.access import Right, Visit
from taskbook.services.events import audit
from taskbook.services.labels import filters
from taskbook.services.labels.filters import Criteria
from taskbook.tables import Book, QueuePart, User

# Each is tested against every record that the queue passes over.
MOST_PARTS = 50

# By the id of each expert who has a part in force: matches the records given to them.
Given = dict[int, ColumnElement[bool]]


@dataclass(frozen=True)
class Part:
    id: int
    expert: User
    criteria: Criteria
    given_at: datetime
    is_in_force: bool  # False while its expert may not label, so that it keeps nothing from others.


def of_book(tx: Session, book: Book) -> list[Part]:
    """Return the parts that have not been taken back, oldest first."""
    kept = select(QueuePart, User).join(User).where(QueuePart.book_id == book.id)
    rows = tx.execute(kept.where(QueuePart.taken_back_at.is_(None)).order_by(QueuePart.id)).all()
    return [
        Part(
            id=row.id,
            expert=expert,
            criteria=Criteria.model_validate(row.criteria),
            given_at=row.created_at,
            is_in_force=_may_label(tx, book, expert),
        )
        for row, expert in rows
    ]


def given(tx: Session, book: Book) -> Given:
    """Return which records are given to whom."""
    by_expert = defaultdict(list)
    for part in of_book(tx, book):
        if part.is_in_force:
            by_expert[part.expert.id].append(filters.matching(tx, book, part.criteria))
    return {user_id: or_(*conditions) for user_id, conditions in by_expert.items()}


def give(tx: Session, visit: Visit, expert: User, criteria: Criteria) -> None:
    """Give an expert the records that match, now or later. A repeat changes nothing."""
    book = visit.book
    if not criteria:
        raise Invalid("Say which records to give: choose a terminal, a day, a level or a photo.")
    if not _may_label(tx, book, expert):
        raise Invalid(f"{expert.name} may not label in this book, so nothing was given.")
    filters.check(tx, book, criteria)
    db.lock(tx, f"parts {book.id}")
    parts = of_book(tx, book)
    if any(part.expert.id == expert.id and part.criteria == criteria for part in parts):
        return
    if len(parts) >= MOST_PARTS:
        raise Invalid(f"A book can have {MOST_PARTS} parts. Take back one that is finished first.")
    tx.add(QueuePart(book_id=book.id, user_id=expert.id, criteria=criteria.model_dump(mode="json")))
    audit.log(tx, visit.user, Action.PART_GIVEN, book.id, name=expert.name)


def take_back(tx: Session, visit: Visit, part_id: int) -> None:
    """Return a part's records to everyone. Its labels stay, and a repeat changes nothing."""
    part = tx.get(QueuePart, part_id, with_for_update=True)
    if part is None or part.book_id != visit.book.id:
        raise NotFound("The queue has no such part.")
    if part.taken_back_at is None:
        part.taken_back_at = clock.now()
        name = tx.get_one(User, part.user_id).name
        audit.log(tx, visit.user, Action.PART_TAKEN_BACK, visit.book.id, name=name)


def _may_label(tx: Session, book: Book, user: User) -> bool:
    visit = access.part_in(tx, user, book)
    return not user.disabled and visit is not None and visit.may(Right.LABEL)
