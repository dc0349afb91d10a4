"""Records that were stored although they fail a check, as their operators cannot mend them.

Such a record has the status "flagged", and so does not train, until it has no flag left.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Problem, WrongState
from taskbook.messages import Verbatim
from taskbook.messages.audit import Action
from taskbook.services.accounts import tokens
from taskbook.services.books import books, form_files, usable
from taskbook.services.events import audit, changes
from taskbook.services.records import lookup
from taskbook.spec import Spec, Values
from taskbook.tables import Book, Flag, Record, RecordStatus, Revision, SentForm, Terminal, User

PAGE_SIZE = 50
MOST_FLAGS = 100


class Cause(NamedTuple):
    """A check that failed. `tables.Flag` explains `values_left`."""

    problem: Problem
    values_left: int | None = None


@dataclass(frozen=True)
class Flagged:
    """A record with its flags, as an admin sees it."""

    record: Record
    terminal: str | None
    causes: list[str]  # Each with the name of its question.
    lacks_values: bool  # True if something that was sent could not be stored.
    seen: str  # A digest, by which a page says what it showed.


def count_values(spec: Spec, values: Values) -> Counter[str]:
    """Return how many values each field has, in all rows."""
    return Counter(field.key for field, _ in spec.places(values))


def add(tx: Session, record: Record, causes: Sequence[Cause]) -> None:
    """Flag a locked record. One that an admin has excluded or withdrawn stays so."""
    tx.add_all(
        Flag(
            record_id=record.id,
            key=problem.key,
            code=problem.code,
            cause=Verbatim(text=problem.message),
            values_left=values_left,
        )
        for problem, values_left in causes[:MOST_FLAGS]
    )
    tx.flush()
    if causes and record.status is RecordStatus.ACTIVE:
        record.status = RecordStatus.FLAGGED
        changes.note_records(tx, record.book_id, [record.id])


def check_chosen(tx: Session, book: Book, origin: Record, record_id: int, former: Values) -> None:
    """Flag a record that a conflict of `origin` has given values, if Collect may have sent them.

    A fault that its `former` values had too is flagged already, or has been accepted.
    """
    if not tx.scalar(select(exists().where(SentForm.record_id == origin.id))):
        return
    record = tx.get_one(Record, record_id)
    spec, values = _current(tx, book, record)
    known = _problems(tx, book, spec, former) if former else []
    problems = _problems(tx, book, spec, values)
    new = [
        problem
        for problem in problems
        if problem not in known or is_answered_anew(spec, problem, former, values)
    ]
    add(tx, record, [Cause(problem) for problem in new])
    review(tx, book, [record_id])  # The flag on a replaced answer may still be there.


def is_answered_anew(spec: Spec, problem: Problem, old: Values, new: Values) -> bool:
    """Return True if a broken constraint is on another answer, which its message need not show."""

    def answers(values: Values) -> list[Any]:
        return [row[field.key] for field, row in spec.places(values) if field.key == problem.key]

    remaining = answers(new)
    return problem.code == "constraint" and any(answer not in remaining for answer in answers(old))


def drop(tx: Session, record: Record, causes: Sequence[Cause]) -> None:
    """Take back the flags for values that could not be stored, and that an edit has replaced."""
    gone = {(problem.key, problem.message) for problem, left in causes if left is not None}
    for flag in _of_records(tx, [record.id])[record.id]:
        if (flag.key, str(flag.cause)) in gone:
            tx.delete(flag)
    tx.flush()
    if not _has_flags(tx, record):
        _release(tx, record)


def review(tx: Session, book: Book, record_ids: Collection[int]) -> None:
    """Drop the flags that these locked records' present values have mended."""
    for record_id, its_flags in _of_records(tx, record_ids).items():
        record = tx.get_one(Record, record_id)
        spec, values = _current(tx, book, record)
        messages = defaultdict(list)
        for problem in _problems(tx, book, spec, values):
            messages[problem.key, problem.code].append(problem.message)
        counts = count_values(spec, values)
        for flag in its_flags:
            if flag.values_left is not None:
                if counts[flag.key] > flag.values_left:
                    tx.delete(flag)
            elif remaining := messages[flag.key, flag.code]:
                flag.cause = Verbatim(text=remaining.pop(0))
            else:
                tx.delete(flag)
        tx.flush()
        if not _has_flags(tx, record):
            _release(tx, record)


