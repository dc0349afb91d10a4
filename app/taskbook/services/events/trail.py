"""Reading the audit trail, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.clock import Calendar
from taskbook.messages.audit import Action
from taskbook.spec.text import Line
from taskbook.tables import AuditEvent, Book, Record, Terminal, User

PAGE = 100
# There is one of these for nearly every record, and they would bury the rest.
ROUTINE = (
    Action.RECORDS_STORED,
    Action.LABELS_STORED,
    Action.RULES_APPLIED,
    Action.LATER_READINGS_STATED,
)


class TrailQuery(BaseModel):
    """Which events to list. `who` and `what` are parts of a name and of an action."""

    who: Line = ""
    what: Line = ""
    until: Annotated[date | None, BeforeValidator(lambda typed: typed or None)] = None
    routine: bool = False
    before: Annotated[int | None, Field(ge=1, lt=2**63)] = None  # An event's id.


@dataclass(frozen=True)
class NamedEvent:
    """An event, with the names of what it refers to."""

    event: AuditEvent
    user: str | None
    terminal: str | None
    book_slug: str | None
    book_title: str | None
    record_uuid: UUID | None
    book_is_deleted: bool


@dataclass(frozen=True)
class TrailPage:
    events: list[NamedEvent]
    next_before: int | None  # The `before` of the next page, if there are older events.


def page(tx: Session, book: Book | None, query: TrailQuery) -> TrailPage:
    """Return a page of the book's events, or with no book the whole server's."""
    newest_first = (
        select(AuditEvent, User.name, Terminal.name, Book.slug, Book.title, Record.uuid)
        .add_columns(Book.deleted_at.is_not(None))
        .outerjoin(User, User.id == AuditEvent.user_id)
        .outerjoin(Terminal, Terminal.id == AuditEvent.terminal_id)
        .outerjoin(Book, Book.id == AuditEvent.book_id)
        .outerjoin(Record, Record.id == AuditEvent.record_id)
        .where(*_conditions(book, query))
        .order_by(AuditEvent.id.desc())
    )
    rows = tx.execute(newest_first.limit(PAGE + 1)).all()
    events = [NamedEvent(*row) for row in rows[:PAGE]]
    return TrailPage(events, events[-1].event.id if len(rows) > PAGE else None)


def _conditions(book: Book | None, query: TrailQuery) -> Iterator[ColumnElement[bool]]:
    if book:
        yield AuditEvent.book_id == book.id
    if query.who:
        yield db.contains(User.name, query.who) | db.contains(Terminal.name, query.who)
    if query.what:
        yield db.contains(AuditEvent.action, query.what)
    elif not query.routine:
        yield AuditEvent.action.not_in(ROUTINE)
    if query.until:
        calendar = book.calendar if book else Calendar()
        yield AuditEvent.created_at <= calendar.end_of(query.until)
    if query.before:
        yield AuditEvent.id < query.before
