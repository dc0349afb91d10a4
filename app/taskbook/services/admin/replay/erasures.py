"""Erasing again the subjects that were erased after a backup.

The ledger has only their marks. So each name in the backup is marked, to see which of them fit.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages.base import counted
from taskbook.services.admin.erasure import (
    erasing,
    files,
    marks,
    mentions,
    names,
    scopes,
    scrubbing,
    traces,
)
from taskbook.services.admin.erasure.marks import Marks
from taskbook.services.admin.replay import sparing
from taskbook.services.books import importing
from taskbook.services.events import ledger
from taskbook.services.events.book_keys import BookKey
from taskbook.services.events.ledger import Entry
from taskbook.spec.rows import texts_in
from taskbook.spec.text import folded
from taskbook.tables import (
    Book,
    LedgerKind,
    LoggedAnswer,
    Record,
    RegisteredSubject,
    Revision,
    WaitingFact,
)


def replay(backup: Database, entries: Iterable[Entry]) -> list[str]:
    """Apply the entries, and return what the admin should know of that."""
    erased = [Marks(**entry.state) for entry in entries if entry.kind is LedgerKind.ERASURE]
    with backup.read() as tx:
        books = tx.scalars(select(Book).filter_by(deleted_at=None)).all()
    notes: list[str] = []
    for book in books:
        if its_erased := [each for each in erased if each.book == ledger.key_of(book)]:
            notes += _replay_in(backup, book, its_erased)
    if erased:
        with backup.write() as tx:
            files.discard_unconfirmed(tx)  # With only a mark, no file can be shown to be clean.
        with suppress(WrongState):  # With no room for it now, the Erasure page asks for it.
            scrubbing.compact_now(backup)
    return notes


def _replay_in(backup: Database, book: Book, erased: Sequence[Marks]) -> Iterator[str]:
    """Erase these subjects from the book, and say what that came to."""
    importing.complete(backup, book.id)
    with backup.read() as tx:
        key = BookKey(tx, book)
        name_of = marks.by_mark(key, _subject_names(tx, book))
        name_of |= _mentioned(tx, book, key, erased, name_of)
        names_records = any(each.records or each.corrected for each in erased)
        record_id_of = _record_ids(tx, book, key) if names_records else {}
    found = released = 0
    for subject in erased:
        with backup.write() as tx:
            sparing.undo_merges(tx, book, key, subject)
            released += sparing.release_records(tx, book, key, subject, record_id_of)
        its_names = [name_of[mark] for mark in subject.names if mark in name_of]
        if record_ids := [record_id_of[mark] for mark in subject.records if mark in record_id_of]:
            # They became its records only after the backup, which may not even know its name.
            its_names = its_names or [secrets.token_hex(8)]
            with backup.write() as tx:
                later_its = update(Record).where(db.one_of(tx, Record.id, record_ids))
                tx.connection().execute(later_its.values(subject=its_names[0]))
        held = [erasing.erase_if_held(backup, book, n, subject.with_mentions) for n in its_names]
        found += any(held)
    yield f'Erased again from "{book.title}": {counted(found, "subject")}.'
    if released:
        yield (
            f"Corrected to another subject after the backup: {counted(released, 'record')}. "
            "Each now has no subject, and lacks what was corrected. Correct it again."
        )


def _subject_names(tx: Session, book: Book) -> set[str]:
    """Return every text that stands, or ever stood, for a subject in the book."""
    scope = scopes.whole(book)
    keys = {spec.subject_field.key for spec in traces.versions(tx, book) if spec.subject_field}
    columns = (Record.subject, RegisteredSubject.name, LoggedAnswer.subject, WaitingFact.reference)
    queries = [
        *(select(column).filter_by(book_id=book.id) for column in columns),
        *(scope.revisions(db.json_member(tx, Revision.values, key, "text")) for key in keys),
    ]
    found = {name for query in queries for name in tx.scalars(query.distinct())}
    for conflict in traces.conflicts_in(tx, book):
        found.update([conflict.subject, *map(conflict.values.get, keys)])
    found.update(texts_in([row.renamed for row in traces.renamings(tx, book)]))
    return {name for name in found if isinstance(name, str)}


def _mentioned(
    tx: Session, book: Book, key: BookKey, erased: Sequence[Marks], known: dict[str, str]
) -> dict[str, str]:
    """Return, by their marks, the erased names that the book has only within notes and comments."""
    sought = [each for each in erased if each.with_mentions and set(each.names) - known.keys()]
    wanted = {mark for each in sought for mark in each.names}
    lengths = {length for each in sought for length in each.lengths}

    def names_in(document: object) -> dict[str, str]:
        texts = map(folded, texts_in(document))
        stretches = [stretch for text in texts for stretch in names.stretches(text, lengths)]
        marked = marks.by_mark(key, stretches)
        return {mark: marked[mark] for mark in wanted & marked.keys()}

    if not sought:
        return {}
    naming = mentions.where(tx, scopes.whole(book), lambda document: bool(names_in(document)))
    return names_in([mention.text for mention in naming])


def _record_ids(tx: Session, book: Book, key: BookKey) -> dict[str, int]:
    """Return the id of each record that has values, by its mark."""
    standing = scopes.whole(book).revisions(Record.uuid, Record.id)
    return {key.mark(uuid.hex): record_id for uuid, record_id in tx.execute(standing)}
