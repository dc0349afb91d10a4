"""How the reading of a book's photos stands: what the worker notes, and what pages say."""

from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Text, cast, func, select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages import Message
from taskbook.messages.photo_reading import EncoderDownloading, PhotosBeingRead, PhotosWait
from taskbook.services.books import usable
from taskbook.services.records import frames
from taskbook.spec.pictures import ENCODER
from taskbook.tables import Book, PhotoFeatures, PhotoReading, Record, Revision, StoredPhoto

# After each failure in a row. The last is repeated.
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 30)]
# Fewer photos are read in a moment, and are too few to time.
FEWEST_TO_MENTION = 10


class Notice(NamedTuple):
    message: Message
    is_trouble: bool


class UndecodablePhoto(NamedTuple):
    """The record that has it."""

    uuid: UUID
    name: str


def locked(tx: Session, book_id: int) -> PhotoReading:
    """Return the book's row, to be changed."""
    tx.execute(db.upsert(tx, PhotoReading).values(book_id=book_id).on_conflict_do_nothing())
    return tx.get_one(PhotoReading, book_id, with_for_update=True, populate_existing=True)


def note_remaining(tx: Session, book_id: int, remaining: int) -> None:
    reading = locked(tx, book_id)
    reading.remaining = remaining
    if not remaining:
        reading.done = 0
        reading.seconds = 0


def note_done(tx: Session, book_id: int, seconds: float) -> None:
    reading = locked(tx, book_id)
    reading.done += 1
    reading.remaining = max(reading.remaining - 1, 0)
    reading.seconds += seconds


def note_trouble(tx: Session, book_id: int, cause: Message) -> None:
    """Store why photos cannot be read, and put off the next try."""
    reading = locked(tx, book_id)
    reading.trouble = cause
    reading.downloaded = None
    reading.retry_at = clock.now() + RETRY_AFTER[min(reading.failures, len(RETRY_AFTER) - 1)]
    reading.failures += 1


def clear_trouble(tx: Session, book_id: int) -> None:
    reading = locked(tx, book_id)
    reading.trouble = None
    reading.downloaded = None
    reading.retry_at = None
    reading.failures = 0


def retry_at_once(tx: Session) -> None:
    """End every book's wait for its next try, as a worker with other settings may succeed."""
    waiting = update(PhotoReading).where(PhotoReading.retry_at.is_not(None))
    tx.execute(waiting.values(retry_at=clock.now()))


def must_rest(reading: PhotoReading | None) -> bool:
    """Return True if the last try failed, and it is too soon for another."""
    return bool(reading and reading.retry_at and reading.retry_at > clock.now())


def hindrance(reading: PhotoReading | None) -> Notice | None:
    """Return why no photo can be read just now, if none can."""
    if reading and reading.downloaded is not None:
        return Notice(EncoderDownloading(share=reading.downloaded), is_trouble=False)
    if reading and reading.trouble:
        return Notice(PhotosWait(cause=reading.trouble), is_trouble=True)
    return None


def so_far(reading: PhotoReading) -> PhotosBeingRead:
    can_tell = reading.done >= FEWEST_TO_MENTION
    return PhotosBeingRead(
        done=reading.done,
        total=reading.done + reading.remaining,
        seconds_left=reading.remaining * reading.seconds / reading.done if can_tell else None,
    )


def notice(tx: Session, book: Book) -> Notice | None:
    """Return what the book's pages say of its photos, if there is anything to say."""
    reading = tx.get(PhotoReading, book.id) if book.spec.photo_parameters else None
    if reading and reading.remaining and reading.done + reading.remaining >= FEWEST_TO_MENTION:
        return hindrance(reading) or Notice(so_far(reading), is_trouble=False)
    return hindrance(reading)


def undecodable(tx: Session, book: Book) -> list[UndecodablePhoto]:
    """Return the records that now have a photo which cannot be decoded, the oldest first."""
    failed = select(PhotoFeatures.digest).filter_by(book_id=book.id, encoder=ENCODER, features=None)
    digests = tx.scalars(failed).all()
    if not digests:
        return []
    records = (
        select(Record.id, Record.uuid, func.coalesce(Record.reference, Record.subject))
        .join(StoredPhoto)
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_book(book), db.one_of(tx, StoredPhoto.digest, digests))
        .where(cast(Revision.values, Text).contains(StoredPhoto.digest))
    )
    return [
        UndecodablePhoto(uuid, name or str(uuid)[: frames.SHORT_UUID])
        for _, uuid, name in tx.execute(records.distinct().order_by(Record.id))
    ]
