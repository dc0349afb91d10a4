"""What the register's pages show: the list of subjects, and one subject's history."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

import pydantic
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import NotFound
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.labels import blinding
from taskbook.services.records import listing, subjects
from taskbook.services.records.listing import ListedRecord
from taskbook.services.subjects import register
from taskbook.services.subjects.register import KnownSubject
from taskbook.spec import Spec, Values
from taskbook.spec.text import Line, folded
from taskbook.tables import Book, Listing, Record

PAGE = 100
NEWEST_FIRST = (Record.observed_at.desc(), Record.entered_at.desc(), Record.id.desc())

PageNumber = Annotated[int, pydantic.Field(ge=1, le=100_000)]


class SubjectQuery(pydantic.BaseModel):
    page: PageNumber = 1
    search: Line = ""
    show: Literal["all", "listed", "retired", "unlisted"] = "all"


@dataclass(frozen=True)
class SubjectsPage:
    rows: list[tuple[KnownSubject, int]]  # Each with its number of records.
    has_more: bool
    totals: Counter[Listing]  # In the whole book.
    record_of: dict[str, UUID]  # By name: a record that leads to each subject that has no row.


@dataclass(frozen=True)
class History:
    visits: list[tuple[datetime, ListedRecord]]  # A page of them, newest first.
    count: int
    has_more: bool


def page(tx: Session, book: Book, query: SubjectQuery) -> SubjectsPage:
    """Return a page of the book's subjects, in the order of their names."""
    every = register.with_record_counts(tx, book)
    words = folded(query.search).split()
    matching = [
        (subject, count)
        for subject, count in every
        if query.show in ("all", subject.listing) and _has_words(subject, words)
    ]
    matching.sort(key=lambda row: _naturally(row[0].main.folded_name))
    end = query.page * PAGE
    rows = matching[end - PAGE : end]
    totals = Counter(subject.listing for subject, _ in every)
    unlisted = [subject for subject, _ in rows if subject.main.id is None]
    return SubjectsPage(rows, len(matching) > end, totals, records_of(tx, book, unlisted))


def records_of(tx: Session, book: Book, wanted: list[KnownSubject]) -> dict[str, UUID]:
    """Return a record of each subject, by its name. Addresses hold that, and never a name."""
    names = {subject.main.folded_name: subject.name for subject in wanted}
    if not names:
        return {}
    firsts = select(Record.subject, func.min(Record.id)).where(usable.in_book(book))
    name_of = {
        record_id: names[folded(spelling)]
        for spelling, record_id in tx.execute(firsts.group_by(Record.subject))
        if spelling and folded(spelling) in names
    }
    found = select(Record.id, Record.uuid).where(db.one_of(tx, Record.id, name_of.keys()))
    return {name_of[record_id]: uuid for record_id, uuid in tx.execute(found)}


def _has_words(subject: KnownSubject, words: list[str]) -> bool:
    text = " ".join(f"{entry.name} {entry.display_name}" for entry in subject.entries).casefold()
    return all(word in text for word in words)


def _naturally(name: str) -> str:
    """Return a key by which plot 2 comes before plot 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def of_record(tx: Session, book: Book, uuid: UUID) -> KnownSubject:
    """Return the subject that a record is about, or refuse."""
    name = tx.scalar(select(Record.subject).filter_by(book_id=book.id, uuid=uuid))
    if not name:
        raise NotFound("The book has no such record, or it names no subject.")
    return register.named(tx, book, name)


def history(tx: Session, visit: Visit, subject: KnownSubject, page_number: int) -> History:
    """Return a subject's records under all its names, with the verdicts that may be seen."""
    book = visit.book
    is_its = usable.in_book(book) & Record.subject.in_(subjects.spellings(tx, book, subject.name))
    count = tx.scalar(select(func.count()).where(is_its)) or 0
    end = page_number * listing.PAGE
    newest = select(Record.id).where(is_its).order_by(*NEWEST_FIRST)
    record_ids = tx.scalars(newest.offset(end - listing.PAGE).limit(listing.PAGE)).all()
    hidden = blinding.hidden_verdicts(visit)
    rows = listing.among(tx, book, record_ids, hidden)
    rows.sort(key=lambda row: record_ids.index(row.record.id))
    visits = [
        (visited_at(book.spec, subject.values, row.record.observed_at, row.record.entered_at), row)
        for row in rows
    ]
    return History(visits, count, count > end)


def visited_at(spec: Spec, fixed: Values, observed_at: datetime, entered_at: datetime) -> datetime:
    """Return when a visit was: by the book's first date, unless that is fixed, like a birth."""
    is_fixed = spec.date_field is not None and spec.date_field.key in fixed
    return entered_at if is_fixed else observed_at
