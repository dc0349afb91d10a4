"""The one place that writes labels, from any source. It settles their verdicts as it does.

What a label says is never changed or overwritten. It can only be retracted.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.labels import quorums, verdicts
from taskbook.services.labels.standing import StandingLabel
from taskbook.tables import Book, Label, Revision, Source


class LabelRow(NamedTuple):
    """A label to add, with a checked value. `tables.Label` explains its columns."""

    record_id: int
    target: str
    value: Any
    source: Source
    created_at: datetime
    user_id: int | None = None
    import_id: int | None = None
    low: float | None = None
    high: float | None = None
    revision: int | None = None
    comment: str | None = None
    seconds: float | None = None
    second_look: bool = False
    retracted: bool = False
    reference: str | None = None
    quorum: int | None = None
    submission: UUID | None = None
    to_operator: bool | None = None


def add(tx: Session, book: Book, labels: Sequence[LabelRow]) -> None:
    """Store labels, and bring their records' verdicts up to date."""
    for part in db.slices(labels):
        quorums.catch_up(tx, book, verdicts.lock(tx, {label.record_id for label in part}))
        db.insert_many(tx, Label, db.columns_of(part))
        if all(label.source is Source.FACT and label.value is not None for label in part):
            verdicts.adopt_facts(tx, book, part)
        else:
            verdicts.settle(tx, book, {(label.record_id, label.target) for label in part})


def restated(fact: StandingLabel) -> LabelRow:
    """Return a copy of a fact, which keeps it the newest when another is added beneath it."""
    return LabelRow(**{name: value for name, value in fact._asdict().items() if name != "id"})


def without_erased(tx: Session, labels: Sequence[LabelRow]) -> list[LabelRow]:
    """Lock the labels' records, and drop the labels of those erased since they were worked out."""
    present: set[int] = set()
    for record_ids in db.slices(sorted({label.record_id for label in labels})):
        verdicts.lock(tx, record_ids)
        with_values = db.one_of(tx, Revision.record_id, record_ids)
        present.update(tx.scalars(select(Revision.record_id).where(with_values)))
    return [label for label in labels if label.record_id in present]


def add_first(tx: Session, columns: db.Columns) -> None:
    """Like `add`, on records that this transaction has created, from columns of `LabelRow`.

    Each is a fact or an imported verdict, with a value, and the only one on its target. That
    spares a large import from locking and reading them again. The caller sets `Record.settled`.
    """
    db.insert_many(tx, Label, columns)
    verdicts.adopt_first(tx, columns)


def newest_id(tx: Session) -> int:
    """Return the id of the newest label in any book, which tells those before from those after."""
    return tx.scalar(select(func.max(Label.id))) or 0


def retract(tx: Session, book: Book, *which: ColumnElement[bool]) -> None:
    """Take back the labels that match, and bring their records' verdicts up to date."""
    matching = select(Label.id, Label.record_id, Label.target).where(*which, ~Label.retracted)
    for part in db.slices(tx.execute(matching.order_by(Label.record_id)).all()):
        label_ids, record_ids, targets = zip(*part, strict=True)
        quorums.catch_up(tx, book, verdicts.lock(tx, record_ids))
        retraction = update(Label).where(db.one_of(tx, Label.id, label_ids)).values(retracted=True)
        tx.execute(retraction, execution_options=db.UNSYNCHRONISED)
        verdicts.settle(tx, book, set(zip(record_ids, targets, strict=True)))
