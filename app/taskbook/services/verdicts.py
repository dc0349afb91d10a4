"""Works out each target's settled value from its labels."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, insert, or_, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services import usable
from taskbook.spec import Number, Parameter
from taskbook.tables import Book, Label, Record, Source, Verdict

# Joins a record to the labels that still speak of it.
STANDING = (
    (Label.record_id == Record.id)
    & ~Label.retracted
    & or_(Label.revision.is_(None), Label.revision == Record.revision)
)


@dataclass(frozen=True)
class Decision:
    value: Any
    source: Source
    weight: float
    settled_at: datetime


def decide(target: Parameter, labels: Sequence[Label], quorum: int) -> Decision | None:
    """Settle a target from its standing labels, oldest first. A fact outranks any expert."""
    if facts := [label for label in labels if label.source is Source.FACT]:
        return Decision(facts[-1].value, Source.FACT, 1.0, facts[0].created_at)
    latest = {label.user_id: label for label in labels}
    votes = [label for label in latest.values() if label.value is not None]
    if len(votes) < quorum:
        return None
    source = Source.EXPERT if len(votes) == 1 else Source.PANEL
    reached = sorted(vote.created_at for vote in votes)[quorum - 1]
    if isinstance(target, Number):
        return Decision(statistics.median(vote.value for vote in votes), source, 1.0, reached)
    (value, most), *others = Counter(vote.value for vote in votes).most_common(2)
    tied = others and others[0][1] == most
    return None if tied else Decision(value, source, most / len(votes), reached)


def lock(tx: Session, record_ids: Collection[int]) -> Sequence[int]:
    """Take the records' locks, always in one order, lest two writers deadlock."""
    own = select(Record.id).where(Record.id.in_(record_ids))
    return tx.scalars(own.order_by(Record.id).with_for_update()).all()


def settle(tx: Session, book: Book, record_ids: Collection[int]) -> None:
    """Bring these records' verdicts up to date. The caller holds the records' locks."""
    labels: defaultdict[tuple[int, str], list[Label]] = defaultdict(list)
    standing = select(Label).join(Record, STANDING).where(Record.id.in_(record_ids))
    for label in tx.scalars(standing.order_by(Label.id)):
        labels[label.record_id, label.target].append(label)
    rows = [
        {"record_id": record_id, "target": key, **vars(decision)}
        for (record_id, key), own in labels.items()
        if (target := book.spec.target(key))
        and (decision := decide(target, own, book.policy.quorum))
    ]
    current = Verdict.target.in_([target.key for target in book.spec.targets])
    tx.execute(delete(Verdict).where(Verdict.record_id.in_(record_ids), current))
    if rows:
        tx.connection().execute(insert(Verdict), rows)
    mark_settled(tx, book, Record.id.in_(record_ids))


def settle_open(tx: Session, book: Book) -> None:
    """Look again at the open records that have labels."""
    waiting = select(Record.id).where(Record.book_id == book.id, usable.OPEN)
    waiting = waiting.where(exists().where(STANDING)).order_by(Record.id).with_for_update()
    for ids in db.slices(tx.scalars(waiting).all()):
        settle(tx, book, ids)


def mark_settled(tx: Session, book: Book, records: ColumnElement[bool]) -> None:
    keys = [target.key for target in book.spec.targets]
    reached = select(func.count()).where(Verdict.record_id == Record.id, Verdict.target.in_(keys))
    marking = update(Record).where(records).values(settled=reached.scalar_subquery() == len(keys))
    tx.execute(marking, execution_options={"synchronize_session": False})


def of_record(tx: Session, record: Record) -> dict[str, Verdict]:
    own = tx.scalars(select(Verdict).where(Verdict.record_id == record.id))
    return {verdict.target: verdict for verdict in own}
