"""Going through the results that wait: listing them, and assigning, editing or discarding one.

One result is all the rows with one reference and target. The newest gives its value and its id.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, exists, select, tuple_
from sqlalchemy.orm import Session, aliased

from taskbook import clock
from taskbook.errors import NotFound, WrongState, printable
from taskbook.messages.audit import Action
from taskbook.services.books import books, usable
from taskbook.services.books.access import Visit
from taskbook.services.events import audit, changes
from taskbook.services.labels import fact_changes, facts, typed_values, verdicts, waiting
from taskbook.services.labels.facts import Fact
from taskbook.services.records import lookup
from taskbook.spec import Target
from taskbook.spec.text import Line, folded
from taskbook.tables import Book, Import, Record, RecordStatus, Revision, WaitingFact

PAGE = 50

_NEWER = aliased(WaitingFact)


class WaitingQuery(BaseModel):
    """Which results to list. Its names and values are in the page's address."""

    page: Annotated[int, Field(ge=1, le=100_000)] = 1
    search: Line = ""


class SeenResult(NamedTuple):
    """A result as a form showed it. Its id alone could since have passed to another."""

    id: int
    reference: str


@dataclass(frozen=True)
class WaitingResult:
    """A result, the file that brought it, and the records that its reference may mean."""

    stored: WaitingFact
    target: Target
    file_name: str | None
    candidates: Sequence[lookup.Offered]
    withdrawn: Sequence[lookup.Offered]  # Those that would be candidates if they were restored.


def that_count(book: Book) -> ColumnElement[bool]:
    """Match the newest row of each waiting result, unless that row takes it back."""
    is_outdated = exists().where(
        _NEWER.book_id == WaitingFact.book_id,
        _NEWER.folded_reference == WaitingFact.folded_reference,
        _NEWER.reference == WaitingFact.reference,
        _NEWER.target == WaitingFact.target,
        tuple_(_NEWER.created_at, _NEWER.id) > tuple_(WaitingFact.created_at, WaitingFact.id),
    )
    return and_(WaitingFact.book_id == book.id, WaitingFact.value.is_not(None), ~is_outdated)


def page(tx: Session, book: Book, query: WaitingQuery) -> tuple[list[WaitingResult], bool]:
    """Return a page of results, in the order of their references, and whether another follows."""
    is_found = WaitingFact.folded_reference.contains(folded(query.search), autoescape=True)
    results = _read(tx, book, is_found, offset=(query.page - 1) * PAGE)
    return results[:PAGE], len(results) > PAGE


def get(tx: Session, book: Book, result_id: int) -> WaitingResult:
    """Return one result, or refuse if it no longer waits."""
    if results := _read(tx, book, WaitingFact.id == result_id):
        return results[0]
    raise _no_longer_waits()


def assign(tx: Session, visit: Visit, seen: SeenResult, name: str, replace: bool) -> Record:
    """Make the result a fact of the record with this reference or id, and return that record.

    It stays with that record, whatever the record is called later.
    """
    result = _lock(tx, visit.book, seen)
    record = lookup.named(tx, visit.book, name)
    verdicts.lock(tx, [record.id])
    if not replace:
        fact_changes.refuse_to_replace(tx, record, result.target, result.stored.value)
    given = []
    for row in _rows_of(tx, result.stored):
        given.append(
            Fact(
                record.id,
                row.target,
                row.value,
                row.import_id,
                row.user_id,
                row.low,
                row.high,
                row.comment,
            )
        )
        tx.delete(row)
    facts.add(tx, visit.book, given)
    audit.log(
        tx, visit.user, Action.RESULT_ASSIGNED, visit.book.id, record, target=result.target.key
    )
    return record


