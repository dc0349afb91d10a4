"""Photos travel inside their record, so both arrive or neither does. They are stored apart."""

import base64
import dataclasses
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import InvalidValues, NotFound, Problem, printable
from taskbook.services.records import unread_photos
from taskbook.spec import BadValue, Field, Values, jpegs
from taskbook.tables import Record, StoredPhoto

NO_SUCH_PHOTO = "The record has no such photo."

# JPEGs by digest.
Photos = dict[str, bytes]


class Decoded(str):
    """A data URL that also carries its JPEG as it is stored, or why it has none."""

    outcome: bytes | BadValue


@dataclass
class Uploads:
    """The photos that came inside an entry."""

    photos: Photos = dataclasses.field(default_factory=dict)
    # By key, the digests of the files that are not stored as they came. Earlier releases did so.
    digests_as_sent: dict[str, str] = dataclasses.field(default_factory=dict)
    unreadable: list[Problem] = dataclasses.field(default_factory=list)


def sent_in(documents: Iterable[dict[str, Any]]) -> list[tuple[dict[str, Any], str]]:
    """Return each document and key, among unchecked values, that holds a picture's data URL."""
    return [
        (values, key)
        for values in documents
        for key, value in values.items()
        if isinstance(value, str) and value.startswith("data:image/")
    ]


def decode_ahead(places: Iterable[tuple[dict[str, Any], str]]) -> None:
    """Decode the pictures that `sent_in` found, so that no transaction has to wait for that."""
    for values, key in places:
        # A value that is no base64 will be refused when it is checked.
        with suppress(ValueError):
            decoded = Decoded(values[key])
            decoded.outcome = _outcome(base64.b64decode(decoded.partition(",")[2]))
            values[key] = decoded


def _outcome(file: bytes) -> bytes | BadValue:
    try:
        return jpegs.normalised(file)
    except BadValue as error:
        # Its traceback would keep the decoded pixels in memory.
        return BadValue(error.code, str(error))


def from_files(fields: Iterable[Field], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return these fields' files, by key, as a book keeps them. Refuse one that is no picture."""
    by_key = {}
    for field in fields:
        if field.key in files:
            outcome = _outcome(files[field.key])
            if isinstance(outcome, BadValue):
                raise InvalidValues([Problem(field.key, outcome.code, str(outcome))])
            by_key[field.key] = outcome
    return by_key


def lift_out(
    tx: Session,
    file_fields: Iterable[Field],
    values: Values,
    record: Record | None = None,
    stored: Values | None = None,
) -> Uploads:
    """Return the uploads in checked `values`, and leave their digests in their place.

    A correction of `record` may name a photo that the record has, instead of sending it again.
    A picture that cannot be decoded costs only itself: its field keeps what it has in `stored`.
    """
    uploads = Uploads()
    for field in file_fields:
        if field.key not in values:
            continue
        sent = values[field.key]
        digest, file = field.split_file(sent)
        values[field.key] = digest
        if record and _is_stored(tx, record, digest):
            continue
        if file is None:
            raise InvalidValues([Problem(field.key, "not_photo", NO_SUCH_PHOTO)])
        outcome = sent.outcome if isinstance(sent, Decoded) else _outcome(file)
        if outcome != file:
            uploads.digests_as_sent[field.key] = digest
        if isinstance(outcome, bytes):
            values[field.key] = hashlib.sha256(outcome).hexdigest()
            uploads.photos[values[field.key]] = outcome
            continue
        uploads.unreadable.append(Problem(field.key, outcome.code, f"{outcome} It is not stored."))
        del values[field.key]
        if stored and field.key in stored:
            values[field.key] = stored[field.key]
    return uploads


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
