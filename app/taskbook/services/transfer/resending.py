"""Telling a terminal which of the records that it has sent to forget, and which to send again."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from taskbook.services.accounts import tokens
from taskbook.services.books import sent_copies
from taskbook.services.events import ledger, restores
from taskbook.tables import Book, LedgerKind, Record, Revision

MOST_CHECKED = 500


class Copies(BaseModel):
    records: list[UUID] = Field(max_length=MOST_CHECKED)


class CopiesChecked(BaseModel):
    gone: list[UUID]  # Erased or withdrawn, or naming an erased subject.
    lacking: list[UUID]
    # Corrections from before then are to be sent again. The server knows those that it has.
    restored_at: datetime | None


def check(tx: Session, book: Book, uuids: list[UUID]) -> CopiesChecked:
    """Return what has become of these records.

    A server that was never restored lacks none: they were another's, which may have erased them.
    """
    has_values = exists().where(Revision.record_id == Record.id)
    known = select(Record.uuid, has_values).where(Record.book_id == book.id, Record.uuid.in_(uuids))
    stands = dict(tx.execute(known).all())
    gone = sent_copies.not_standing(tx, uuids) | {uuid for uuid in stands if not stands[uuid]}
    restored_at = restores.last_at(tx)
    lacking = [uuid for uuid in uuids if restored_at and uuid not in stands and uuid not in gone]
    return CopiesChecked(gone=sorted(gone), lacking=lacking, restored_at=restored_at)


def was_revoked(tx: Session, token: str) -> bool:
    """Return True if a token was ended here. One issued after a restored backup is only unknown."""
    return bool(ledger.states(tx, LedgerKind.TOKEN, [tokens.digest(token)]))
