"""Photos travel inside their record, so both arrive or neither does. They are stored apart."""

import base64
import dataclasses
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import InvalidValues, NotFound, Problem, printable
from taskbook.services.records import unread_photos
from taskbook.spec import BadValue, Field, Values, jpegs, rows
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
    """Return each document or row, and key, whose unchecked value is a picture's data URL."""
    found = []
    waiting = list(documents)
    for values in waiting:
        for key, value in values.items():
            if isinstance(value, str):
                if value.startswith("data:image/"):
                    found.append((values, key))
            elif isinstance(value, list):
                waiting += [row for row in value if isinstance(row, dict)]
    return found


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
    """Return these fields' files as a book keeps them. Refuse one that is no picture.

    Each goes by its field's key, which in a repeat is followed by its row, as in "leaf[2]".
    """
    by_name = {}
    for field, name in product(fields, files):
        if name == field.key or name.startswith(f"{field.key}["):
            outcome = _outcome(files[name])
            if isinstance(outcome, BadValue):
                raise InvalidValues([Problem(field.key, outcome.code, str(outcome))])
            by_name[name] = outcome
    return by_name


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
    for place, field, holder in rows.holders(file_fields, values):
        if not field.names_a_file:
            continue
        sent = holder[field.key]
        digest, file = field.split_file(sent)
        holder[field.key] = digest
        if record and _is_stored(tx, record, digest):
            continue
        if file is None:
            raise InvalidValues([Problem(field.key, "not_photo", NO_SUCH_PHOTO)])
        outcome = sent.outcome if isinstance(sent, Decoded) else _outcome(file)
        if outcome != file and holder is values:
            uploads.digests_as_sent[field.key] = digest
        if isinstance(outcome, bytes):
            holder[field.key] = hashlib.sha256(outcome).hexdigest()
            uploads.photos[holder[field.key]] = outcome
            continue
        uploads.unreadable.append(Problem(field.key, outcome.code, f"{outcome} It is not stored."))
        # A row may have moved, so only outside a repeat does a place tell the earlier photo.
        rows.put(values, place, stored.get(field.key) if stored and holder is values else None)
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
    named = set(rows.texts_in(values))
    return {photo.digest: photo.jpeg for photo in stored if photo.digest in named}


def _is_stored(tx: Session, record: Record, digest: str) -> bool:
    stored = select(StoredPhoto.digest).filter_by(record_id=record.id, digest=digest)
    return tx.scalar(stored) is not None
