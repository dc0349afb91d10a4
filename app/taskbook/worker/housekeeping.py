"""What the scheduler clears away, so that nothing is kept for longer than was promised."""

from datetime import datetime, timedelta

from sqlalchemy import select

from taskbook import clock
from taskbook.db import Database
from taskbook.services.answers import asked_features
from taskbook.services.runs import retiring, serving
from taskbook.services.transfer.imports import uploads
from taskbook.tables import Book, Import, ImportStatus, PhotoReading
from taskbook.worker.checks import AFTER_A_WHILE

# Nobody could confirm an upload while the server was down, as for an upgrade.
GRACE_AFTER_START = timedelta(hours=1)


def sweep_uploads(db: Database, started_at: datetime) -> None:
    """Discard the uploads that nobody has confirmed in time, unless the worker is newly started."""
    if clock.is_within(started_at, GRACE_AFTER_START):
        return
    is_old = Import.created_at < clock.now() - uploads.KEPT_UNCONFIRMED
    is_old &= Import.status != ImportStatus.RUNNING
    with db.read() as tx:
        any_old = tx.scalar(select(Import.id).where(is_old, Import.upload_id.is_not(None)).limit(1))
    if any_old:
        with db.write() as tx:
            uploads.discard(tx, is_old)


def sweep_asked_features(db: Database, book: Book) -> float | None:
    """Delete the features of photos that were only asked about, in a book that reads photos."""
    asked_features.sweep(db, book)
    with db.read() as tx:
        return 0 if tx.get(PhotoReading, book.id) else None


def forget_deleted_models(db: Database) -> None:
    """Drop from this process's memory the models that any process has deleted."""
    with db.read() as tx:
        serving.forget_deleted(tx)


def retire_models(db: Database, book: Book) -> float | None:
    """Go on with deleting the models that learnt from an erased subject, as after an unpinning."""
    with db.read() as tx:
        any_left = bool(retiring.to_delete(tx, book))
    if any_left:
        with db.write() as tx:
            retiring.advance(tx, None, book)
    return AFTER_A_WHILE if any_left else None
