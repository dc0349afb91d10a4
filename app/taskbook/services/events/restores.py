"""Tells whether a backup has been restored since some moment, which turns all counts back."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import bindparam, or_, select
from sqlalchemy.orm import Session

from taskbook.messages.audit import Action
from taskbook.tables import AuditEvent

# The events that belong to no book, of which a restore is one. Both read a stretch of one index.
_SERVERS = select(AuditEvent.id, AuditEvent.created_at).where(AuditEvent.book_id.is_(None))
_NEWEST = _SERVERS.order_by(AuditEvent.book_id.desc(), AuditEvent.id.desc()).limit(1)
_MARKED_OR_RESTORE = _SERVERS.where(
    AuditEvent.id >= bindparam("marked"),
    or_(AuditEvent.id == bindparam("marked"), AuditEvent.action == Action.BACKUP_RESTORED),
)


class Moment(BaseModel):
    """The newest event in the server's audit trail at some moment."""

    event: int = Field(default=0, ge=0, lt=2**31)
    at: AwareDatetime | None = None


def present(tx: Session) -> Moment:
    """Return the moment to ask about later."""
    newest = tx.connection().execute(_NEWEST).first()
    return Moment(event=newest.id, at=newest.created_at) if newest else Moment()


def last_at(tx: Session) -> datetime | None:
    """Return when a backup was last restored, if one ever was."""
    restored = select(AuditEvent.created_at).filter_by(book_id=None, action=Action.BACKUP_RESTORED)
    return tx.scalar(restored.order_by(AuditEvent.id.desc()).limit(1))


def any_since(tx: Session, moment: Moment) -> bool:
    """Return True if a restore has followed the moment's event, or has lost it."""
    expected: list[datetime] = [moment.at] if moment.at else []
    found = tx.connection().execute(_MARKED_OR_RESTORE, {"marked": moment.event})
    return [row.created_at for row in found] != expected
