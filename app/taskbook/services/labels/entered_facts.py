"""Facts that are a record's own answers: the values of fields that declare `fact_for`.

Records know nothing of labels. So whatever creates records calls `submit` or `catch_up`, and
`services/editing/revising.py` calls `follow`. A fact that a person, a file or a late result has
given stays above the record's own, whichever came first.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.books import books, usable
from taskbook.services.labels import standing, verdicts, writer
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records import intake
from taskbook.services.records.intake import Delivery
from taskbook.services.records.receipts import NewRecord, Receipt
from taskbook.spec import Target, Values
from taskbook.spec.fields.base import BadValue
from taskbook.tables import Book, Label, Record, Revision, Source


class Corrected(NamedTuple):
    """A record's values before and after a correction, and the version of the latter."""

    record_id: int
    version: int
    old: Values
    new: Values


class _Answer(NamedTuple):
    record_id: int
    target: str
    old: Any
    new: Any


def submit(tx: Session, deliveries: Sequence[Delivery]) -> list[list[Receipt]]:
    """Like `intake.submit`, and give the records that were new their facts."""
    receipts = intake.submit(tx, deliveries)
    for delivery, its_receipts in zip(deliveries, receipts, strict=True):
        book = delivery.book
        versions = {new.version for new in delivery.batch.records if isinstance(new, NewRecord)}
        if any(_targets_by_field(tx, book, version) for version in versions):
            stored = [UUID(receipt.id) for receipt in its_receipts if receipt.status == "stored"]
            catch_up(tx, book, Record.uuid.in_(stored))
    return receipts


def catch_up(tx: Session, book: Book, *which: ColumnElement[bool]) -> None:
    """Make facts of the answers of the book's records that match. It is safe to repeat.

    A target that has a fact from elsewhere is left as it is.
    """
    targets_at = cache(lambda version: _targets_by_field(tx, book, version))
    matching = select(Record.id).where(Record.book_id == book.id, *which).order_by(Record.id)
    for record_ids in db.slices(tx.scalars(matching).all()):
        labels = verdicts.standing_labels(tx, verdicts.lock(tx, record_ids))
        current = (
            select(Record.id, Revision.version, Revision.values)
            .join(Revision, usable.CURRENT_REVISION)
            .where(db.one_of(tx, Record.id, record_ids))
        )
        answers = []
        for record_id, version, values in tx.execute(current).all():
            for key, target in targets_at(version).items():
                fact = standing.newest_fact(labels[record_id, target.key])
                if fact is None or standing.was_entered(fact):
                    old = fact.value if fact else None
                    answers.append(_Answer(record_id, target.key, old, _taken(target, values, key)))
        _give(tx, book, answers)


def follow(tx: Session, book: Book, corrections: Iterable[Corrected]) -> None:
    """Bring the facts of locked records in line with their corrected answers."""
    targets_at = cache(lambda version: _targets_by_field(tx, book, version))
    answers = [
        _Answer(record_id, target.key, _taken(target, old, key), _taken(target, new, key))
        for record_id, version, old, new in corrections
        for key, target in targets_at(version).items()
    ]
    _give(tx, book, answers)


def _targets_by_field(tx: Session, book: Book, version: int) -> dict[str, Target]:
    """Return the target that each field gives facts to, for a record of this version.

    The book's newest version decides, except for a field that it has retired.
    """
    spec = book.spec
    its_spec = books.spec_at(tx, book, version) or spec
    retired = {key: to for key, to in its_spec.fact_targets.items() if key not in spec.entered}
    return {
        key: target
        for key, target_key in (retired | spec.fact_targets).items()
        if (target := spec.target(target_key))
    }


def _taken(target: Target, values: Values, key: str) -> Any:
    """Return an answer, or None for a gap or what the target refuses, as in a flagged record."""
    if key in values:
        with suppress(BadValue):
            return target.check(values[key])
    return None


def _give(tx: Session, book: Book, answers: Iterable[_Answer]) -> None:
    """Replace the facts that were entered by the answers that have changed."""
    changed = [answer for answer in answers if answer.old != answer.new]
    if not changed:
        return
    labels = verdicts.standing_labels(tx, {answer.record_id for answer in changed})
    outdated: list[int] = []
    rows: list[LabelRow] = []
    for answer in changed:
        its_labels = labels[answer.record_id, answer.target]
        outdated += [label.id for label in its_labels if standing.was_entered(label)]
        rows += _facts_for(answer, its_labels)
    if outdated:
        writer.retract(tx, book, db.one_of(tx, Label.id, outdated))
    writer.add(tx, book, rows)


def _facts_for(answer: _Answer, labels: Sequence[StandingLabel]) -> list[LabelRow]:
    """Return the answer as a fact, followed by any facts from elsewhere that stay above it."""
    own = LabelRow(answer.record_id, answer.target, answer.new, Source.FACT, clock.now())
    others = [
        writer.restated(label)
        for label in labels
        if label.source is Source.FACT and not standing.was_entered(label)
    ]
    if _outranks(standing.fact_in(labels), answer):
        each_once = reversed(dict.fromkeys(reversed(others)))
        return [] if answer.new is None else [own, *each_once]
    return [] if answer.new is None and not others else [own]


def _outranks(fact: StandingLabel | None, answer: _Answer) -> bool:
    """Return True for a fact from elsewhere, but not an import's mere copy of the old answer."""
    if fact is None or standing.was_entered(fact):
        return False
    is_a_copy = fact.import_id and not fact.reference and fact.value == answer.old
    return not is_a_copy
