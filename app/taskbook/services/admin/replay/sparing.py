"""Parting from a subject, in a backup, what was no longer its own when it was erased."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.admin.erasure.marks import REFERENCE, Marks
from taskbook.services.editing import revising
from taskbook.services.editing.revising import Update
from taskbook.services.events.book_keys import BookKey
from taskbook.services.subjects import editing
from taskbook.spec.text import folded
from taskbook.tables import Book, Record, RegisteredSubject, Revision


def undo_merges(tx: Session, book: Book, key: BookKey, subject: Marks) -> None:
    """Undo each merge of one of its names with a name that was not erased with it."""
    merged = select(RegisteredSubject.folded_name, RegisteredSubject.merged_into).where(
        RegisteredSubject.book_id == book.id, RegisteredSubject.merged_into.is_not(None)
    )
    for double, kept in tx.execute(merged).all():
        if (key.mark(double) in subject.names) != (key.mark(kept or "") in subject.names):
            editing.unmerge(tx, None, book, double)


def release_records(
    tx: Session, book: Book, key: BookKey, subject: Marks, record_id_of: Mapping[str, int]
) -> int:
    """Take its name off the records that were corrected to another subject. Return how many.

    Their new values are not known, so they lose those that the corrections changed.
    """
    updates = []
    for mark in subject.corrected.keys() & record_id_of.keys():
        record = tx.get_one(Record, record_id_of[mark])
        if key.mark(folded(record.subject or "")) not in subject.names:
            continue  # The backup has the correction.
        changed = subject.corrected[mark]
        stored = tx.get_one(Revision, (record.id, record.revision))
        values = {name: its for name, its in stored.values.items() if key.mark(name) not in changed}
        reference = "" if REFERENCE in changed else None
        updates.append(Update(record.id, values, stored.version, subject="", reference=reference))
    return len(revising.revise(tx, book, updates, user_id=None))
