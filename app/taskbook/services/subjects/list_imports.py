"""Importing a list of subjects: what it would change, and then changing that."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import IO

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import NotFound, TooLarge, WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import importing
from taskbook.services.events import audit
from taskbook.services.events import changes as book_changes
from taskbook.services.events.audit import Actor
from taskbook.services.jobs import journals, pieces
from taskbook.services.subjects import editing, erased, list_writing, register
from taskbook.services.subjects.list_reading import ListChoices, ListedRow, ReadList
from taskbook.services.subjects.register import Entry, KnownSubject
from taskbook.sheets import limits, table
from taskbook.sheets.table import Table
from taskbook.tables import Book, Erasure, Listing, Register, SubjectJournal, SubjectList

CHANGED_SINCE = (
    "The list, your choices or the register have changed since the preview. "
    "Nothing was imported: check it again."
)


@dataclass
class ListChanges:
    """How a list differs from the register."""

    added: list[Entry] = field(default_factory=list)
    changed: list[tuple[Entry, Entry]] = field(default_factory=list)  # Before and after.
    unchanged: int = 0
    missing: list[Entry] = field(default_factory=list)  # Listed, but not in the file.
    retired: list[Entry] = field(default_factory=list)  # In the file, but retired.
    merged: int = 0  # How many rows are of doubles, which stay merged.
    erased_rows: list[int] = field(default_factory=list)  # These are left out.
    unmarked_erasures: int = 0  # How many erased subjects the register cannot recognise.

    @property
    def digest(self) -> str:
        shown = (self.added, self.changed, self.missing, self.retired)
        return hashlib.sha256(repr(shown).encode()).hexdigest()


def hold(db: Database, book: Book, file: IO[bytes]) -> None:
    """Keep an uploaded list until it is confirmed, in place of any other."""
    limits.check_size(file.seek(0, os.SEEK_END))
    file_id = pieces.write(db, file, book.id)
    with db.write() as tx:
        register.locked(tx, book)
        discard(tx, book)
        pieces.keep(tx, file_id)
        tx.add(SubjectList(book_id=book.id, file_id=file_id))


def read_held(db: Database, book: Book, choices: ListChoices) -> Table:
    """Return the table of the list that waits. One that is too large is refused, and deleted."""
    with db.read() as tx:
        data = pieces.whole(tx, require_held(tx, book).file_id)
    try:
        sheet = table.read(data, choices.hints(book))
        editing.check_size(len(sheet.rows))
    except TooLarge:
        with db.write() as tx:
            discard(tx, book)
        raise
    return sheet


def is_held(tx: Session, book: Book) -> bool:
    return tx.scalar(select(SubjectList.book_id).filter_by(book_id=book.id)) is not None


def require_held(tx: Session, book: Book) -> SubjectList:
    """Return the list that waits to be confirmed, or refuse."""
    if waiting := tx.get(SubjectList, book.id):
        return waiting
    raise NotFound(
        "No list is waiting: it was imported or cancelled, or a subject was erased since."
    )


def discard(tx: Session, book: Book) -> None:
    deleting = delete(SubjectList).filter_by(book_id=book.id).returning(SubjectList.file_id)
    pieces.drop(tx, *tx.scalars(deleting))


def compare(tx: Session, book: Book, listed: ReadList) -> ListChanges:
    """Return what importing a list would change."""
    stored = register.entries(tx, book)
    changes = ListChanges()
    erased_names: set[str] = set()
    if state := tx.get(Register, book.id):
        erased_names = erased.among(tx, state, listed.rows.keys())
        changes.unmarked_erasures = state.unmarked_erasures
    else:
        changes.unmarked_erasures = tx.query(Erasure).filter_by(book_id=book.id).count()
    for name, row in listed.rows.items():
        before = stored.get(name) or Entry.unlisted(row.name)
        after = _as_listed(before, row)
        if before.listing is Listing.UNLISTED and name in erased_names:
            changes.erased_rows.append(row.number)
            continue
        if before.listing is Listing.UNLISTED:
            changes.added.append(after)
        elif after != before:
            changes.changed.append((before, after))
        else:
            changes.unchanged += 1
        if before.merged_into:
            changes.merged += 1
    for subject in register.grouped(stored).values():
        is_in_file = _is_in(listed, subject)
        if subject.listing is Listing.LISTED and not is_in_file:
            changes.missing.append(subject.main)
        elif subject.listing is Listing.RETIRED and is_in_file:
            changes.retired.append(subject.main)
    return changes


def _is_in(listed: ReadList, subject: KnownSubject) -> bool:
    return any(entry.folded_name in listed.rows for entry in subject.entries)


def _as_listed(entry: Entry, row: ListedRow) -> Entry:
    """Return an entry with a row's cells. What the file has no column for stays."""
    return entry._replace(
        name=row.name,
        display_name=entry.display_name if row.display_name is None else row.display_name,
        values=editing.updated(entry.values, row.values),
        listing=Listing.LISTED if entry.listing is Listing.UNLISTED else entry.listing,
    )


