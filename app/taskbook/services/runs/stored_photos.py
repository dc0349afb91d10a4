"""The job that encodes a book's stored photos, each picture once, and a run's wait for it."""

import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, dump_json
from taskbook.errors import WrongState
from taskbook.messages import Message, Setback
from taskbook.messages.alerts import PhotoUndecodable
from taskbook.messages.photo_reading import ReadingFailed
from taskbook.services.books import usable
from taskbook.services.events import alerts
from taskbook.services.jobs import queue, registry, workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.records import photo_features, unread_photos
from taskbook.services.records.unread_photos import RecordPhoto
from taskbook.services.runs import encoding, photo_progress, photo_reading, serving
from taskbook.services.runs.photo_reading import JOB
from taskbook.spec.pictures import ENCODER
from taskbook.tables import Book, PhotoReading, Promotion, Record, StoredPhoto, Verdict

# After so many, other books have their turn, and the newest photos are looked for again.
PHOTOS_A_TURN = 16
TAKEN_OFF_AT_ONCE = 150  # So many changes do not make a terminal fetch its whole copy again.
POLL_SECONDS = 0.5


def _served_keys(tx: Session, book: Book) -> set[str]:
    """Return the keys of the photos that the serving model reads."""
    # Only a book that has had a photo parameter need have its model looked at.
    has_had_any = bool(book.spec.photo_parameters) or tx.get(PhotoReading, book.id) is not None
    served = serving.find(tx, book) if has_had_any else None
    return {field.key for field in served.bundle.spec.photo_parameters} if served else set()


def _keys(tx: Session, book: Book) -> set[str]:
    """Return the keys of the photos that the serving model reads, or that the next will."""
    return {field.key for field in book.spec.photo_parameters} | _served_keys(tx, book)


def _purpose(keys: set[str]) -> str:
    return dump_json([ENCODER, *sorted(keys)])


def is_due(tx: Session, book: Book) -> bool:
    """Return True if the book's job has something to do, and is not queued."""
    reading = tx.get(PhotoReading, book.id)
    keys = _keys(tx, book)
    if queue.is_pending(tx, JOB, book.id) or photo_progress.must_rest(reading):
        return False
    if reading is None:
        return bool(keys)
    is_unfinished = reading.remaining or photo_progress.hindrance(reading)
    if is_unfinished or reading.listed_for != _purpose(keys):
        return True
    return bool(keys) and unread_photos.any_listed(tx, book)


def book_to_be_ready_for(tx: Session) -> int | None:
    """Return the id of a book that may be asked about a photo at any moment, if there is one."""
    untroubled = select(Book).join(PhotoReading).where(PhotoReading.trouble.is_(None))
    trained = untroubled.where(Book.id.in_(select(Promotion.book_id)))
    return next((book.id for book in tx.scalars(trained).all() if _served_keys(tx, book)), None)


def _note_failure(tx: Session, book_id: int, cause: Message) -> None:
    photo_progress.note_trouble(tx, book_id, ReadingFailed(cause=cause))


@registry.register(JOB, Lane.PHOTOS, on_failure=_note_failure)
def read_photos(db: Database, book_id: int) -> None:
    """Encode the photos that askers wait for, and then some of the book's stored ones."""
    with suppress(Setback):  # `encoding.load` has noted it, and when to try again.
        photo_reading.serve_askers(db, book_id)
        if _take_turn(db, book_id, true(), lambda: photo_reading.serve_askers(db, book_id)):
            with db.write() as tx:
                queue.go_last(tx, JOB, book_id)


