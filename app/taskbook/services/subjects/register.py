"""Reading the register: each subject with its doubles, and those that occur only in records."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound, printable
from taskbook.services.books import books, usable
from taskbook.services.records import subjects
from taskbook.spec import Field, Spec, Values
from taskbook.spec.text import folded, single_spaced
from taskbook.tables import Book, Erasure, Listing, Record, Register, RegisteredSubject

MAX_SUBJECTS = 100_000


class Entry(NamedTuple):
    """One name as the register has it. `id` is None if only records have the name."""

    id: int | None
    name: str
    folded_name: str
    display_name: str
    values: Values
    listing: Listing
    merged_into: str | None

    @classmethod
    def unlisted(cls, name: str) -> "Entry":
        return cls(None, single_spaced(name), folded(name), "", {}, Listing.UNLISTED, None)


@dataclass(frozen=True)
class KnownSubject:
    """A subject with the doubles that were merged into it. They fill only its gaps."""

    main: Entry
    doubles: Sequence[Entry] = ()

    @property
    def name(self) -> str:
        return self.main.name

    @property
    def entries(self) -> list[Entry]:
        return [self.main, *self.doubles]

    @property
    def display_name(self) -> str:
        return next((entry.display_name for entry in self.entries if entry.display_name), "")

    @property
    def values(self) -> Values:
        return {key: value for entry in self.entries[::-1] for key, value in entry.values.items()}

    @property
    def listing(self) -> Listing:
        stated = (entry.listing for entry in self.entries if entry.listing is not Listing.UNLISTED)
        return next(stated, Listing.UNLISTED)

    @property
    def digest(self) -> str:
        """Changes with anything that an admin can edit."""
        shown = (self.name, self.display_name, sorted(self.values.items()))
        return hashlib.sha256(repr(shown).encode()).hexdigest()


def fixable_fields(spec: Spec) -> list[Field]:
    """Return the fields that can be a subject's fixed values, or be shown of its last visit.

    One that states a target's value is not among them, nor a calculation, which might give it away.
    """
    return [
        field
        for field in spec.entered.values()
        if field.holds_a_value
        and field not in (spec.subject_field, spec.reference_field)
        and not (field.names_a_file or field.is_a_download or field.inner_fields)
        and not (field.fact_for or field.calculation or field.automatic)
    ]


def locked(tx: Session, book: Book) -> Register:
    """Return the book's register, to be changed. It is begun if there is none."""
    books.locked(tx, book)
    lock_copy(tx, book)
    state = tx.get(Register, book.id, populate_existing=True)
    if state is None:
        state = Register(
            book_id=book.id,
            sharing={},
            salt=secrets.token_hex(16),
            unmarked_erasures=tx.scalar(select(func.count()).where(Erasure.book_id == book.id)),
            scope=secrets.token_hex(8),
            serial=0,
        )
        tx.add(state)
    state.shared_at = None  # So that terminals hear of the change at once.
    return state


def lock_copy(tx: Session, book: Book) -> None:
    """Take turns with others who write what terminals are told."""
    db.lock(tx, f"register {book.id}")


def entries(tx: Session, book: Book, *which: ColumnElement[bool]) -> dict[str, Entry]:
    """Return the register's rows, or those that match, by their folded names, oldest first."""
    columns = (getattr(RegisteredSubject, name) for name in Entry._fields)
    rows = select(*columns).where(RegisteredSubject.book_id == book.id, *which)
    found = map(Entry._make, tx.execute(rows.order_by(RegisteredSubject.id)))
    return {entry.folded_name: entry for entry in found}


def grouped(by_name: dict[str, Entry]) -> dict[str, KnownSubject]:
    """Return the subjects that these entries come to, by their main folded names."""
    mains = subjects.followed(
        {name: entry.merged_into for name, entry in by_name.items() if entry.merged_into}
    )
    doubles = defaultdict(list)
    for name, main in mains.items():
        doubles[main].append(by_name[name])
    return {
        name: KnownSubject(entry, doubles.get(name, ()))
        for name, entry in by_name.items()
        if name not in mains
    }


def with_record_counts(tx: Session, book: Book) -> list[tuple[KnownSubject, int]]:
    """Return every subject of the register or of the records, with how many records it has."""
    by_name = entries(tx, book)
    counts: defaultdict[str, int] = defaultdict(int)
    counted = select(Record.subject, func.count()).where(usable.in_book(book))
    for spelling, count in tx.execute(
        counted.group_by(Record.subject).order_by(func.min(Record.id))
    ):
        if spelling and (name := folded(spelling)):
            by_name.setdefault(name, Entry.unlisted(spelling))
            counts[name] += count
    every = [
        (subject, sum(counts[entry.folded_name] for entry in subject.entries))
        for subject in grouped(by_name).values()
    ]
    return [
        (subject, count)
        for subject, count in every
        if count or subject.doubles or subject.listing is not Listing.UNLISTED
    ]


def stored(tx: Session, book: Book, name: str) -> list[RegisteredSubject]:
    """Return the rows of the subject that goes by this name: its main one, then its doubles."""
    rows = select(RegisteredSubject).where(
        RegisteredSubject.book_id == book.id,
        RegisteredSubject.folded_name.in_(subjects.folded_names(tx, book, name)),
    )
    main_first = rows.order_by(RegisteredSubject.merged_into.is_not(None), RegisteredSubject.id)
    return list(tx.scalars(main_first))


def named(tx: Session, book: Book, name: str) -> KnownSubject:
    """Return the subject that goes by this name, or refuse if no row and no record has it."""
    if rows := stored(tx, book, name):
        main, *doubles = (Entry._make(getattr(row, key) for key in Entry._fields) for row in rows)
        return KnownSubject(main, doubles)
    if folded(name) and (spellings := subjects.spellings(tx, book, name)):
        return KnownSubject(Entry.unlisted(spellings[0]))
    raise NotFound(f'The book has no subject "{printable(name)}".')


def with_id(tx: Session, book: Book, subject_id: int) -> KnownSubject:
    """Return the subject that has this row of the register, or refuse."""
    row = tx.get(RegisteredSubject, subject_id)
    if row is None or row.book_id != book.id:
        raise NotFound("The book has no such subject.")
    return named(tx, book, row.name)
