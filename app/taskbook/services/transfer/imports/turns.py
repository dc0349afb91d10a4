"""Lets one import at a time change a book. A later one takes over, as the first may be dead."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.messages.imports import ImportUnfinished
from taskbook.services.transfer.imports import upload_parts
from taskbook.tables import Book, Import, ImportStatus


def stop_others(tx: Session, book: Book, but: int = 0) -> None:
    """Fail the imports that have begun to load into a book, except the one with the id `but`."""
    tx.execute(
        update(Import)
        .filter_by(book_id=book.id, status=ImportStatus.RUNNING)
        # One that only waits its turn has no rows yet.
        .where(Import.id != but, Import.rows > 0)
        .values(status=ImportStatus.FAILED, messages=[ImportUnfinished()], data=None, preview=None)
    )
    upload_parts.clear(tx)


def lock_running(tx: Session, import_id: int) -> Import:
    """Lock an import and return it, or refuse if it has been stopped."""
    import_ = tx.get_one(Import, import_id, with_for_update=True)
    if import_.status is not ImportStatus.RUNNING:
        raise WrongState(
            "Another import, an Undo or an erasure came between. Import the file again."
        )
    return import_
