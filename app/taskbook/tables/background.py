"""Work off the request path, and the trail of changes that calls for it."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import (
    Index,
    UniqueConstraint,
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


class PastForecast(Base):
    __tablename__ = "past_forecasts"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    made_at: Mapped[datetime] = mapped_column(primary_key=True)
    goal: Mapped[int]
    p10: Mapped[datetime]
    p50: Mapped[datetime]
    p90: Mapped[datetime]


class AlertKind(StrEnum):
    TERMINAL_SILENT = "terminal silent"
    BACKLOG_GROWING = "backlog growing"
    MILESTONE_REACHED = "milestone"
    RUN_FAILED = "run failed"
    MODEL_SERVING = "model serving"
    MODEL_DECAYED = "model decayed"
    INPUTS_DRIFTED = "inputs drifted"


class Alert(Base):
    __tablename__ = "alerts"
    __table_args__ = (UniqueConstraint("book_id", "kind", "key"),)  # Each cause is raised once.

    id: Mapped[Id]
    book_id: Mapped[BookId]
    kind: Mapped[AlertKind]
    key: Mapped[str]
    text: Mapped[str]
    created_at: Mapped[Now]
    read: Mapped[bool] = mapped_column(default=False)
    # Its way to the webhook.
    send_at: Mapped[datetime | None]
    tries: Mapped[int] = mapped_column(default=0)
    delivery: Mapped[str | None]


class Webhook(Base):
    __tablename__ = "webhooks"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    url: Mapped[str]
    secret: Mapped[str]  # Signing needs the secret itself, so it cannot be a digest.
