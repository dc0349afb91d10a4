"""Work off the request path, and the trail of changes that calls for it."""

from datetime import datetime

from sqlalchemy import (
    Index,
)
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import (
    Base,
    BookId,
    Document,
    Id,
    Now,
    RecordId,
    TerminalId,
    UserId,
    partial_index,
)


class Analysis(Base):
    """Something worked out about a book in the background, so that no request has to."""

    __tablename__ = "analyses"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    document: Mapped[str | None]
    failure: Mapped[str | None]
    last_event: Mapped[int]  # The book's newest audit event when the work began.
    computed_at: Mapped[datetime]
    seconds: Mapped[float]


class Chore(Base):
    """An import or an analysis that waits for a worker. `asked` counts the requests for it."""

    __tablename__ = "chores"

    kind: Mapped[str] = mapped_column(primary_key=True)
    subject_id: Mapped[int] = mapped_column(primary_key=True)
    asked: Mapped[int]
    lease_until: Mapped[datetime]


class AuditEvent(Base):
    __tablename__ = "audit_events"
    __table_args__ = (
        # Tells whether a book has changed.
        Index(None, "book_id", "id"),
        # A record's history.
        partial_index("ix_audit_events_record", "record_id", where="record_id IS NOT NULL"),
    )

    id: Mapped[Id]
    action: Mapped[str]
    book_id: Mapped[BookId | None]
    user_id: Mapped[UserId | None]
    terminal_id: Mapped[TerminalId | None]
    record_id: Mapped[RecordId | None]
    detail: Mapped[Document]
    created_at: Mapped[Now]
