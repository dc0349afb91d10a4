"""Encoding photos that are asked about, and belong to no record.

The web process leaves each in the database for the worker, which takes these before any others.
"""

import hashlib
import time
from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID, uuid4

import numpy as np
from safetensors.numpy import load, save
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock
from taskbook.errors import Invalid, TooFast, WrongState
from taskbook.messages import Setback
from taskbook.methods.arrays import Floats
from taskbook.services.jobs import queue, workers
from taskbook.services.records import photo_features
from taskbook.services.runs import encoding, photo_progress
from taskbook.services.runs.encoding import NO_DIRECTIONS, Encoded
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import AskedPhoto, Book, Job, PhotoReading

JOB = "photos"
# Each asker holds one of the web process's threads meanwhile.
MOST_WAITING = 16
# Of one asker's photos, so that a long file leaves room for others.
HANDED_AT_ONCE = 2
POLL_SECONDS = 0.04
# Long enough for a busy worker to load the encoder first.
LONGEST_WAIT = timedelta(seconds=60)
# A killed worker seems alive for a while. A live one takes up a job sooner, even after a failure.
LONGEST_UNCLAIMED_SECONDS = 7

NO_WORKER = (
    "No worker is running, so the photo cannot be read. "
    "Ask the server's admin to start one, with: taskbook worker"
)


def read_now(
    db: Database, book: Book, jpegs: Sequence[bytes], weigh: Floats | None = None
) -> list[EncodedPhoto]:
    """Have the worker encode photos, and wait. Call it outside any transaction.

    It refuses in words if there is no worker or encoder, or too many wait. The features are kept
    for at least an hour, for `photo_features.attach`, and the JPEGs are not.
    `weigh` is the `directions` of `PhotoEncoder.read`, whose maps come back as `EncodedPhoto.maps`.
    """
    digests, read, unread = _sort_out(db, book, jpegs, weigh)
    for start in range(0, len(unread), HANDED_AT_ONCE):
        some = dict(unread[start : start + HANDED_AT_ONCE])
        uuids = _hand_over(db, book, list(some.values()), weigh)
        try:
            results = _wait(db, book, uuids)
        finally:
            with db.write() as tx:
                tx.execute(delete(AskedPhoto).where(AskedPhoto.uuid.in_(uuids)))
        for digest, encoded in zip(some, results, strict=True):
            read[digest] = _keep(db, book, digest, encoded)
    return [read[digest] for digest in digests]


def read_here(
    db: Database, book: Book, jpegs: Sequence[bytes], weigh: Floats | None = None
) -> list[EncodedPhoto]:
    """Like `read_now`, but in this process, which must not be the web's."""
    digests, read, unread = _sort_out(db, book, jpegs, weigh)
    for digest, jpeg in unread:
        try:
            encoder = encoding.load(db, book.id)
        except Setback as setback:
            raise WrongState(str(setback.cause)) from None
        encoded = encoding.encode(encoder, jpeg, NO_DIRECTIONS if weigh is None else weigh)
        read[digest] = _keep(db, book, digest, encoded)
    return [read[digest] for digest in digests]


def _sort_out(
    db: Database, book: Book, jpegs: Sequence[bytes], weigh: Floats | None
) -> tuple[list[str], dict[str, EncodedPhoto], list[tuple[str, bytes]]]:
    """Return the photos' digests, those that need no encoding, and each of the others once."""
    digests = [hashlib.sha256(jpeg).hexdigest() for jpeg in jpegs]
    with db.read() as tx:
        read = photo_features.find(tx, book.id, digests) if weigh is None else {}
    by_digest = dict(zip(digests, jpegs, strict=True))
    return digests, read, [pair for pair in by_digest.items() if pair[0] not in read]


def _keep(db: Database, book: Book, digest: str, encoded: Encoded | None) -> EncodedPhoto:
    """Store a photo's features, and return it with them as they are stored."""
    if encoded is None:
        raise Invalid("The photo is damaged or cut short. Take it again, or choose another.")
    with db.write() as tx:
        photo_features.store(tx, book.id, digest, encoded.features, asked_at=clock.now())
        photo = photo_features.find(tx, book.id, [digest])[digest]
    photo.maps = encoded.maps
    return photo


