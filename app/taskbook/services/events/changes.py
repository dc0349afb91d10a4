"""Each book's count of changes, by which a stored analysis is known to be out of date.

Whatever changes a book's records, verdicts, design, terminals or model calls `note`.
"""

from collections.abc import Iterable

from sqlalchemy import event, func, select, text, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.tables import IDS_A_BLOCK, Book, BookChanges, Record, RecordBlock

_NOTED = "changed books"
_NOTED_RECORDS = "changed records"
_NOTED_BLOCKS = "changed blocks"

# Both databases take this as it is. It runs in every commit of records, so it is not built anew.
_COUNT = text(
    """
    INSERT INTO book_changes (book_id, count, last_erasure) VALUES (:book_id, 1, :erasures)
    ON CONFLICT (book_id) DO UPDATE SET
        count = book_changes.count + 1,
        last_erasure = CASE WHEN excluded.last_erasure > 0 THEN book_changes.count + 1
                            ELSE book_changes.last_erasure END
    """
)
_OUTDATE_BLOCK = text(
    """
    INSERT INTO record_blocks (book_id, number, changes) VALUES (:book_id, :number, 0)
    ON CONFLICT (book_id, number) DO UPDATE SET
        changes = record_blocks.changes + 1, version = NULL, extremes = NULL, terms = NULL
    """
)
_EVERY_COUNT = (
    select(Book.id, func.coalesce(BookChanges.count, 0))
    .outerjoin(BookChanges)
    .where(Book.deleted_at.is_(None))
    .order_by(Book.id)
)


def note(tx: Session, book_id: int) -> None:
    """Count this transaction as a change of the book, when it commits."""
    tx.info.setdefault(_NOTED, {}).setdefault(book_id, 0)


def note_records(tx: Session, book_id: int, record_ids: Iterable[int]) -> None:
    """Like `note`, for locked records of which their terminals are to hear."""
    record_ids = list(record_ids)
    note_values(tx, book_id, record_ids)
    tx.info.setdefault(_NOTED_RECORDS, {}).setdefault(book_id, set()).update(record_ids)


def note_values(tx: Session, book_id: int, record_ids: Iterable[int]) -> None:
    """Like `note`, for records that are new or changed, whose blocks must be summed up again."""
    note(tx, book_id)
    numbers = {record_id // IDS_A_BLOCK for record_id in record_ids}
    tx.info.setdefault(_NOTED_BLOCKS, set()).update((book_id, number) for number in numbers)


def begin_erasure(tx: Session, book_id: int) -> None:
    """Like `note`, before a change after which nothing worked out earlier may be stored."""
    _lock_erasures(tx, book_id)
    tx.info.setdefault(_NOTED, {})[book_id] = 1
    every_block = select(RecordBlock.book_id, RecordBlock.number).filter_by(book_id=book_id)
    tx.info.setdefault(_NOTED_BLOCKS, set()).update(map(tuple, tx.execute(every_block)))


def count(tx: Session, book_id: int) -> int:
    """Return a number that grows with every commit that changes the book."""
    return tx.scalar(select(BookChanges.count).filter_by(book_id=book_id)) or 0


def of_every_book(tx: Session) -> dict[int, int]:
    """Return each book's `count`, by its id."""
    return dict(tx.connection().execute(_EVERY_COUNT).all())


def counts(tx: Session, book_id: int) -> tuple[int, int]:
    """Return the book's `count`, and what that was at its last erasure."""
    both = select(BookChanges.count, BookChanges.last_erasure).filter_by(book_id=book_id)
    now, at_erasure = tx.execute(both).first() or (0, 0)
    return now, at_erasure


def erased_since(tx: Session, book_id: int, earlier_count: int) -> bool:
    """Return True if something was erased after the book had this count.

    No erasure can start until this transaction ends, so what it then stores will not be missed.
    """
    _lock_erasures(tx, book_id)
    last_erasure = tx.scalar(select(BookChanges.last_erasure).filter_by(book_id=book_id))
    return (last_erasure or 0) > earlier_count


def _lock_erasures(tx: Session, book_id: int) -> None:
    db.lock(tx, f"erasure {book_id}")


@event.listens_for(Session, "before_commit")
def _count_noted(tx: Session) -> None:
    """Raise the counts last, and in order, so that their locks are brief and cannot deadlock."""
    if noted := tx.info.pop(_NOTED, None):
        tx.flush()
        rows = [{"book_id": book_id, "erasures": noted[book_id]} for book_id in sorted(noted)]
        tx.connection().execute(_COUNT, rows)
    if blocks := tx.info.pop(_NOTED_BLOCKS, None):
        rows = [{"book_id": book_id, "number": number} for book_id, number in sorted(blocks)]
        tx.connection().execute(_OUTDATE_BLOCK, rows)
    for book_id, record_ids in tx.info.pop(_NOTED_RECORDS, {}).items():
        _stamp(tx, book_id, sorted(record_ids))


def _stamp(tx: Session, book_id: int, record_ids: list[int]) -> None:
    """Give terminals' records the book's new count, which is locked until the commit."""
    new_count = select(BookChanges.count).filter_by(book_id=book_id).scalar_subquery()
    stamping = update(Record).where(Record.terminal_id.is_not(None)).values(changed_in=new_count)
    for part in db.slices(record_ids):
        tx.connection().execute(stamping.where(db.one_of(tx, Record.id, part)))
