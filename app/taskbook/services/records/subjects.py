"""Which names are one subject: those that differ only in case or spacing, and merged ones.

A record keeps the name that it came with, so a merge holds for later ones, and can be undone.
"""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import usable
from taskbook.spec.text import folded
from taskbook.tables import Book, Record, RegisteredSubject


def merges(tx: Session, book: Book) -> dict[str, str]:
    """Return, for the folded name of each double, that of the subject which it now belongs to."""
    merged = select(RegisteredSubject.folded_name, RegisteredSubject.merged_into).where(
        RegisteredSubject.book_id == book.id, RegisteredSubject.merged_into.is_not(None)
    )
    return followed({double: kept for double, kept in tx.execute(merged) if kept})


def followed(merged_into: Mapping[str, str]) -> dict[str, str]:
    """Follow each chain of merges to its end.

    >>> followed({"a": "b", "b": "c"})
    {'a': 'c', 'b': 'c'}
    """
    ends = {}
    for double, kept in merged_into.items():
        end = kept
        while end in merged_into:
            end = merged_into[end]
        ends[double] = end
    return ends


def folded_names(tx: Session, book: Book, subject: str) -> set[str]:
    """Return every name of the subject that goes by this one, folded."""
    mains = merges(tx, book)
    main = mains.get(folded(subject), folded(subject))
    return {main, *(double for double, kept in mains.items() if kept == main)}


def first_spellings(tx: Session, book: Book) -> dict[str | None, str]:
    """Return, for each spelling of a subject in the book, the first to arrive of its main name.

    A subject's side of a split follows from its text, so a later spelling must not move it.
    """
    mains = merges(tx, book)
    arrived = {spelling: folded(spelling) for spelling in _in_order_of_arrival(tx, book)}
    first = {name: spelling for spelling, name in reversed(arrived.items())}
    if without_records := set(mains.values()) - first.keys():
        as_listed = select(RegisteredSubject.folded_name, RegisteredSubject.name).where(
            RegisteredSubject.book_id == book.id,
            db.one_of(tx, RegisteredSubject.folded_name, without_records),
        )
        first.update((row.folded_name, row.name) for row in tx.execute(as_listed))
    return {spelling: first[mains.get(name, name)] for spelling, name in arrived.items() if name}


def spellings(
    tx: Session, book: Book, subject: str, few: ColumnElement[bool] | None = None
) -> list[str]:
    """Return every spelling of one subject that the book's records have, whatever their status.

    With `few`, only those records are looked at.
    """
    wanted = folded_names(tx, book, subject)
    arrived = _in_order_of_arrival(tx, book, few)
    return [spelling for spelling in arrived if folded(spelling) in wanted]


def _in_order_of_arrival(
    tx: Session, book: Book, few: ColumnElement[bool] | None = None
) -> list[str]:
    in_book = Record.book_id == book.id
    in_scope = in_book if few is None else usable.among(few, in_book)
    named = select(Record.subject).where(in_scope, Record.subject.is_not(None))
    in_order = named.group_by(Record.subject).order_by(func.min(Record.id))
    return [spelling for spelling in tx.scalars(in_order) if spelling]
