"""Putting a book away and taking it out again, and making a new book like it."""

import tempfile

from sqlalchemy import insert, literal, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.messages.audit import Action
from taskbook.services.books import access, books
from taskbook.services.books.books import Naming, NewBook
from taskbook.services.events import audit
from taskbook.services.transfer import exports, zip_exports
from taskbook.services.transfer.imports import uploads
from taskbook.sheets import writing
from taskbook.tables import Base, Book, FormFile, Media, User

# The settings that name a book's own terminals or models, or that its model must first earn.
NOT_COPIED = ("without_terminals", "pinned", "take_over")


def set_archived(tx: Session, user: User | None, book: Book, archived: bool) -> None:
    """Archive a book, or take it out of the archive. A repeat changes nothing."""
    book = books.locked(tx, book)
    if archived != bool(book.archived_at):
        book.archived_at = clock.now() if archived else None
        audit.log(tx, user, Action.BOOK_ARCHIVED if archived else Action.BOOK_REOPENED, book.id)


def copy(tx: Session, user: User, original: Book, naming: Naming) -> Book:
    """Make a book with the design, settings and people of another, and none of its records."""
    named = naming.model_dump() | {"description": original.description}
    book = books.create(tx, user, NewBook(**named, **original.spec.declared))
    kept = {name: value for name, value in original.policy if name not in NOT_COPIED}
    book.policy = type(original.policy)(**kept)
    book.inferred = original.inferred
    for table in (FormFile, Media):
        _copy_rows(tx, table, original, book)
    for member, role in access.members(tx, original):
        access.set_member(tx, user, book, member, role)
    audit.log(tx, user, Action.BOOK_COPIED, book.id, original=original.title)
    return book


def _copy_rows(tx: Session, table: type[Base], original: Book, book: Book) -> None:
    columns = table.__table__.c
    copied = [literal(book.id) if column.name == "book_id" else column for column in columns]
    its_rows = select(*copied).where(columns.book_id == original.id)
    tx.execute(insert(table).from_select(columns.keys(), its_rows))


def upload_records(db: Database, user: User, original: Book, book: Book) -> int:
    """Bring a book's export to its copy as an import to confirm, and return that import's id."""
    has_files = any(f.names_a_file or f.is_a_download for f in original.spec.all_fields.values())
    with db.read() as tx:
        retired = exports.retired_columns(tx, original)
    with tempfile.TemporaryFile() as file:
        if has_files:
            file.writelines(zip_exports.chunks(db, original, plain=False, reader=None))
        else:
            with db.read() as tx:
                writing.write(exports.rows(tx, original, plain=False), file, xlsx=False)
        file.seek(0)
        name = f"{original.slug}.{'zip' if has_files else 'csv'}"
        return uploads.receive(db, user, book, name, file, skipped=retired)