def _hand_over(db: Database, book: Book, jpegs: list[bytes], weigh: Floats | None) -> list[UUID]:
    directions = np.ascontiguousarray(NO_DIRECTIONS if weigh is None else weigh)
    requests = {
        uuid4(): save({"jpeg": np.frombuffer(jpeg, np.uint8), "directions": directions})
        for jpeg in jpegs
    }
    with db.write() as tx:
        _require_reader(tx, book)
        lock(tx, "asked photos")
        waiting = select(func.count()).where(AskedPhoto.created_at > clock.now() - LONGEST_WAIT)
        if tx.execute(waiting).scalar_one() + len(jpegs) > MOST_WAITING:
            raise TooFast("Too many photos are waiting for an answer. Try again in a moment.")
        queue.add(tx, JOB, book.id)
        tx.add_all(
            AskedPhoto(uuid=uuid, book_id=book.id, request=request)
            for uuid, request in requests.items()
        )
    return list(requests)


def _require_reader(tx: Session, book: Book) -> None:
    if not workers.alive(tx):
        raise WrongState(NO_WORKER)
    if hindrance := photo_progress.hindrance(tx.get(PhotoReading, book.id)):
        again = "" if hindrance.is_trouble else ". Ask again when that is done."
        raise WrongState(f"{hindrance.message}{again}")


def _wait(db: Database, book: Book, uuids: list[UUID]) -> list[Encoded | None]:
    ended = select(AskedPhoto.uuid, AskedPhoto.result).where(
        AskedPhoto.uuid.in_(uuids), AskedPhoto.request.is_(None)
    )
    deadline = time.monotonic() + LONGEST_WAIT.total_seconds()
    claimed = select(Job.item_id).where(Job.kind == JOB, Job.lease_token.is_not(None)).limit(1)
    claimed_at = time.monotonic()
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        with db.read() as tx:
            results = dict(tx.execute(ended).all())
            if len(results) == len(uuids):
                in_order = map(results.get, uuids)
                return [Encoded(**load(result)) if result else None for result in in_order]
            _require_reader(tx, book)
            if tx.scalar(claimed):
                claimed_at = time.monotonic()
        if time.monotonic() - claimed_at > LONGEST_UNCLAIMED_SECONDS:
            raise WrongState(NO_WORKER)
    raise WrongState("The worker did not read the photo in time. Try again in a moment.")


def serve_askers(db: Database, book_id: int) -> None:
    """Encode the photos of any book whose askers wait, as part of this book's job."""
    oldest = select(AskedPhoto.uuid, AskedPhoto.request).where(AskedPhoto.request.is_not(None))
    # No more than can have been waiting, so that steady asking leaves turns for stored photos.
    for _ in range(MOST_WAITING):
        with db.read() as tx:
            asked = tx.execute(oldest.order_by(AskedPhoto.created_at).limit(1)).first()
        if asked is None:
            return
        request = load(asked.request)
        encoder = encoding.load(db, book_id)
        encoded = encoding.encode(encoder, request["jpeg"].tobytes(), request["directions"])
        with db.write() as tx:
            its_row = update(AskedPhoto).filter_by(uuid=asked.uuid)
            tx.execute(its_row.values(request=None, result=encoded and _packed(encoded)))


def _packed(encoded: Encoded) -> bytes:
    return save({name: np.ascontiguousarray(array) for name, array in encoded._asdict().items()})


def sweep(db: Database) -> None:
    """Delete the photos of askers whose process died while they waited."""
    is_left = AskedPhoto.created_at < clock.now() - 2 * LONGEST_WAIT
    with db.read() as tx:
        any_left = tx.scalar(select(AskedPhoto.uuid).where(is_left).limit(1))
    if any_left:
        with db.write() as tx:
            tx.execute(delete(AskedPhoto).where(is_left))
