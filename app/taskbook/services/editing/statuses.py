"""Taking records out of training or out of the book, and putting them back."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from taskbook.messages.audit import Action
from taskbook.services.books import sent_copies
from taskbook.services.books.sent_copies import Fate
from taskbook.services.events import audit, changes
from taskbook.services.labels import waiting
from taskbook.services.records import flags
from taskbook.tables import Book, Record, RecordStatus, Revision, User

# What the audit trail calls a change to each status.
ACTIONS = {
    RecordStatus.ACTIVE: Action.RECORD_RESTORED,
    RecordStatus.EXCLUDED: Action.RECORD_EXCLUDED,
    RecordStatus.WITHDRAWN: Action.RECORD_WITHDRAWN,
}


def set_status(
    tx: Session, user: User, book: Book, uuids: Collection[UUID], status: RecordStatus
) -> int:
    """Give records a status, and return how many changed. An erased record stays withdrawn.

    Restoring accepts no flag: a record that has one is flagged again.
    """
    waiting.lock(tx, book)
    chosen = select(Record).where(
        Record.book_id == book.id,
        Record.uuid.in_(uuids),
        Record.status != RecordStatus.STAGED,
        # Withdrawing a record of an undone import keeps it from coming back with its file.
        (Record.status != status) | Record.status_before_undo.is_not(None),
        exists().where(Revision.record_id == Record.id),
    )
    changed = tx.scalars(chosen.order_by(Record.id).with_for_update()).all()
    if status is RecordStatus.ACTIVE:
        changed = [record for record in changed if record.status is not RecordStatus.FLAGGED]
    _note_withdrawals(tx, book, changed, status is RecordStatus.WITHDRAWN)
    for record in changed:
        is_restored = status is RecordStatus.ACTIVE
        record.status = flags.status_when_restored(tx, record) if is_restored else status
        record.status_before_undo = None
        audit.log(tx, user, ACTIONS[status], book.id, record, status=status)
    changes.note_records(tx, book.id, (record.id for record in changed))
    return len(changed)


def _note_withdrawals(
    tx: Session, book: Book, records: Collection[Record], are_withdrawn: bool
) -> None:
    """Keep a restore from undoing that these records are about to leave the book, or to return."""
    if are_withdrawn:
        record_ids = [record.id for record in records]
        sent_copies.note_fate(tx, book, record_ids, Fate.WITHDRAWN)
        sent_copies.recheck_records(tx, record_ids)
    else:
        record_ids = [record.id for record in records if record.status is RecordStatus.WITHDRAWN]
        sent_copies.note_fate(tx, book, record_ids, Fate.STANDS)
