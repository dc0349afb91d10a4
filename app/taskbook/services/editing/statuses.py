"""Taking records out of training or out of the book, and putting them back."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import TooLarge, WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import sent_copies
from taskbook.services.books.sent_copies import Fate
from taskbook.services.events import audit, changes
from taskbook.services.jobs import slicing
from taskbook.services.labels import waiting
from taskbook.services.records import flags, listing
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import TableQuery
from taskbook.tables import Book, Record, RecordStatus, Revision, User

MOST_AT_ONCE = 20_000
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

    Restoring undoes one step: a record that was excluded when it was withdrawn is excluded again.
    It accepts no flag either: a record that has one is flagged again.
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
        _move(tx, record, status)
        audit.log(tx, user, ACTIONS[status], book.id, record, status=record.status)
    changes.note_records(tx, book.id, (record.id for record in changed))
    return len(changed)


def _move(tx: Session, record: Record, status: RecordStatus) -> None:
    is_withdrawn = record.status is RecordStatus.WITHDRAWN
    status_in_book = record.status_before_undo or record.status
    was_excluded = status_in_book is RecordStatus.EXCLUDED or bool(record.was_excluded)
    if status is not RecordStatus.ACTIVE:
        record.status = status
    elif is_withdrawn and was_excluded:
        record.status = RecordStatus.EXCLUDED
    else:
        record.status = flags.status_when_restored(tx, record)
    record.was_excluded = was_excluded if status is RecordStatus.WITHDRAWN else None
    record.status_before_undo = None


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


def set_on_all(
    db: Database, user: User, sight: Sight, query: TableQuery, expected: int, status: RecordStatus
) -> int:
    """Like `set_status`, on all that a query lists, if they are as many as `expected`."""
    with db.read() as tx:
        listed = listing.in_order(tx, sight, query).with_only_columns(Record.uuid)
        uuids = tx.scalars(listed.limit(MOST_AT_ONCE + 1)).all()
    if len(uuids) > MOST_AT_ONCE:
        raise TooLarge(
            f"More than {MOST_AT_ONCE:,} records match, so none was changed. Add a filter."
        )
    if len(uuids) != expected:
        raise WrongState(
            f"The page showed {expected:,} matches, and there are now {len(uuids):,}. "
            "Nothing was changed. Check them, and try again."
        )
    changed: list[int] = []
    slicing.work_through(
        db, uuids, lambda tx, part: changed.append(set_status(tx, user, sight.book, part, status))
    )
    return sum(changed)
