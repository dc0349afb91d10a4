"""Deletes the features of photos that were only asked about, once the monitor is done with them."""

from datetime import timedelta

from sqlalchemy import select, update

from taskbook import clock
from taskbook.db import UNSYNCHRONISED, Database, one_of
from taskbook.services.answers import drift
from taskbook.services.records import unread_photos
from taskbook.services.runs import serving
from taskbook.tables import Book, PhotoFeatures

# So long, the asker may try other values beside the same photo.
KEPT_ANYWAY = timedelta(hours=1)


def sweep(db: Database, book: Book) -> None:
    """Delete all but those of the last hour, and of the cases that are watched for drift."""
    is_old = (PhotoFeatures.book_id == book.id) & (
        PhotoFeatures.asked_at < clock.now() - KEPT_ANYWAY
    )
    with db.read() as tx:
        old = set(tx.scalars(select(PhotoFeatures.digest).where(is_old)))
        run_id = serving.run_id(tx, book) if old else None
        for case in drift.watched_cases(tx, book, run_id) if run_id else []:
            old -= {value for value in case.values() if isinstance(value, str)}
    if not old:
        return
    with db.write() as tx:
        is_spent = is_old & one_of(tx, PhotoFeatures.digest, old)
        no_longer_asked = update(PhotoFeatures).where(is_spent).values(asked_at=None)
        tx.execute(no_longer_asked, execution_options=UNSYNCHRONISED)
        unread_photos.forget_unused(tx, book, keep_asked=True)
