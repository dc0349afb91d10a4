"""Importing a list of subjects: what it would change, and then changing that."""

import hashlib
from dataclasses import dataclass, field

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.events import audit
from taskbook.services.events.audit import Actor
from taskbook.services.subjects import editing, erased, register
from taskbook.services.subjects.list_reading import ListChoices, ListedRow, ReadList
from taskbook.services.subjects.register import Entry, KnownSubject
from taskbook.tables import Book, Erasure, Listing, Register, RegisteredSubject, SubjectList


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


def hold(tx: Session, book: Book, data: bytes) -> None:
    """Keep an uploaded list until it is confirmed, in place of any other."""
    register.locked(tx, book)
    tx.merge(SubjectList(book_id=book.id, data=data))


def is_held(tx: Session, book: Book) -> bool:
    return tx.scalar(select(SubjectList.book_id).filter_by(book_id=book.id)) is not None


def held(tx: Session, book: Book) -> bytes:
    """Return the list that waits to be confirmed, or refuse."""
    if waiting := tx.get(SubjectList, book.id):
        return waiting.data
    raise NotFound(
        "No list is waiting: it was imported or cancelled, or a subject was erased since."
    )


def discard(tx: Session, book: Book) -> None:
    tx.execute(delete(SubjectList).filter_by(book_id=book.id))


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
    tx: Session, actor: Actor, book: Book, listed: ReadList, choices: ListChoices, seen: str | None
) -> ListChanges:
    """Import a list. If its changes were `seen`, they must still have that digest."""
    register.locked(tx, book)
    changes = compare(tx, book, listed)
    if seen is not None and seen != changes.digest:
        raise WrongState(
            "The list, your choices or the register have changed since the preview. "
            "Nothing was imported: check it again."
        )
    editing.insert(tx, book, [entry for entry in changes.added if entry.id is None])
    rewritten = [
        *(entry for entry in changes.added if entry.id),
        *(after for _, after in changes.changed),
    ]
    columns: db.Columns = {
        "id": [entry.id for entry in rewritten],
        "name": [entry.name for entry in rewritten],
        "display_name": [entry.display_name for entry in rewritten],
        "document": [entry.values for entry in rewritten],
        "listing": [entry.listing for entry in rewritten],
    }
    db.update_many(tx, RegisteredSubject, columns)
    retiring = changes.missing if choices.retire_missing else []
    restoring = changes.retired if choices.restore_retired else []
    editing.set_listings(tx, [entry.id for entry in retiring if entry.id], Listing.RETIRED)
    editing.set_listings(tx, [entry.id for entry in restoring if entry.id], Listing.LISTED)
    audit.log(
        tx,
        actor,
        Action.SUBJECTS_IMPORTED,
        book.id,
        added=len(changes.added),
        changed=len(changes.changed),
        retired=len(retiring),
        restored=len(restoring),
    )
    return changes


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
