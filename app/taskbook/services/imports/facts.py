"""Late facts: results that find their records by the user's reference, whichever comes first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, tuple_
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import Invalid, printable
from taskbook.services import audit, usable
from taskbook.services.panel import verdicts
from taskbook.sheets.rows import Rows
from taskbook.sheets.table import folded
from taskbook.spec.text import CONTROL
from taskbook.tables import Book, Import, Label, Record, Source, User, Verdict, WaitingFact

LISTED = 50


class Fact(NamedTuple):
    record_id: int
    target: str
    value: Any
    import_id: int | None
    user_id: int | None


@dataclass(frozen=True)
class Standing:
    matched: int
    waiting: int
    overdue: int
    unmatched: int
    oldest_overdue: Sequence[Record]
    first_unmatched: Sequence[WaitingFact]


def add(tx: Session, book: Book, facts: Sequence[Fact]) -> None:
    for part in db.slices(facts):
        ids = verdicts.lock(tx, {fact.record_id for fact in part})
        tx.connection().execute(
            insert(Label), [fact._asdict() | {"source": Source.FACT} for fact in part]
        )
        verdicts.settle(tx, book, ids)


def check(rows: Rows) -> None:
    """Refuse a result that has no reference, or that contradicts an earlier row."""
    for key, column in rows.columns.items():
        first: dict[str, tuple[int, Any]] = {}
        for number, reference, value in zip(
            rows.numbers, rows.references or (), column, strict=True
        ):
            if value is None:
                continue
            if not reference or len(reference) > 200 or CONTROL.search(reference):
                raise Invalid(f"Row {number} has a result but no usable reference. Fill it in.")
            row, earlier = first.setdefault(folded(reference), (number, value))
            if earlier != value:
                raise Invalid(
                    f'Rows {row} and {number} give "{printable(reference)}" '
                    f'different values of "{key}". Keep one.'
                )


def load(tx: Session, book: Book, job: Import, rows: Rows) -> str:
    """Store a checked file's results, and say what became of them."""
    known = set(
        tx.scalars(
            select(Record.reference).where(usable.in_book(book), Record.reference.is_not(None))
        )
    )
    spelt = {folded(reference): reference for reference in known if reference}
    results = {
        (reference if reference in known else spelt.get(folded(reference), reference), key): value
        for key, column in rows.columns.items()
        for reference, value in zip(rows.references or (), column, strict=True)
        if reference and value is not None
    }
    new = db.upsert(tx, WaitingFact).values(book_id=book.id, import_id=job.id)
    newer = {"value": new.excluded.value, "import_id": job.id}
    if results:
        tx.connection().execute(
            new.on_conflict_do_update(
                index_elements=["book_id", "reference", "target"], set_=newer
            ),
            [
                {"reference": name, "target": key, "value": value}
                for (name, key), value in results.items()
            ],
        )
    match_waiting(tx, book)
    left = tx.execute(select(func.count()).where(WaitingFact.import_id == job.id)).scalar_one()
    summary = f"{len(results) - left:,} of the file's {len(results):,} results found their record."
    return summary + (f" {left:,} wait for a record with their reference." if left else "")


def matchable(tx: Session, book: Book) -> Sequence[Any]:
    """Return the waiting facts whose reference names exactly one record, each with its id."""
    named = usable.in_book(book) & (Record.reference == WaitingFact.reference)
    only = (
        select(func.min(Record.id))
        .where(named)
        .having(func.count() == 1)
        .group_by(Record.reference)
        .scalar_subquery()
    )
    found = (
        select(WaitingFact, only, Import.user_id).join(Import).where(WaitingFact.book_id == book.id)
    )
    return tx.execute(found.where(only.is_not(None))).all()


def match_waiting(tx: Session, book: Book) -> None:
    db.lock(tx, f"facts {book.id}")
    for part in db.slices(matchable(tx, book)):
        held = select(Verdict.record_id, Verdict.target, Verdict.value).where(
            Verdict.source == Source.FACT, Verdict.record_id.in_([row[1] for row in part])
        )
        stated = set(map(tuple, tx.execute(held)))
        found = (
            Fact(id_, one.target, one.value, one.import_id, user_id) for one, id_, user_id in part
        )
        add(tx, book, [fact for fact in found if fact[:3] not in stated])
        done = tuple_(WaitingFact.reference, WaitingFact.target).in_(
            [(one.reference, one.target) for one, *_ in part]
        )
        tx.execute(delete(WaitingFact).where(WaitingFact.book_id == book.id, done))
        audit.log(tx, None, "facts matched", book.id, count=len(part))


def discard_unmatched(tx: Session, user: User, book: Book) -> None:
    tx.execute(delete(WaitingFact).where(WaitingFact.book_id == book.id))
    audit.log(tx, user, "unmatched facts discarded", book.id)


def standing(tx: Session, book: Book) -> Standing:
    """Count the records that have a reference, by whether their results are in."""
    expected = [key for key in book.policy.fact_targets if book.spec.target(key)] or [
        book.spec.targets[0].key
    ]
    has_fact = select(func.count()).where(
        Verdict.record_id == Record.id, Verdict.source == Source.FACT, Verdict.target.in_(expected)
    ).scalar_subquery() == len(expected)
    referenced = usable.in_book(book) & Record.reference.is_not(None)
    is_late = Record.observed_at < clock.now() - timedelta(days=book.policy.fact_days)
    unmatched = WaitingFact.book_id == book.id

    def count(*conditions: ColumnElement[bool]) -> int:
        return tx.execute(select(func.count()).where(*conditions)).scalar_one()

    overdue = select(Record).where(referenced, ~has_fact, is_late).order_by(Record.observed_at)
    return Standing(
        count(referenced, has_fact),
        count(referenced, ~has_fact, ~is_late),
        count(referenced, ~has_fact, is_late),
        count(unmatched),
        tx.scalars(overdue.limit(LISTED)).all(),
        tx.scalars(
            select(WaitingFact).where(unmatched).order_by(WaitingFact.reference).limit(LISTED)
        ).all(),
    )
