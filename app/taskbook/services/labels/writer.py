"""The one place that writes labels, from any source. It settles their verdicts as it does.

What a label says is never changed or overwritten. It can only be retracted.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, bindparam, case, func, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.labels import standing, verdicts
from taskbook.services.labels.standing import StandingLabel
from taskbook.tables import Book, Label, Record, Revision, Source, Verdict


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
        verdicts.lock(tx, {label.record_id for label in part})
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


def note_enough_votes(tx: Session, book: Book) -> None:
    """Note on the votes of each verdict that they were enough, so that it outlasts a new quorum.

    They may be fewer than the quorum at which they were cast, if that was lowered since. The votes
    that they replaced get the same note, as an Undo brings those back.
    """
    its_verdict = (Verdict.record_id == Record.id) & (Verdict.target == Label.target)
    vote_count = func.count(case((~verdicts.REPLACED, 1)))
    fewer_than_noted = (
        select(Label.record_id, Label.target)
        .join(Record, verdicts.STANDING)
        .join(Verdict, its_verdict)
        .where(Record.book_id == book.id, Verdict.source.in_([Source.EXPERT, Source.PANEL]))
        .where(Label.source == Source.EXPERT, Label.value.is_not(None))
        .group_by(Label.record_id, Label.target)
        .having(vote_count < func.max(Label.quorum))
        .order_by(Label.record_id)
    )
    noting = update(Label).filter_by(id=bindparam("label")).values(quorum=bindparam("votes"))
    for part in db.slices(tx.execute(fewer_than_noted).all()):
        record_ids = verdicts.lock(tx, {record_id for record_id, _ in part})
        labels = verdicts.standing_labels(tx, record_ids)
        notes = [note for record_id, key in part for note in _notes(labels[record_id, key])]
        if notes:
            tx.connection().execute(noting, notes)


def _notes(labels: Sequence[StandingLabel]) -> list[dict[str, int]]:
    """Return each of a settled target's labels that asks for more votes than settled it."""
    votes = len(standing.votes_in(labels))
    if not votes or standing.ruling_in(labels):
        return []
    return [{"label": label.id, "votes": votes} for label in labels if (label.quorum or 0) > votes]


def retract(tx: Session, book: Book, *which: ColumnElement[bool]) -> None:
    """Take back the labels that match, and bring their records' verdicts up to date."""
    matching = select(Label.id, Label.record_id, Label.target).where(*which, ~Label.retracted)
    for part in db.slices(tx.execute(matching.order_by(Label.record_id)).all()):
        label_ids, record_ids, targets = zip(*part, strict=True)
        verdicts.lock(tx, record_ids)
        retraction = update(Label).where(db.one_of(tx, Label.id, label_ids)).values(retracted=True)
        tx.execute(retraction, execution_options=db.UNSYNCHRONISED)
        verdicts.settle(tx, book, set(zip(record_ids, targets, strict=True)))