def edit(
    tx: Session, visit: Visit, seen: SeenResult, reference: str, typed: Mapping[str, str]
) -> Record | None:
    """Change the result's reference or value. Return the record that it then finds, if any."""
    book = visit.book
    result = _lock(tx, book, seen)
    stored, target = result.stored, result.target
    is_untouched = typed.get(target.key) == target.as_typed(stored.value)
    value = stored.value if is_untouched else typed_values.read(target, typed)
    if reference != stored.reference:
        _rename(tx, book, result, reference)
    if value != stored.value:
        waiting.add(tx, book, [waiting.Result(reference, target.key, value, None, visit.user.id)])
    audit.log(tx, visit.user, Action.RESULT_EDITED, book.id, target=target.key)
    record_id = waiting.find_matches(tx, book, [reference]).get(reference)
    if record_id is None:
        return None
    record = tx.get_one(Record, record_id, with_for_update=True)
    fact_changes.refuse_to_replace(
        tx, record, target, value, "To replace it, assign the result to it."
    )
    waiting.match(tx, book, [reference])
    return record


def discard(tx: Session, visit: Visit, seen: SeenResult) -> None:
    """Delete one result, with the values that it had before."""
    result = _lock(tx, visit.book, seen)
    for row in _rows_of(tx, result.stored):
        tx.delete(row)
    changes.note(tx, visit.book.id)
    audit.log(tx, visit.user, Action.RESULT_DISCARDED, visit.book.id, target=result.target.key)


def _rename(tx: Session, book: Book, result: WaitingResult, reference: str) -> None:
    """Let the result wait under another reference, as if it had just come."""
    is_taken = (WaitingFact.reference == reference) & (WaitingFact.target == result.target.key)
    if _read(tx, book, is_taken):
        raise WrongState(
            f'Another result already waits under "{printable(reference)}", so nothing was '
            "changed. Discard one of the two."
        )
    for row in _rows_of(tx, result.stored):
        row.reference = reference
        row.folded_reference = folded(reference)
        row.created_at = clock.now()
    tx.flush()
    changes.note(tx, book.id)


def _lock(tx: Session, book: Book, seen: SeenResult) -> WaitingResult:
    waiting.lock(tx, book)
    result = get(tx, book, seen.id)
    if result.stored.reference != seen.reference:
        raise _no_longer_waits()
    return result


def _no_longer_waits() -> NotFound:
    return NotFound(
        "This result has been matched, changed or discarded meanwhile, so nothing was done. "
        "Late results lists those that still wait."
    )


def _rows_of(tx: Session, newest: WaitingFact) -> Sequence[WaitingFact]:
    """Return every row of a result, oldest first."""
    rows = select(WaitingFact).filter_by(
        book_id=newest.book_id,
        folded_reference=newest.folded_reference,
        reference=newest.reference,
        target=newest.target,
    )
    return tx.scalars(rows.order_by(WaitingFact.created_at, WaitingFact.id)).all()


def _read(
    tx: Session, book: Book, which: ColumnElement[bool], offset: int = 0
) -> list[WaitingResult]:
    """Return at most one more than a page of the results that match."""
    results = (
        select(WaitingFact, Import.file_name)
        .outerjoin(Import, Import.id == WaitingFact.import_id)
        .where(that_count(book), which)
        .order_by(WaitingFact.folded_reference, WaitingFact.id)
    )
    rows = tx.execute(results.offset(offset).limit(PAGE + 1)).all()
    candidates = lookup.with_reference(tx, book, {stored.reference for stored, _ in rows})
    specs = (books.whole_spec(tx, book), book.spec)
    targets = {target.key: target for spec in specs for target in spec.targets}
    withdrawn = _withdrawn(tx, book, {stored.folded_reference for stored, _ in rows})
    return [
        WaitingResult(
            stored,
            targets[stored.target],
            file,
            candidates.get(stored.reference, []),
            withdrawn[stored.folded_reference][: lookup.MOST_CANDIDATES],
        )
        for stored, file in rows
    ]


def _withdrawn(
    tx: Session, book: Book, folded_references: Collection[str]
) -> Mapping[str | None, list[lookup.Offered]]:
    """Return the withdrawn records that have each of a few folded references."""
    named = (
        select(Record, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(Record.book_id == book.id, Record.status == RecordStatus.WITHDRAWN)
        .where(Record.folded_reference.in_(folded_references))
    )
    found = defaultdict(list)
    for record, values in tx.execute(named.order_by(Record.id)):
        found[record.folded_reference].append(lookup.offer(book, record, values))
    return found
