"""Writes a confirmed list's changes into the register, in slices that any process can finish."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Columns, Database, one_of, update_many
from taskbook.services.books import importing
from taskbook.services.jobs import journals, pieces, registry
from taskbook.services.jobs.journals import Stage
from taskbook.services.jobs.registry import Lane
from taskbook.services.subjects import editing, register
from taskbook.services.subjects.register import Entry
from taskbook.tables import Book, Listing, RegisteredSubject, SubjectJournal


@registry.register(
    importing.LIST_JOB,
    Lane.IMPORT,
    find_due=lambda tx: tx.scalars(select(SubjectJournal.book_id)).all(),
    on_failure=lambda tx, book_id, cause: None,  # It is due again.
)
def finish(db: Database, book_id: int) -> None:
    """Do what is left of the book's confirmed list, if it has one."""
    with db.read() as tx:
        journal = tx.get(SubjectJournal, book_id)
        if journal is None:
            return
        book = tx.get_one(Book, book_id)
        steps = journals.read(tx, journal.steps_id)
    lock = partial(_lock, book=book, steps_id=journal.steps_id)
    journals.play(db, steps, {"entries": Stage(_write)}, journal.steps_done, lock)
    with db.write() as tx:
        if ended := lock(tx):
            pieces.drop(tx, ended.steps_id)
            tx.delete(ended)


def _lock(tx: Session, book: Book, steps_id: int) -> SubjectJournal | None:
    register.locked(tx, book)
    return tx.scalar(select(SubjectJournal).filter_by(book_id=book.id, steps_id=steps_id))


def _write(tx: Session, journal: SubjectJournal, steps: Sequence[Sequence[Any]]) -> None:
    """Write entries, each of which comes as it was before the list and as the list leaves it."""
    book = tx.get_one(Book, journal.book_id)
    pairs = [(_entry(before), _entry(after)) for before, after in steps]
    names = [after.folded_name for _, after in pairs]
    stored = register.entries(tx, book, one_of(tx, RegisteredSubject.folded_name, names))
    editing.insert_checked(tx, book, [new for _, new in pairs if new.folded_name not in stored])
    rewritten = [
        _merged(before, after, stored[after.folded_name])
        for before, after in pairs
        if after.folded_name in stored
    ]
    columns: Columns = {
        "id": [entry.id for entry in rewritten],
        "name": [entry.name for entry in rewritten],
        "display_name": [entry.display_name for entry in rewritten],
        "document": [entry.values for entry in rewritten],
        "listing": [entry.listing for entry in rewritten],
    }
    update_many(tx, RegisteredSubject, columns)


def _entry(stored: Sequence[Any]) -> Entry:
    entry = Entry._make(stored)
    return entry._replace(listing=Listing(entry.listing))


def _merged(before: Entry, after: Entry, now: Entry) -> Entry:
    """Return an entry as the list leaves it, but with whatever someone has changed meanwhile."""
    if now == before:
        return after
    edits = {
        key: now.values.get(key)
        for key in now.values.keys() | before.values.keys()
        if now.values.get(key) != before.values.get(key)
    }
    is_renamed = now.display_name != before.display_name
    return now._replace(
        name=after.name,
        display_name=now.display_name if is_renamed else after.display_name,
        values=editing.updated(after.values, edits),
        listing=after.listing if now.listing is before.listing else now.listing,
    )
