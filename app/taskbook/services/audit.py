"""The trail of who changed what."""

from typing import Any

from sqlalchemy.orm import Session

from taskbook.tables import AuditEvent, Terminal, User

# None stands for the server itself: its scheduler, or its command line.
Actor = User | Terminal | None


def user_id(actor: Actor) -> int | None:
    return actor.id if isinstance(actor, User) else None


def terminal_id(actor: Actor) -> int | None:
    return actor.id if isinstance(actor, Terminal) else None


def log(tx: Session, actor: Actor, action: str, book_id: int | None = None, **detail: Any) -> None:
    tx.add(
        AuditEvent(
            action=action,
            book_id=book_id,
            user_id=user_id(actor),
            terminal_id=terminal_id(actor),
            detail=detail,
        )
    )
