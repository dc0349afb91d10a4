"""Lets one import at a time change a book. A later one takes over, as the first may be dead."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages import Message
from taskbook.messages.imports import ImportUnfinished
from taskbook.services.books import books, importing
from taskbook.services.jobs import pieces
from taskbook.services.labels import matching, reworks, waiting
from taskbook.tables import Book, Import, ImportStatus

# The most that one slice revises. Records differ in cost too much to go by the last slice alone.
RECORDS_AT_ONCE = 1000
CELLS_AT_ONCE = 50_000


def stop_others(tx: Session, book: Book, but: int = 0) -> None:
    """Fail the imports that have begun to load into a locked book, except the one with id `but`.

    One that shows already cannot be stopped, and then this refuses.
    """
    if importing.half_done(tx, book.id) or importing.has_half_a_list(tx, book.id):
        raise WrongState(
            "Another import or Undo is being finished in this book, so nothing was done. "
            "Try again when it has ended."
        )
    is_loading = (Import.book_id == book.id) & (Import.status == ImportStatus.RUNNING)
    # One that only waits its turn has no rows yet.
    fail(tx, is_loading & (Import.id != but) & (Import.rows > 0), ImportUnfinished())


def fail(tx: Session, which: ColumnElement[bool], cause: Message) -> None:
    """End imports that show nothing yet. `endings` then deletes what they staged."""
    locking = select(Import).where(which).order_by(Import.id).with_for_update()
    for import_ in tx.scalars(locking, execution_options={"populate_existing": True}).all():
        import_.status = ImportStatus.FAILED
        import_.messages = [cause]
        let_go_of_file(tx, import_)
    tx.flush()


def let_go_of_file(tx: Session, import_: Import) -> None:
    """Forget an import's upload and its preview."""
    if import_.upload_id:
        pieces.drop(tx, import_.upload_id)
    import_.upload_id = None
    import_.preview = None


def lock_running(tx: Session, import_id: int) -> Import:
    """Lock an import and return it, or refuse if it has been stopped."""
    return running(tx, import_id, lock=True)


def running(tx: Session, import_id: int, lock: bool = False) -> Import:
    """Return an import, or refuse if it has been stopped."""
    import_ = tx.get_one(Import, import_id, with_for_update=lock or None)
    if import_.status is not ImportStatus.RUNNING:
        raise WrongState(
            "Another import, an Undo or an erasure came between. Import the file again."
        )
    return import_


def lock_half_done(tx: Session, book: Book, import_id: int, status: ImportStatus) -> Import | None:
    """Take the turn to change an import's book. Return the import, if it still has this status."""
    book = books.locked(tx, book)
    waiting.lock(tx, book)
    import_ = tx.get_one(Import, import_id)
    if import_.status is not status:
        return None
    import_.worked_at = clock.now()
    return import_


def records_at_once(book: Book) -> int:
    """Return how many of the book's records one slice may revise."""
    return max(1, min(RECORDS_AT_ONCE, CELLS_AT_ONCE // len(book.spec.fields)))


def match_results(db: Database, book: Book) -> None:
    """Give each waiting result to its record, in short transactions."""
    with db.write() as tx:
        matching.match_all(tx, book)
    reworks.finish(db, book.id)
