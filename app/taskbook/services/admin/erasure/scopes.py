"""Which of a book's rows a search for a subject looks at.

A large book takes seconds to search, so that is done in a read. The write that erases searches
again, but only in what was found and what has changed since.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.records import blocks
from taskbook.tables import Book, Label, LoggedAnswer, Record, RecordBlock, Revision


@dataclass(frozen=True)
class Scope:
    book: Book
    records: ColumnElement[bool]
    answers: ColumnElement[bool]

    def revisions(self, *selected: Any) -> Select[*tuple[Any, ...]]:
        """Select from every revision of its records."""
        every = select(*selected).select_from(Revision)
        return every.join(Record, Record.id == Revision.record_id).where(self.records)


@dataclass(frozen=True)
class Watermark:
    """How far a book had come when it was searched."""

    record_id: int
    label_id: int
    answer_id: int
    blocks: set[tuple[int, int]]  # The number of each, with its count of changes.


def whole(book: Book) -> Scope:
    return Scope(book, Record.book_id == book.id, LoggedAnswer.book_id == book.id)


def watermark(tx: Session, book: Book) -> Watermark:
    record_id, label_id, answer_id = (
        tx.scalar(select(func.max(table.id))) or 0 for table in (Record, Label, LoggedAnswer)
    )
    return Watermark(record_id, label_id, answer_id, _blocks(tx, book))


def since(
    tx: Session,
    book: Book,
    mark: Watermark,
    record_ids: Collection[int],
    answer_ids: Collection[int],
) -> Scope:
    """Return these records and logged answers, and all that are new or changed since the mark."""
    labelled = select(Record.id, Record.book_id).join(Label).where(Label.id > mark.label_id)
    new = select(Record.id, Record.book_id).where(Record.id > mark.record_id)
    asked = select(LoggedAnswer.id, LoggedAnswer.book_id).where(LoggedAnswer.id > mark.answer_id)

    def of_book(query: Select[int, int]) -> set[int]:
        # Left to the database, the book's index might be read in place of the few newest rows.
        return {row_id for row_id, book_id in tx.execute(query) if book_id == book.id}

    changed_blocks = [number for number, _ in _blocks(tx, book) - mark.blocks]
    corrected = of_book(
        select(Record.id, Record.book_id).where(blocks.holding(tx, book, changed_blocks))
    )
    return Scope(
        book,
        db.one_of(tx, Record.id, {*record_ids, *corrected, *of_book(new), *of_book(labelled)}),
        db.one_of(tx, LoggedAnswer.id, {*answer_ids, *of_book(asked)}),
    )


def _blocks(tx: Session, book: Book) -> set[tuple[int, int]]:
    counts = select(RecordBlock.number, RecordBlock.changes).filter_by(book_id=book.id)
    return {(number, changes) for number, changes in tx.execute(counts)}
