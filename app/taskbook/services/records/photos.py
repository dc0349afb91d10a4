"""Photos travel inside their record, so both arrive or neither does. They are stored apart."""

from collections.abc import Iterable, Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import InvalidValues, NotFound, Problem, printable
from taskbook.services.records import unread_photos
from taskbook.spec import Field, Values
from taskbook.tables import Record, StoredPhoto

NO_SUCH_PHOTO = "The record has no such photo."

# JPEGs by digest.
Photos = dict[str, bytes]


def lift_out(
    tx: Session, file_fields: Iterable[Field], values: Values, record: Record | None = None
) -> Photos:
    """Return the uploads in checked `values`, and leave their digests in their place.

    A correction of `record` may name a photo that the record has, instead of sending it again.
    """
    photos = {}
    for field in file_fields:
        if field.key not in values:
            continue
        digest, jpeg = field.split_file(values[field.key])
        values[field.key] = digest
        if jpeg is not None:
            photos[digest] = jpeg
        elif record is None or not _is_stored(tx, record, digest):
            raise InvalidValues([Problem(field.key, "not_photo", NO_SUCH_PHOTO)])
    return photos


def store(tx: Session, record_id: int, photos: Mapping[str, bytes]) -> None:
    """Keep photos with a record. One that it has already is left as it is."""
    for digest, jpeg in photos.items():
        new = db.upsert(tx, StoredPhoto).values(record_id=record_id, digest=digest, jpeg=jpeg)
        tx.execute(new.on_conflict_do_nothing())
    if photos:
        unread_photos.add(tx, Record.id == record_id)


def jpeg(tx: Session, record: Record, digest: str) -> bytes:
    """Return one of the record's photos, or refuse."""
    if photo := tx.get(StoredPhoto, (record.id, printable(digest))):
        return photo.jpeg
    raise NotFound(NO_SUCH_PHOTO)


def named_in(tx: Session, record: Record, values: Values) -> Photos:
    """Return those of the record's photos that these values name."""
    stored = tx.scalars(select(StoredPhoto).filter_by(record_id=record.id))
    return {photo.digest: photo.jpeg for photo in stored if photo.digest in values.values()}


def _is_stored(tx: Session, record: Record, digest: str) -> bool:
    stored = select(StoredPhoto.digest).filter_by(record_id=record.id, digest=digest)
    return tx.scalar(stored) is not None
