"""Takes back what an undone import taught its book: levels and limits, and how to read files."""

from contextlib import suppress

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.services.books import books, usable
from taskbook.services.editing import drafts
from taskbook.services.transfer.imports.choices import Reading
from taskbook.spec import Spec
from taskbook.tables import Book, Import, ImportStatus, Label, Record, Revision, User


def earlier_spec(tx: Session, import_: Import) -> Spec | None:
    """Return the spec that the import widened, unless anything may rest on what it added."""
    book = tx.get_one(Book, import_.book_id)
    if not book.inferred or import_.made_version != book.version:
        return None
    in_use = (
        exists().where(
            Import.book_id == book.id,
            Import.id > import_.id,
            Import.status == ImportStatus.FINISHED,
        )
        | exists().where(
            usable.in_book(book), usable.CURRENT_REVISION, Revision.version == book.version
        )
        | exists().where(
            usable.in_book(book),
            Label.record_id == Record.id,
            Label.created_at > import_.created_at,
            ~Label.retracted,
        )
    )
    return None if tx.scalar(select(in_use)) else books.spec_at(tx, book, book.version - 1)


def go_back(tx: Session, user: User, book: Book, import_: Import, spec: Spec | None) -> None:
    """Give a locked book any `earlier_spec`, and read files as its last standing import did."""
    if spec and import_.made_version == book.version:
        # The book's policy may name a new level by now.
        with suppress(WrongState):
            drafts.add_version(tx, user, book, spec)
    standing = select(Import.reading).filter_by(book_id=book.id, status=ImportStatus.FINISHED)
    last = tx.scalar(standing.order_by(Import.id.desc()).limit(1))
    # The columns that were left out of a new book still have no field.
    book.reading = last or Reading(kinds=Reading.of(book).kinds).model_dump(mode="json")
