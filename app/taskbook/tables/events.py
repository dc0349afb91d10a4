"""What has happened: the audit trail, each book's count of changes, alerts, and where they go."""

from datetime import datetime
from enum import StrEnum, auto

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.messages.alerts import AlertKind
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


class AuditEvent(Base):
    """Who did what. It never holds a record's values."""

    __tablename__ = "audit_events"
    __table_args__ = (
        # A book's trail.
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
    reason: Mapped[Message | None]  # Why a run was started, or why it failed.
    created_at: Mapped[Now]


class BookChanges(Base):
    """How many commits have changed a book. It is not in `books`, whose row editors lock."""

    __tablename__ = "book_changes"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    count: Mapped[int]
    last_erasure: Mapped[int]  # `count` after the last commit that erased something, or 0.


class Alert(Base):
    """Something that a book's admins should know."""

    __tablename__ = "alerts"
    __table_args__ = (UniqueConstraint("book_id", "kind", "key"),)  # Each cause is raised once.

    id: Mapped[Id]
    book_id: Mapped[BookId]
    kind: Mapped[AlertKind]
    key: Mapped[str]
    message: Mapped[Message]
    created_at: Mapped[Now]
    read: Mapped[bool] = mapped_column(default=False)


class ChannelName(StrEnum):
    """A way of sending alerts. Its kind of job and its lane have the same name."""

    WEBHOOK = auto()
    EMAIL = auto()


class AlertDelivery(Base):
    """One alert, or a test, on its way to one address."""

    __tablename__ = "alert_deliveries"
    __table_args__ = (
        Index(None, "alert_id"),
        Index(None, "book_id", "channel"),
        partial_index("ix_alert_deliveries_unsent", "channel", where="unsent"),
    )

    id: Mapped[Id]
    book_id: Mapped[BookId]
    alert_id: Mapped[int | None] = mapped_column(ForeignKey("alerts.id"))  # None for a test.
    channel: Mapped[ChannelName]
    address: Mapped[str]
    created_at: Mapped[datetime]
    due_at: Mapped[datetime]
    goes_with: Mapped[int | None]  # In a burst, the delivery whose message carries this one too.
    unsent: Mapped[bool] = mapped_column(default=True)  # True while it is still to be tried.
    outcome: Mapped[Message | None]  # What came of the last try.
    tried_at: Mapped[datetime | None]


class AlertRecipient(Base):
    """An address that a book's alerts are emailed to."""

    __tablename__ = "alert_recipients"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    address: Mapped[str] = mapped_column(primary_key=True)


class Webhook(Base):
    __tablename__ = "webhooks"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    url: Mapped[str]
    secret: Mapped[str]  # Signing needs the secret itself, so it cannot be a digest.
