"""The photos given on the Ask page, held so that each is sent and encoded only once.

The page names one by its digest, which means nothing to anyone but the user who gave it.
"""

import hashlib
from collections.abc import Mapping
from datetime import timedelta

import safetensors.numpy
from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.db import Database
from taskbook.errors import InvalidValues, NotFound, Problem, printable
from taskbook.model import photo_reasons
from taskbook.services.answers import photo_cases
from taskbook.services.books.access import Visit
from taskbook.services.records.photos import from_files
from taskbook.services.runs import photo_reading
from taskbook.services.runs.serving import Served
from taskbook.spec import Spec, Values
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import Book, HeldPhoto

KEPT = timedelta(hours=3)
MOST_A_USER = 30
NOT_HELD = "The server no longer has this photo. Choose it again."


def take(db: Database, visit: Visit, spec: Spec, files: Mapping[str, bytes]) -> dict[str, str]:
    """Hold the pictures that came with a form, by their fields' keys, and return their digests."""
    by_key = from_files(spec.photo_parameters, files)
    if not by_key:
        return {}
    with db.write() as tx:
        return {key: _hold(tx, visit, jpeg) for key, jpeg in by_key.items()}


def _hold(tx: Session, visit: Visit, jpeg: bytes) -> str:
    digest = hashlib.sha256(jpeg).hexdigest()
    key = {"book_id": visit.book.id, "user_id": visit.user.id, "digest": digest}
    renewed = {"held_at": clock.now()}
    new = db.upsert(tx, HeldPhoto).values(jpeg=jpeg, **key, **renewed)
    tx.execute(new.on_conflict_do_update(index_elements=list(key), set_=renewed))
    newest = select(HeldPhoto.digest).where(_is_own(visit)).order_by(HeldPhoto.held_at.desc())
    is_spare = HeldPhoto.digest.not_in(tx.scalars(newest.limit(MOST_A_USER)).all())
    tx.execute(delete(HeldPhoto).where(_is_own(visit), is_spare))
    return digest


def jpeg(tx: Session, visit: Visit, digest: str) -> bytes:
    """Return one of the visitor's own photos, or refuse."""
    if held := _find(tx, visit, digest):
        return held.jpeg
    raise NotFound(NOT_HELD)


def named_in(tx: Session, visit: Visit, spec: Spec, case: Values) -> dict[str, HeldPhoto]:
    """Return the photos that a case names, by key, or refuse unless the visitor has given them."""
    by_key = {}
    for key in photo_cases.photo_keys(spec, case):
        held = _find(tx, visit, case[key])
        if held is None:
            raise InvalidValues([Problem(key, "not_photo", NOT_HELD)])
        by_key[key] = held
    return by_key


def encoded(db: Database, visit: Visit, served: Served, case: Values) -> dict[str, EncodedPhoto]:
    """Return a case's photos by key, with their features and the model's maps."""
    if not served.bundle.spec.photo_parameters:
        return {}
    with db.read() as tx:
        by_key = named_in(tx, visit, served.bundle.spec, case)
    readings = {
        held.digest: held.reading
        for held in by_key.values()
        if held.reading and held.read_for == served.run_id
    }
    if unread := [held for held in by_key.values() if held.digest not in readings]:
        readings |= _read(db, visit, served, unread)
    return {key: _unpacked(held.digest, readings[held.digest]) for key, held in by_key.items()}


def _read(db: Database, visit: Visit, served: Served, unread: list[HeldPhoto]) -> dict[str, bytes]:
    """Have the worker read photos. Store each one's reading, and return them by digest."""
    directions = photo_reasons.directions(served.bundle.model)
    photos = photo_reading.read_now(db, visit.book, [held.jpeg for held in unread], directions)
    readings = {held.digest: _packed(photo) for held, photo in zip(unread, photos, strict=True)}
    with db.write() as tx:
        for digest, reading in readings.items():
            this = update(HeldPhoto).where(_is_own(visit), HeldPhoto.digest == digest)
            tx.execute(this.values(reading=reading, read_for=served.run_id))
    return readings


def _packed(photo: EncodedPhoto) -> bytes:
    assert photo.maps is not None
    return safetensors.numpy.save({"features": photo.features, "maps": photo.maps})


def _unpacked(digest: str, reading: bytes) -> EncodedPhoto:
    arrays = safetensors.numpy.load(reading)
    photo = EncodedPhoto.of(digest, arrays["features"])
    photo.maps = arrays["maps"]
    return photo


def _find(tx: Session, visit: Visit, digest: str) -> HeldPhoto | None:
    return tx.get(HeldPhoto, (visit.book.id, visit.user.id, printable(digest)))


def _is_own(visit: Visit) -> ColumnElement[bool]:
    return (HeldPhoto.book_id == visit.book.id) & (HeldPhoto.user_id == visit.user.id)


def forget(tx: Session, book: Book) -> None:
    """Delete all the book's held photos, as any of them may show a subject that is erased."""
    tx.execute(delete(HeldPhoto).filter_by(book_id=book.id))


def sweep(db: Database) -> None:
    """Delete the photos that have been held for long enough."""
    is_old = HeldPhoto.held_at < clock.now() - KEPT
    with db.read() as tx:
        any_old = tx.scalar(select(HeldPhoto.digest).where(is_old).limit(1))
    if any_old:
        with db.write() as tx:
            tx.execute(delete(HeldPhoto).where(is_old))