def apply(
    db: Database,
    actor: Actor,
    book: Book,
    listed: ReadList,
    choices: ListChoices,
    seen: str | None,
) -> ListChanges:
    """Import a list. The held one's changes were `seen`, and must still have that digest."""
    list_writing.finish(db, book.id)
    with db.read() as tx:
        book_count = book_changes.count(tx, book.id)
        changes = compare(tx, book, listed)
        steps = _steps(register.entries(tx, book), changes, choices)
    if seen is not None and seen != changes.digest:
        raise WrongState(CHANGED_SINCE)
    steps_id = journals.write(db, {"entries": steps}, book.id)
    with db.write() as tx:
        register.locked(tx, book)
        is_outdated = book_changes.erased_since(tx, book.id, book_count)
        if is_outdated or importing.has_half_a_list(tx, book.id):
            raise WrongState(CHANGED_SINCE)
        editing.check_room(tx, book, sum(entry.id is None for entry in changes.added))
        pieces.keep(tx, steps_id)
        tx.add(SubjectJournal(book_id=book.id, steps_id=steps_id))
        if seen is not None:
            discard(tx, book)
        counts = summary(changes, choices)
        audit.log(
            tx,
            actor,
            Action.SUBJECTS_IMPORTED,
            book.id,
            added=counts["added"],
            changed=counts["changed"],
            retired=counts["retired"],
            restored=counts["restored"],
        )
    list_writing.finish(db, book.id)
    return changes


def _steps(
    stored: dict[str, Entry], changes: ListChanges, choices: ListChoices
) -> list[tuple[Entry, Entry]]:
    """Return each entry that the list changes, as it is and as it is to be."""
    rewritten = (*changes.added, *(after for _, after in changes.changed))
    wanted = {entry.folded_name: entry for entry in rewritten}
    for listing, entries in (
        (Listing.RETIRED, changes.missing if choices.retire_missing else []),
        (Listing.LISTED, changes.retired if choices.restore_retired else []),
    ):
        for entry in entries:
            so_far = wanted.get(entry.folded_name, entry)
            wanted[entry.folded_name] = so_far._replace(listing=listing)
    return [
        (stored.get(name) or Entry.unlisted(after.name), after) for name, after in wanted.items()
    ]


def summary(changes: ListChanges, choices: ListChoices) -> dict[str, int]:
    """Return how many subjects an import treats in each way."""
    return {
        "added": len(changes.added),
        "changed": len(changes.changed),
        "unchanged": changes.unchanged,
        "retired": len(changes.missing) if choices.retire_missing else 0,
        "restored": len(changes.retired) if choices.restore_retired else 0,
        "erased": len(changes.erased_rows),
    }


def in_words(counts: dict[str, int]) -> str:
    """Return a `summary` as a sentence."""
    words = {"erased": "left out, as they were erased"}
    parts = [f"{count:,} {words.get(way, way)}" for way, count in counts.items() if count]
    return f"Subjects: {', '.join(parts)}."