def accept(tx: Session, user: User, book: Book, uuid: UUID, seen: str) -> None:
    """Let a record count as it is, if that is how a page showed it. Safe to repeat."""
    record = lookup.get(tx, book, uuid, for_update=True)
    its_flags = _of_records(tx, [record.id])[record.id]
    if not its_flags:
        return
    if seen != _digest(record, its_flags):
        raise WrongState("The record has changed, so it was not accepted. Look at it again.")
    tx.execute(delete(Flag).filter_by(record_id=record.id))
    _release(tx, record)
    audit.log(tx, user, Action.RECORD_ACCEPTED, book.id, record)


def status_when_restored(tx: Session, record: Record) -> RecordStatus:
    """Return the status of a record that is neither excluded nor withdrawn."""
    return RecordStatus.FLAGGED if _has_flags(tx, record) else RecordStatus.ACTIVE


def count(tx: Session, book: Book) -> int:
    """Return how many records wait for an admin."""
    records = select(func.count(Flag.record_id.distinct())).where(_waits(book))
    return tx.execute(records).scalar_one()


def any_in(tx: Session, book: Book) -> bool:
    """Return True if a record that users see has a flag."""
    in_book = usable.where_record(Flag.record_id, usable.in_book(book))
    return tx.scalar(select(Flag.id).where(in_book).limit(1)) is not None


def page(tx: Session, book: Book, number: int) -> tuple[list[Flagged], bool]:
    """Return a page of the records that wait, oldest first, and whether there are more."""
    waiting = select(Flag.record_id).where(_waits(book)).distinct().order_by(Flag.record_id)
    ids = tx.scalars(waiting.offset((number - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)).all()
    return list(described(tx, book, ids[:PAGE_SIZE]).values()), len(ids) > PAGE_SIZE


def described(tx: Session, book: Book, record_ids: Collection[int]) -> dict[int, Flagged]:
    """Return those of these records that have flags, by id."""
    by_record = _of_records(tx, record_ids)
    if not by_record:
        return {}
    fields = books.whole_spec(tx, book).all_fields
    records = select(Record, Terminal.name).outerjoin(Terminal, Terminal.id == Record.terminal_id)
    flagged = records.where(db.one_of(tx, Record.id, list(by_record))).order_by(Record.id)
    return {
        record.id: Flagged(
            record,
            terminal,
            causes=[
                f"{fields[flag.key].name if flag.key in fields else flag.key}: {flag.cause}"
                for flag in by_record[record.id]
            ],
            lacks_values=any(flag.values_left is not None for flag in by_record[record.id]),
            seen=_digest(record, by_record[record.id]),
        )
        for record, terminal in tx.execute(flagged)
    }


def _digest(record: Record, its_flags: Sequence[Flag]) -> str:
    """Ids would not do, as SQLite gives a new flag the id of one that was deleted."""
    causes = [(flag.key, flag.code, str(flag.cause)) for flag in its_flags]
    return tokens.digest(json.dumps([record.revision, causes]))


def _current(tx: Session, book: Book, record: Record) -> tuple[Spec, Values]:
    current = tx.get_one(Revision, (record.id, record.revision))
    return books.spec_at(tx, book, current.version) or book.spec, current.values


def _problems(tx: Session, book: Book, spec: Spec, values: Values) -> list[Problem]:
    asked = {key: value for key, value in values.items() if key in spec.entered}
    return spec.read_leniently(asked, form_files.lists_of(tx, book, spec)).problems


def _waits(book: Book) -> ColumnElement[bool]:
    is_flagged = (Record.book_id == book.id) & (Record.status == RecordStatus.FLAGGED)
    return usable.where_record(Flag.record_id, is_flagged)


def _of_records(tx: Session, record_ids: Collection[int]) -> defaultdict[int, list[Flag]]:
    by_record = defaultdict(list)
    stored = select(Flag).where(db.one_of(tx, Flag.record_id, record_ids)).order_by(Flag.id)
    for flag in tx.scalars(stored):
        by_record[flag.record_id].append(flag)
    return by_record


def _has_flags(tx: Session, record: Record) -> bool:
    return bool(tx.scalar(select(exists().where(Flag.record_id == record.id))))


def _release(tx: Session, record: Record) -> None:
    if record.status is RecordStatus.FLAGGED:
        record.status = RecordStatus.ACTIVE
        changes.note_records(tx, record.book_id, [record.id])
