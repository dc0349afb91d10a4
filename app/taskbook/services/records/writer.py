"""The one place that creates records and their revisions, whatever brought them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import compress
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.events import changes
from taskbook.services.records import photos, unread_photos
from taskbook.spec import Values
from taskbook.spec.text import folded
from taskbook.tables import Book, Record, RecordStatus, Revision


class RecordRow(NamedTuple):
    """A record to create, with checked values. `tables.Record` explains its columns."""

    book_id: int
    uuid: UUID | str  # Or its hex.
    version: int
    values: Values | str  # Or their JSON.
    user_id: int | None
    received_at: datetime
    entered_at: datetime
    observed_at: datetime
    status: RecordStatus = RecordStatus.ACTIVE
    settled: bool = False
    subject: str | None = None
    reference: str | None = None
    import_id: int | None = None
    terminal_id: int | None = None
    device_time: datetime | None = None
    timed: bool = False
    entry_seconds: float | None = None
    shown_run: int | None = None
    photos: Mapping[str, bytes] | None = None
    as_written: Mapping[str, str] | None = None


class NextRevision(NamedTuple):
    """A record as a correction leaves it. `tables.Revision` and `tables.Record` explain it."""

    record_id: int
    number: int
    version: int
    document: Values
    as_written: Mapping[str, str] | None
    renamed: Mapping[str, list[str | None]] | None
    same_as: int | None
    subject: str | None
    reference: str | None
    observed_at: datetime
    photos: Mapping[str, bytes] | None


def create(tx: Session, rows: Sequence[RecordRow]) -> Sequence[int | None]:
    """Create records, and return each one's id, or None if its book has that UUID already."""
    return create_from_columns(tx, db.columns_of(rows)) if rows else []


def create_from_columns(tx: Session, columns: db.Columns) -> Sequence[int | None]:
    """Like `create`, from a column for each attribute of `RecordRow`."""
    ids = _insert_records(tx, columns)
    created: db.Columns = {**columns, "id": ids}
    if None in ids:
        created = {name: list(compress(values, ids)) for name, values in created.items()}
    revisions = {
        "record_id": created["id"],
        "number": [1] * len(created["id"]),
        "version": created["version"],
        "document": created["values"],
        "user_id": created["user_id"],
        "created_at": created["received_at"],
        "as_written": created["as_written"],
    }
    db.insert_many(tx, Revision, revisions)
    for record_id, its_photos in compress(
        zip(created["id"], created["photos"], strict=True), created["photos"]
    ):
        photos.store(tx, record_id, its_photos)
    for book_id in set(created["book_id"]):
        in_book = (its_book == book_id for its_book in created["book_id"])
        changes.note_values(tx, book_id, compress(created["id"], in_book))
    return ids


def revise(
    tx: Session,
    book: Book,
    rows: Sequence[NextRevision],
    user_id: int | None,
    import_id: int | None,
    is_undo: bool,
) -> None:
    """Give locked records their next revisions. The caller then settles their verdicts anew."""
    if not rows:
        return
    columns = db.columns_of(rows)
    shared = {
        "user_id": user_id,
        "import_id": import_id,
        "is_undo": is_undo,
        "created_at": clock.now(),
    }
    revisions = {name: values for name, values in columns.items() if name in Revision.__table__.c}
    db.insert_many(
        tx, Revision, revisions | {name: [value] * len(rows) for name, value in shared.items()}
    )
    records = {
        "id": columns["record_id"],
        "revision": columns["number"],
        "subject": columns["subject"],
        "reference": columns["reference"],
        "folded_reference": [text and folded(text) for text in columns["reference"]],
        "observed_at": columns["observed_at"],
    }
    tx.flush()
    db.update_many(tx, Record, records)
    for loaded in list(tx):
        if isinstance(loaded, Record):
            tx.expire(loaded)
    for row in rows:
        if row.photos:
            photos.store(tx, row.record_id, row.photos)
    if book.spec.photo_parameters:  # A photo may have moved to one from another field.
        unread_photos.add(tx, db.one_of(tx, Record.id, columns["record_id"]))
    changes.note_records(tx, book.id, columns["record_id"])


def _insert_records(tx: Session, columns: db.Columns) -> Sequence[int | None]:
    """Insert the records, and return each one's id, or None if it was there already.

    The unique key says which are new, so that two senders of one record cannot both win.
    """
    ids = list(db.reserve_ids(tx, Record, len(columns["uuid"])))
    in_table: db.Columns = {
        "id": ids,
        "revision": [1] * len(ids),
        "folded_reference": [text and folded(text) for text in columns["reference"]],
        **{name: values for name, values in columns.items() if name in Record.__table__.c},
    }
    if db.insert_many(tx, Record, in_table, skip_taken=True) == len(ids):
        return ids
    inserted = set(tx.scalars(select(Record.id).where(Record.id.between(min(ids), max(ids)))))
    return [record_id if record_id in inserted else None for record_id in ids]