def _take_turn(
    db: Database, book_id: int, among: ColumnElement[bool], between: Callable[[], None]
) -> bool:
    """Encode some photos of these records, and return True if there may be more to do."""
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        keys = _keys(tx, book)
        reading = tx.get(PhotoReading, book_id)
    if reading is None or reading.listed_for != _purpose(keys):
        with db.write() as tx:
            reading = _list_all(tx, book, keys)
    with db.read() as tx:
        waiting = unread_photos.waiting(tx, book, keys, among, PHOTOS_A_TURN)
        remaining = unread_photos.count_waiting(tx, book, keys, among)
        needless = unread_photos.needless(tx, book, keys, TAKEN_OFF_AT_ONCE) if keys else []
    if needless or remaining != reading.remaining or (reading.done and not remaining):
        with db.write() as tx:
            unread_photos.take_off(tx, book_id, needless)
            photo_progress.note_remaining(tx, book_id, remaining)
    if not keys:
        with db.write() as tx:
            photo_progress.clear_trouble(tx, book_id)
    elif waiting or photo_progress.hindrance(reading):
        encoding.load(db, book_id, between)
    for photo in waiting:
        _read(db, book_id, photo)
        between()
    return bool(waiting or needless)


def _list_all(tx: Session, book: Book, keys: set[str]) -> PhotoReading:
    """List every photo of the book that has no features, as other fields may now be read."""
    unread_photos.add(tx, Record.book_id == book.id, unless_read=True)
    reading = photo_progress.locked(tx, book.id)
    reading.listed_for = _purpose(keys)
    return reading


def _read(db: Database, book_id: int, photo: RecordPhoto) -> None:
    _, digest = photo
    with db.read() as tx:
        stored = tx.get(StoredPhoto, photo)
        if stored is None or photo_features.find_read(tx, book_id, [digest]):
            return  # It has been erased, or another record has the same picture.
    encoder = encoding.load(db, book_id)
    started = time.monotonic()
    encoded = encoding.encode(encoder, stored.jpeg)
    with db.write() as tx:
        if not unread_photos.take_off(tx, book_id, [photo]):
            return
        photo_features.store(tx, book_id, digest, encoded.features if encoded else None)
        photo_progress.note_done(tx, book_id, time.monotonic() - started)
        if encoded is None:
            alerts.add(tx, book_id, PhotoUndecodable(day=clock.now().date()))


def _to_train_on(book: Book) -> ColumnElement[bool]:
    has_verdict = select(Verdict.record_id).where(Verdict.record_id == Record.id).exists()
    return usable.in_sample(book) & has_verdict


def hold_up_training(tx: Session, book: Book, among: ColumnElement[bool] | None = None) -> bool:
    """Return True if a run would have to wait for some of its records' photos."""
    keys = {field.key for field in book.spec.photo_parameters}
    records = _to_train_on(book) if among is None else among
    return bool(keys and unread_photos.waiting(tx, book, keys, records, most=1))


def read_for_run(db: Database, book_id: int, report: Callable[[Message], None]) -> None:
    """Return once the records that could train now have their features, or refuse.

    It waits for a worker if one is alive, and otherwise encodes them in this process.
    """
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        if not book.spec.photo_parameters:
            return
        keys = _keys(tx, book)
        newest_id = tx.scalar(select(func.max(Record.id))) or 0
    among = _to_train_on(book) & (Record.id <= newest_id)
    with db.write() as tx:
        _list_all(tx, book, keys)
        if hold_up_training(tx, book, among):
            photo_progress.clear_trouble(tx, book_id)  # Someone may have just mended it.

    def report_stage() -> None:
        with db.read() as tx:
            reading = tx.get_one(PhotoReading, book_id)
        hindrance = photo_progress.hindrance(reading)
        if hindrance and hindrance.is_trouble:
            raise WrongState(str(reading.trouble))
        if hindrance or reading.remaining:
            report(hindrance.message if hindrance else photo_progress.so_far(reading))

    while True:
        with db.read() as tx:
            if not hold_up_training(tx, tx.get_one(Book, book_id), among):
                break
            has_worker = bool(workers.alive(tx))
        report_stage()
        if has_worker:
            time.sleep(POLL_SECONDS)
            continue
        with suppress(Setback):  # `report_stage` will refuse.
            _take_turn(db, book_id, among, report_stage)
    encoding.unload()
