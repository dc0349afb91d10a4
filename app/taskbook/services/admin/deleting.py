"""Deleting a book. It is gone at once for its users, and a job then deletes its rows in slices.

The rows of the book, its runs and its terminals stay, emptied, so that no id is used again.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, select, tuple_, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.db import Database
from taskbook.errors import Invalid, WrongState
from taskbook.messages import Verbatim
from taskbook.messages.audit import Action
from taskbook.services.books import books, importing, views
from taskbook.services.events import audit, changes, ledger
from taskbook.services.jobs import pieces, queue, registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import follow_ups, runs
from taskbook.services.transfer.imports import turns
from taskbook.spec import Spec
from taskbook.spec.policy import Policy
from taskbook.tables import Base, Book, Import, LargeValue, LedgerKind, Run, Terminal, User

JOB = "deletion"
KEPT_TABLES = {"books", "runs", "terminals", "large_values", "book_changes"}
# What is left of a design, which must have a target.
NO_DESIGN = Spec.model_validate({"parameters": [], "targets": [{"key": "-", "type": "number"}]})
# Some rows hold a photo or a model.
MOST_ROWS_A_SLICE = 1000


def delete_book(database: Database, user: User, book: Book, typed_slug: str) -> None:
    """Delete an archived book, if the user has typed its short name, which is then free again."""
    if typed_slug.strip() != book.slug:
        raise Invalid(
            f'Type the short name, "{book.slug}", to delete the book. Nothing was deleted.'
        )
    importing.complete(database, book.id)
    with database.write() as tx:
        book = books.locked(tx, book)
        if book.deleted_at:
            return
        if not book.archived_at:
            raise WrongState("Archive the book first. Nothing was deleted.")
        turns.stop_others(tx, book)
        if run := runs.under_way(tx, book):
            runs.cancel(tx, user, book, run.id)
        for run_id in tx.scalars(select(Run.id).filter_by(book_id=book.id)).all():
            queue.cancel(tx, follow_ups.JOB, run_id)
        for kind in registry.names_in(Lane.ANALYSIS, Lane.PHOTOS, Lane.WEBHOOK, Lane.EMAIL):
            queue.cancel(tx, kind, book.id)
        changes.begin_erasure(tx, book.id)  # So that no analysis under way is stored.
        db.drop_view(tx, views.view_name(book))
        audit.log(tx, user, Action.BOOK_DELETED, title=book.title, short_name=book.slug)
        ledger.add(tx, LedgerKind.BOOK, ledger.key_of(book))
        book.slug = f"Deleted {book.id}"  # No address can name this.
        book.deleted_at = clock.now()
        for table in ("members", "reworks"):
            rows = Base.metadata.tables[table]
            tx.execute(delete(rows).where(rows.c.book_id == book.id))
        queue.add(tx, JOB, book.id)


def _unfinished(tx: Session) -> Sequence[int]:
    return tx.scalars(select(Book.id).where(Book.deleted_at.is_not(None), Book.version > 0)).all()


@registry.register(JOB, Lane.IMPORT, find_due=_unfinished, on_failure=lambda tx, id_, cause: None)
def delete_rows(database: Database, book_id: int) -> None:
    """Delete all that a deleted book had. The tables are not listed, so that none is forgotten."""
    for table in reversed(Base.metadata.sorted_tables):
        is_its = _is_of_book(table, book_id)
        if is_its is None or table.name in KEPT_TABLES:
            continue
        with database.read() as tx:
            keys = tx.execute(select(*table.primary_key).where(is_its)).all()
        slicing.work_through(database, keys, partial(_delete, table=table), MOST_ROWS_A_SLICE)
    with database.write() as tx:
        pieces.drop(tx, *tx.scalars(select(LargeValue.id).filter_by(book_id=book_id)))
        emptied: dict[str, Any] = dict.fromkeys(("report", "progress", "failure"))
        emptied |= {"reason": Verbatim(text=""), "target": "", "model_deleted_at": clock.now()}
        tx.execute(update(Run).filter_by(book_id=book_id).values(emptied))
        tx.execute(update(Terminal).filter_by(book_id=book_id).values(name="", sign_in_id=None))
        nothing = {"title": "", "description": "", "draft": None, "reading": None, "version": 0}
        tx.execute(
            update(Book).filter_by(id=book_id).values(spec=NO_DESIGN, policy=Policy(), **nothing)
        )
    pieces.sweep(database)


def _is_of_book(table: Table, book_id: int) -> ColumnElement[bool] | None:
    """Match a table's rows that belong to the book, or return None if the table has none."""
    if "record_id" in table.c and table.c.record_id.primary_key:
        return None  # These go with their records.
    if "book_id" in table.c:
        return table.c.book_id == book_id
    owners: dict[str, Any] = {"run_id": Run, "terminal_id": Terminal, "import_id": Import}
    for name, owner in owners.items():
        if name in table.c and "record_id" not in table.c:
            return table.c[name].in_(select(owner.id).filter_by(book_id=book_id))
    return None


def _delete(tx: Session, keys: Sequence[Any], table: Table) -> None:
    """Delete the rows with these keys, and let go of the large values that they own."""
    is_listed = tuple_(*table.primary_key).in_(keys)
    for column in table.c:
        if any(key.column.table.name == "large_values" for key in column.foreign_keys):
            pieces.drop(tx, *tx.scalars(select(column).where(is_listed, column.is_not(None))))
    tx.execute(delete(table).where(is_listed))
