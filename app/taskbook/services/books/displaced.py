"""Devices that lost their terminal to a new link, and may still hold corrections of its records.

The terminal lives on in another device, so they cannot succeed it. Each is followed by its token.
"""

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from taskbook.tables import DisplacedDevice, Record, Terminal, Token, TokenKind


def note(tx: Session, terminal: Terminal, newcomer_digest: str | None) -> None:
    """Remember the device that holds a terminal's token, unless it is the one that enrols now."""
    digest = tx.scalar(_token_digest(terminal))
    if digest and digest != newcomer_digest:
        tx.add(DisplacedDevice(terminal_id=terminal.id, digest=digest))


def follow(tx: Session, former_digest: str, new_digest: str) -> None:
    """Know a device by its new token, if it has ever been displaced."""
    tx.execute(update(DisplacedDevice).filter_by(digest=former_digest).values(digest=new_digest))


def once_held(tx: Session, terminal: Terminal, origin: Terminal, record: Record) -> bool:
    """Return True if a terminal's device answered for this record of `origin` until displaced."""
    displacement = (
        select(DisplacedDevice.id)
        .join(Terminal, Terminal.id == DisplacedDevice.terminal_id)
        .where(
            DisplacedDevice.digest.in_(_token_digest(terminal)),
            DisplacedDevice.created_at >= record.received_at,
            func.coalesce(Terminal.successor_id, Terminal.id) == (origin.successor_id or origin.id),
        )
    )
    return tx.scalar(displacement.limit(1)) is not None


def _token_digest(terminal: Terminal) -> Select[str]:
    return select(Token.digest).filter_by(terminal_id=terminal.id, kind=TokenKind.TERMINAL)
