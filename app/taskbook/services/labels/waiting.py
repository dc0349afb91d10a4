"""Late results that wait for their record, and find it by reference, whichever comes first."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages.audit import Action
from taskbook.services.events import audit, changes
from taskbook.services.labels import standing, verdicts, writer
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records import references
from taskbook.spec.text import folded
from taskbook.tables import Book, Label, Record, Source, WaitingFact


class Result(NamedTuple):
    """A checked value of a target, for whichever record has this reference."""

    reference: str
    target: str
    value: Any  # None takes back the results before it.
    import_id: int | None
    user_id: int | None
    low: float | None = None
    high: float | None = None
    comment: str | None = None


def lock(tx: Session, book: Book) -> None:
    """Take turns with others who move the book's results, or who change several of its records.

    Call it before locking any record. Imports, Undo and erasure lock records in several passes,
    so the order of ids alone cannot keep them from a deadlock.
    """
    db.lock(tx, f"facts {book.id}")


def add(
    tx: Session, book: Book, results: Sequence[Result], given_at: datetime | None = None
) -> None:
    """Let results wait. Of several for one reference and target, the newest counts."""
    _insert(tx, book, results, [given_at or clock.now()] * len(results))


def find_matches(
    tx: Session, book: Book, spelt_like: Collection[str] | None = None
) -> dict[str, int]:
    """Return the record's id for each waiting reference that names exactly one.

    `spelt_like` limits it to these references, in any case and spacing.
    """
    waiting = select(WaitingFact.reference).where(WaitingFact.book_id == book.id)
    if spelt_like is not None:
        waiting = waiting.where(_spelt_like(tx, spelt_like))
    found = references.find(tx, book, set(tx.scalars(waiting)))
    return {text: records[0].id for text, records in found.items() if len(records) == 1}


def match(tx: Session, book: Book, spelt_like: Collection[str] | None = None) -> int:
    """Give each waiting result to its record, if there is exactly one, and return how many went.

    `spelt_like` limits it to these references, in any case and spacing.
    """
    lock(tx, book)
    record_ids = find_matches(tx, book, spelt_like)
    if not record_ids:
        return 0
    columns = (getattr(WaitingFact, name) for name in ("id", "created_at", *Result._fields))
    waiting = select(*columns).where(WaitingFact.book_id == book.id)
    if spelt_like is not None:
        waiting = waiting.where(_spelt_like(tx, spelt_like))
    labels = {
        result_id: LabelRow(
            record_ids[reference],
            target,
            value,
            Source.FACT,
            created_at,
            user_id,
            import_id,
            low,
            high,
            comment=comment,
            reference=reference,
        )
        for result_id, created_at, reference, target, value, import_id, user_id, low, high, comment
        in tx.execute(waiting.order_by(WaitingFact.created_at, WaitingFact.id)).all()
        if reference in record_ids
    }  # fmt: skip
    by_record: dict[int, list[LabelRow]] = {}
    for label in labels.values():
        by_record.setdefault(label.record_id, []).append(label)
    for some_ids in db.slices(sorted(by_record)):
        _deliver(tx, book, {record_id: by_record[record_id] for record_id in some_ids})
    for result_ids in db.slices(list(labels)):
        delivered = delete(WaitingFact).where(db.one_of(tx, WaitingFact.id, result_ids))
        tx.execute(delivered, execution_options=db.UNSYNCHRONISED)
    audit.log(tx, None, Action.FACTS_MATCHED, book.id, count=len(labels))
    return len(labels)


def release(tx: Session, book: Book, new_references: Mapping[int, str | None]) -> None:
    """Send back to wait the facts that found these records by a reference that they have lost."""
    columns = (getattr(Label, name) for name in ("id", "record_id", "created_at", *Result._fields))
    late = select(*columns).where(
        db.one_of(tx, Label.record_id, new_references.keys()),
        Label.reference.is_not(None),
        ~Label.retracted,
    )
    astray = [
        row
        for row in tx.execute(late.order_by(Label.id))
        if folded(row.reference) != folded(new_references[row.record_id] or "")
    ]
    if astray:
        _insert(tx, book, [Result._make(row[3:]) for row in astray], [row[2] for row in astray])
        writer.retract(tx, book, db.one_of(tx, Label.id, [row.id for row in astray]))


def _spelt_like(tx: Session, texts: Collection[str]) -> ColumnElement[bool]:
    return db.one_of(tx, WaitingFact.folded_reference, set(map(folded, texts)))


def _insert(tx: Session, book: Book, results: Sequence[Result], times: Sequence[datetime]) -> None:
    for part, its_times in zip(db.slices(results), db.slices(times), strict=True):
        columns = db.columns_of(part)
        columns["folded_reference"] = list(map(folded, columns["reference"]))
        columns["book_id"] = [book.id] * len(part)
        columns["created_at"] = its_times
        db.insert_many(tx, WaitingFact, columns)
        changes.note(tx, book.id)


def _deliver(tx: Session, book: Book, by_record: Mapping[int, Sequence[LabelRow]]) -> None:
    """Store results as facts, each dated no earlier than its record.

    A correction or a result that the record was given after them is stated again, and so stands.
    """
    records = select(Record.id, Record.received_at).where(
        db.one_of(tx, Record.id, by_record.keys())
    )
    arrivals = dict(tx.execute(records.order_by(Record.id).with_for_update()).all())
    labels = [label for record_id in arrivals for label in by_record[record_id]]
    last_given = {(label.record_id, label.target): label.created_at for label in labels}
    restated = [
        writer.restated(fact)
        for key, its_labels in verdicts.standing_labels(tx, arrivals).items()
        if key in last_given
        and (fact := standing.newest_fact(its_labels))
        and (fact.reference or (fact.value is not None and not fact.import_id))
        and not standing.was_entered(fact)
        and fact.created_at > last_given[key]
    ]
    dated = [
        label._replace(created_at=arrivals[label.record_id])
        if label.created_at < arrivals[label.record_id]
        else label
        for label in labels
    ]
    writer.add(tx, book, dated + restated)
