"""Imports and Undos that are half done. Whatever needs a whole book has them finished first."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.jobs import registry
from taskbook.tables import Import, ImportStatus, SubjectJournal

ENDING_JOB = "import ending"
LIST_JOB = "list of subjects"
# Past the point of no return: the book shows a part of the change, and will show all.
HALF_DONE = (ImportStatus.FINISHING, ImportStatus.UNDOING)


def half_done(tx: Session, book_id: int) -> int | None:
    """Return the id of the import that the book is taking in or giving back. It has at most one."""
    its_imports = select(Import.id).filter_by(book_id=book_id)
    return tx.scalar(its_imports.where(Import.status.in_(HALF_DONE)))


def is_loading(tx: Session, book_id: int) -> bool:
    """Return True while an import or its Undo writes to the book."""
    writing = Import.status.in_((ImportStatus.RUNNING, *HALF_DONE))
    return tx.scalar(select(Import.id).filter_by(book_id=book_id).where(writing)) is not None


def has_half_a_list(tx: Session, book_id: int) -> bool:
    """Return True while a list of subjects is being written into the book's register."""
    return tx.get(SubjectJournal, book_id) is not None


def complete(db: Database, book_id: int) -> None:
    """Finish the book's half-done import, Undo or list here, beside any process that does so."""
    with db.read() as tx:
        import_id = half_done(tx, book_id)
        has_list = has_half_a_list(tx, book_id)
    if has_list:
        registry.kinds()[LIST_JOB].perform(db, book_id)
    if import_id:
        registry.kinds()[ENDING_JOB].perform(db, import_id)
