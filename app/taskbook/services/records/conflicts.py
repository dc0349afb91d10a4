"""Two sets of values for one revision. The first stands; the other is kept for review."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.accounts import tokens
from taskbook.services.books import usable
from taskbook.services.records import files, photos
from taskbook.services.records.receipts import Checked
from taskbook.spec import Values
from taskbook.tables import Book, CellConflict, Conflict, Import, Record


class FileConflicts(NamedTuple):
    """How many cells of one import's file are in conflict with the book."""

    import_id: int
    file_name: str
    cells: int


def compare(
    tx: Session, record_id: int, stored: Values | None, sent: Checked, user_id: int | None
) -> Literal["repeated", "conflict"]:
    """Return whether `sent` repeats the stored values. If not, keep it as a conflict, once.

    `stored` is None for an erased record, whose values must not come back.
    """
    as_sent = {**sent.values, **sent.digests_as_sent}
    if stored is None or stored in (sent.values, as_sent):
        return "repeated"
    _keep(tx, record_id, sent, user_id, tokens.digest(json.dumps(as_sent, sort_keys=True)))
    return "conflict"


def keep_fields(
    tx: Session, record_id: int, sent: Checked, keys: list[str], user_id: int | None, digest: str
) -> None:
    """Keep a correction's side of these fields for review, unless just that is waiting already."""
    contested = {"keys": keys}
    waiting = tx.scalars(select(Conflict).filter_by(record_id=record_id, reviewed_at=None))
    is_waiting = any(
        (other.contested, other.subject, other.reference)
        == (contested, sent.subject, sent.reference)
        and all(other.values.get(key) == sent.values.get(key) for key in keys)
        for other in waiting.all()
    )
    if not is_waiting:
        _keep(tx, record_id, sent, user_id, digest, contested)


def _keep(
    tx: Session,
    record_id: int,
    sent: Checked,
    user_id: int | None,
    digest: str,
    contested: dict[str, list[str]] | None = None,
) -> None:
    """Store a conflict, once for each digest."""
    new = db.upsert(tx, Conflict).values(
        record_id=record_id,
        digest=digest,
        version=sent.version,
        values=sent.values,
        subject=sent.subject,
        reference=sent.reference,
        user_id=user_id,
        contested=contested,
    )
    tx.execute(new.on_conflict_do_nothing())
    photos.store(tx, record_id, sent.photos)
    files.store(tx, record_id, sent.files)


def unreviewed(tx: Session, book: Book) -> Sequence[UUID]:
    """Return the record's UUID for each conflict that waits for review, oldest first."""
    # A subquery, so that the database starts from the few conflicts and not the many records.
    record_uuid = (
        select(Record.uuid)
        .where(Record.id == Conflict.record_id, usable.in_book(book))
        .scalar_subquery()
    )
    waiting = (
        select(record_uuid)
        .select_from(Conflict)
        .where(Conflict.reviewed_at.is_(None), record_uuid.is_not(None))
    )
    return tx.scalars(waiting.order_by(Conflict.id)).all()


def with_files(tx: Session, book: Book) -> list[FileConflicts]:
    """Return each import that left cells in conflict with the book, oldest first."""
    counts = (
        select(Import.id, Import.file_name, func.count())
        .join(CellConflict)
        .where(Import.book_id == book.id, cell_is_open(book))
        .group_by(Import.id, Import.file_name)
    )
    return list(map(FileConflicts._make, tx.execute(counts.order_by(Import.id))))


def cell_is_open(book: Book) -> ColumnElement[bool]:
    """Match the cell conflicts whose records are in the book."""
    return usable.where_record(CellConflict.record_id, usable.in_book(book))


def on_record() -> ColumnElement[bool]:
    """Match the records with a conflict of either kind to review."""
    with_values = select(Conflict.record_id).where(Conflict.reviewed_at.is_(None))
    return Record.id.in_(with_values.union(select(CellConflict.record_id)))
