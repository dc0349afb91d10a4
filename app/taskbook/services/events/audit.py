"""Writing the audit trail: who changed what."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.tables import AuditEvent, Record, Terminal, User

# None stands for the server itself: its scheduler, or its command line.
Actor = User | Terminal | None


def user_id(actor: Actor) -> int | None:
    """Return the actor's id if it is a user."""
    return actor.id if isinstance(actor, User) else None


def terminal_id(actor: Actor) -> int | None:
    """Return the actor's id if it is a terminal."""
    return actor.id if isinstance(actor, Terminal) else None


def log(
    tx: Session,
    actor: Actor,
    action: Action,
    book_id: int | None = None,
    record: Record | None = None,
    reason: Message | None = None,
    **detail: Any,
) -> AuditEvent:
    """Add an event, and return it. `detail` must hold no record's values: erasure passes it by."""
    event = AuditEvent(
        action=action,
        book_id=book_id,
        user_id=user_id(actor),
        terminal_id=terminal_id(actor),
        record_id=record.id if record else None,
        detail=detail,
        reason=reason,
    )
    tx.add(event)
    return event


def log_many(
    tx: Session, action: Action, events: Sequence[tuple[Actor, int, dict[str, Any]]]
) -> None:
    """Add events of one action in one statement. Each is an actor, a book's id and a detail."""
    columns: dict[str, Sequence[Any]] = {
        "action": [action] * len(events),
        "created_at": [clock.now()] * len(events),
        "user_id": [user_id(actor) for actor, _, _ in events],
        "terminal_id": [terminal_id(actor) for actor, _, _ in events],
        "book_id": [book_id for _, book_id, _ in events],
        "detail": [detail for _, _, detail in events],
    }
    db.insert_many(tx, AuditEvent, columns)
