"""The list of stored photos that may need encoding, which spares the worker a search of them all.

Every photo joins it as it is stored. It leaves once it has features, or proves not to need any.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import (
    ColumnElement,
    Select,
    SQLColumnExpression,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    tuple_,
)
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import usable
from taskbook.services.events import changes
from taskbook.services.records import photo_features
from taskbook.spec.pictures import ENCODER
from taskbook.tables import (
    Book,
    PhotoFeatures,
    Record,
    RecordStatus,
    Revision,
    StoredPhoto,
    UnreadPhoto,
)

# A record's id, and the digest of one of its photos.
RecordPhoto = tuple[int, str]


def add(tx: Session, of_records: ColumnElement[bool], unless_read: bool = False) -> None:
    """List the photos of these records."""
    photos = select(StoredPhoto.record_id, StoredPhoto.digest, Record.book_id).join(Record)
    if unless_read:
        photos = photos.where(~_is_read(Record.book_id, StoredPhoto.digest))
    columns = ["record_id", "digest", "book_id"]
    new = db.upsert(tx, UnreadPhoto).from_select(columns, photos.where(of_records))
    tx.execute(new.on_conflict_do_nothing())


def any_listed(tx: Session, book: Book) -> bool:
    return tx.scalar(_listed(book).limit(1)) is not None


def waiting(
    tx: Session, book: Book, keys: Collection[str], among: ColumnElement[bool], most: int
) -> list[RecordPhoto]:
    """Return photos in these fields of these records that must be encoded, the newest first."""
    query = _listed(book, among).where(_needs_reading(tx, keys))
    return _first(tx, query.order_by(UnreadPhoto.record_id.desc()), most)


def count_waiting(
    tx: Session, book: Book, keys: Collection[str], among: ColumnElement[bool]
) -> int:
    """Return how many different pictures are `waiting`."""
    query = _listed(book, among).where(_needs_reading(tx, keys))
    pictures = func.count(UnreadPhoto.digest.distinct())
    return tx.execute(query.with_only_columns(pictures)).scalar_one()


def needless(tx: Session, book: Book, keys: Collection[str], most: int) -> list[RecordPhoto]:
    """Return listed photos that have been read, or are in none of these fields."""
    return _first(tx, _listed(book).where(~_needs_reading(tx, keys)), most)


def take_off(tx: Session, book_id: int, photos: Sequence[RecordPhoto]) -> bool:
    """Take photos off the list, and let their terminals hear of it.

    Return False if none was on it any more, as after an erasure.
    """
    record_ids = sorted({record_id for record_id, _ in photos})
    locking = select(Record.id).where(Record.id.in_(record_ids)).order_by(Record.id)
    tx.execute(locking.with_for_update())
    photo_features.lock(tx, book_id)
    listed = delete(UnreadPhoto).where(
        UnreadPhoto.record_id.in_(record_ids),
        tuple_(UnreadPhoto.record_id, UnreadPhoto.digest).in_(photos),
        _is_shown(),
    )
    deleting = listed.returning(UnreadPhoto.record_id)
    changed_ids = tx.scalars(deleting, execution_options=db.UNSYNCHRONISED).all()
    if changed_ids:
        changes.note_records(tx, book_id, changed_ids)
    return bool(changed_ids)


def forget_unused(tx: Session, book: Book, keep_asked: bool = False) -> None:
    """Delete the features of no standing record. Withdrawn ones are listed, as they may return."""
    conditions = [PhotoFeatures.asked_at.is_(None)] if keep_asked else []
    photo_features.delete_unused(tx, book.id, *conditions)
    is_withdrawn = (Record.book_id == book.id) & (Record.status == RecordStatus.WITHDRAWN)
    add(tx, is_withdrawn, unless_read=True)


def _first(tx: Session, query: Select[int, str], most: int) -> list[RecordPhoto]:
    return [(record_id, digest) for record_id, digest in tx.execute(query.limit(most))]


def _listed(book: Book, *among: ColumnElement[bool]) -> Select[int, str]:
    photos = select(UnreadPhoto.record_id, UnreadPhoto.digest)
    return photos.where(UnreadPhoto.book_id == book.id, _is_shown(*among))


def _is_shown(*among: ColumnElement[bool]) -> ColumnElement[bool]:
    """Match the photos of records that users see. Those of an unfinished import wait for it."""
    return usable.where_record(UnreadPhoto.record_id, Record.status.in_(usable.SHOWN), *among)


def _needs_reading(tx: Session, keys: Collection[str]) -> ColumnElement[bool]:
    # In any revision, as the monitor answers a record as it was first entered.
    named = (db.json_member(tx, Revision.values, key, "text") == UnreadPhoto.digest for key in keys)
    in_a_field = exists().where(Revision.record_id == UnreadPhoto.record_id, or_(false(), *named))
    return in_a_field & ~_is_read(UnreadPhoto.book_id, UnreadPhoto.digest)


def _is_read(
    book_id: SQLColumnExpression[int], digest: SQLColumnExpression[str]
) -> ColumnElement[bool]:
    return exists().where(
        PhotoFeatures.book_id == book_id,
        PhotoFeatures.encoder == ENCODER,
        PhotoFeatures.digest == digest,
    )
