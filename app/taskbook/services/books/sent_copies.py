"""Terminals keep copies of the records that they have sent. This tells them when to check those."""

import secrets
from collections.abc import Collection, Iterable
from datetime import timedelta
from enum import StrEnum, auto
from uuid import UUID

from sqlalchemy import ColumnElement, select, true, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.events import ledger
from taskbook.tables import Book, LedgerKind, Record, Terminal

# Well beyond the weeks for which a terminal in contact keeps a copy.
LONGEST_COPIED = timedelta(days=180)
RANDOM_UUID = 4


class Fate(StrEnum):
    """What became of a record. Only one that stands may be sent again."""

    STANDS = auto()
    WITHDRAWN = auto()
    ERASED = auto()
    REWORDED = auto()  # It stays, but as it was sent it names an erased subject.


def note_fate(tx: Session, book: Book, record_ids: Collection[int], fate: Fate) -> None:
    """Tell the ledger what became of these records, if a terminal may have copies of them."""
    copied = select(Record.uuid).where(
        db.one_of(tx, Record.id, record_ids),
        Record.terminal_id.is_not(None),
        Record.received_at > clock.now() - LONGEST_COPIED,
    )
    # A script may make its ids of names, which must stay out of the ledger.
    keys = [uuid.hex for uuid in tx.scalars(copied) if uuid.version == RANDOM_UUID]
    ledger.add(tx, LedgerKind.RECORD, *keys, book=ledger.key_of(book), fate=fate)


def not_standing(tx: Session, uuids: Iterable[UUID]) -> set[UUID]:
    """Return those of the records that the ledger keeps from being sent again."""
    states = ledger.states(tx, LedgerKind.RECORD, [uuid.hex for uuid in uuids])
    return {UUID(key) for key, state in states.items() if state["fate"] != Fate.STANDS}


def recheck_records(tx: Session, record_ids: Collection[int]) -> None:
    """Have the terminals that answer for these records check their copies."""
    origins = select(Record.terminal_id).where(db.one_of(tx, Record.id, record_ids))
    successors = select(Terminal.successor_id).where(Terminal.id.in_(origins)).correlate(None)
    _recheck(tx, Terminal.id.in_(origins) | Terminal.id.in_(successors))


def recheck_all(tx: Session, book: Book | None = None) -> None:
    """Have every terminal of a book, or of the server, check its copies."""
    _recheck(tx, Terminal.book_id == book.id if book else true())


def _recheck(tx: Session, which: ColumnElement[bool]) -> None:
    in_order = select(Terminal.id).where(which).order_by(Terminal.id)
    if locked_ids := tx.scalars(in_order.with_for_update(key_share=True)).all():
        renewing = update(Terminal).where(db.one_of(tx, Terminal.id, locked_ids))
        tx.connection().execute(renewing.values(recheck=secrets.token_hex(8)))
