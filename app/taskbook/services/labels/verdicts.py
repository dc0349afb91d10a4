"""The one place that writes verdicts and disputes, which it works out from the labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import (
    Boolean,
    ColumnElement,
    and_,
    delete,
    func,
    literal_column,
    select,
    update,
)
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import books, kept
from taskbook.services.books.usable import STANDING
from taskbook.services.events import changes
from taskbook.services.labels import weights
from taskbook.services.labels.deciding import DISPUTED, Decision, decide, weight_of
from taskbook.services.labels.standing import StandingLabel
from taskbook.spec.policy import Policy
from taskbook.tables import Book, Dispute, Label, Prediction, Record, Source, Verdict

# A record's id, and a target's key.
RecordTarget = tuple[int, str]


# True for a label whose author has since given another of its source, on the same values.
REPLACED = literal_column(
    """
    EXISTS (
        SELECT 1 FROM labels AS later
        WHERE later.record_id = labels.record_id AND later.target = labels.target
          AND later.source = labels.source AND coalesce(later.user_id, 0) = labels.user_id
          AND later.id > labels.id AND NOT later.retracted
          AND (SELECT count(DISTINCT coalesce(judged.same_as, judged.number))
               FROM revisions AS judged WHERE judged.record_id = labels.record_id
                 AND judged.number IN (labels.revision, later.revision)) <= 1)
    """,
    Boolean,
)
# Joins a record to the votes that count, as `standing.votes_in` finds them.
VOTE = and_(
    STANDING,
    Label.source == Source.EXPERT,
    Label.value.is_not(None),
    Label.user_id.is_not(None),
    ~REPLACED,
)


class _VerdictRow(NamedTuple):
    record_id: int
    target: str
    value: Any
    source: Source
    weight: float
    settled_at: datetime


class _DisputeRow(NamedTuple):
    record_id: int
    target: str


def lock(tx: Session, record_ids: Collection[int]) -> Sequence[int]:
    """Lock the records and return their ids. The order is fixed, lest two writers deadlock."""
    records = select(Record.id).where(db.one_of(tx, Record.id, record_ids))
    return tx.scalars(records.order_by(Record.id).with_for_update()).all()


def settle(
    tx: Session,
    book: Book,
    which: Collection[RecordTarget],
    keep_settled: bool = False,
    policy: Policy | None = None,
) -> None:
    """Bring these verdicts and disputes up to date. The caller holds their records' locks.

    `keep_settled` is for when only the experts' weights have changed: no verdict is taken away.
    `policy` is that to decide by, if not the book's present one.
    """
    policy = policy or book.policy
    record_ids = {record_id for record_id, _ in which}
    labels = standing_labels(tx, record_ids)
    reliability = weights.of_book(tx, book.id)
    has_retired = not all(map(book.spec.target, {key for _, key in which}))
    spec = books.whole_spec(tx, book) if has_retired else book.spec
    targets = {target.key: target for target in (*spec.targets, *book.spec.targets)}
    decided: list[_VerdictRow] = []
    disputed: list[_DisputeRow] = []
    for record_id, key in labels.keys() & which:
        outcome = decide(targets[key], labels[record_id, key], policy, reliability.get(key))
        if isinstance(outcome, Decision):
            decided.append(_VerdictRow(record_id, key, **vars(outcome)))
        elif outcome == DISPUTED and not keep_settled:
            disputed.append(_DisputeRow(record_id, key))
    _clear(tx, [(row.record_id, row.target) for row in decided] if keep_settled else which)
    for table, rows in ((Verdict, decided), (Dispute, disputed)):
        if rows:
            db.insert_many(tx, table, db.columns_of(rows))
    if not keep_settled:
        forget_predictions(tx, record_ids)
    mark_settled(tx, book, db.one_of(tx, Record.id, record_ids))
    changes.note_records(tx, book.id, record_ids)


def adopt_first(tx: Session, labels: db.Columns) -> None:
    """Make verdicts of labels on targets that have no verdict, and nothing to outrank them."""
    weights_by_source = {source: weight_of(source) for source in Source}
    columns = {name: labels[name] for name in ("record_id", "target", "value", "source")}
    columns["weight"] = list(map(weights_by_source.__getitem__, labels["source"]))
    columns["settled_at"] = labels["created_at"]
    db.insert_many(tx, Verdict, columns)


def adopt_facts(tx: Session, book: Book, facts: Sequence[Any]) -> None:
    """Like `settle` after these `LabelRow`s of facts with values were stored, but reads nothing."""
    newest = {(fact.record_id, fact.target): fact for fact in facts}
    record_ids = {fact.record_id for fact in facts}
    _clear(tx, newest)
    adopt_first(tx, db.columns_of(list(newest.values())))
    forget_predictions(tx, record_ids)
    mark_settled(tx, book, db.one_of(tx, Record.id, record_ids))
    changes.note_records(tx, book.id, record_ids)


def settle_corrected(tx: Session, book: Book, record_ids: Collection[int]) -> None:
    """Settle anew what was judged of records whose values have changed, on retired targets too."""
    judged = select(Label.record_id, Label.target).where(
        db.one_of(tx, Label.record_id, record_ids), Label.source != Source.FACT
    )
    settle(tx, book, {(record_id, key) for record_id, key in tx.execute(judged)})
    kept.forget_answers(tx, record_ids)
    forget_predictions(tx, record_ids)


def every_target(book: Book, record_ids: Iterable[int]) -> set[RecordTarget]:
    """Pair each record with each of the book's targets."""
    return set(product(record_ids, (target.key for target in book.spec.targets)))


def mark_settled(tx: Session, book: Book, records: ColumnElement[bool]) -> None:
    """Set `Record.settled`, which is true once people or facts have settled every target."""
    keys = [target.key for target in book.spec.targets]
    reached = select(func.count()).where(
        Verdict.record_id == Record.id, Verdict.target.in_(keys), Verdict.source != Source.RULE
    )
    is_settled = reached.scalar_subquery() == len(keys)
    marking = update(Record).where(records, Record.settled != is_settled)
    tx.execute(marking.values(settled=~Record.settled), execution_options=db.UNSYNCHRONISED)
    changes.note(tx, book.id)


def of_record(tx: Session, record: Record) -> dict[str, Verdict]:
    """Return the record's verdicts, by target."""
    stored = select(Verdict).where(Verdict.record_id == record.id)
    verdicts = tx.scalars(stored.execution_options(populate_existing=True))
    return {verdict.target: verdict for verdict in verdicts}


def settled_targets(tx: Session, record_ids: Collection[int]) -> set[RecordTarget]:
    """Return those of the records' targets that people or facts have settled."""
    reached = select(Verdict.record_id, Verdict.target).where(
        db.one_of(tx, Verdict.record_id, record_ids), Verdict.source != Source.RULE
    )
    return {(record_id, key) for record_id, key in tx.execute(reached)}


def standing_labels(
    tx: Session, record_ids: Collection[int]
) -> defaultdict[RecordTarget, list[StandingLabel]]:
    """Return the labels that count, oldest first, by record and target."""
    labels: defaultdict[RecordTarget, list[StandingLabel]] = defaultdict(list)
    standing = (
        select(*(getattr(Label, name) for name in StandingLabel._fields))
        .join(Record, STANDING)
        .where(db.one_of(tx, Label.record_id, record_ids))
        .order_by(Label.record_id, Label.id)
    )
    for label in map(StandingLabel._make, tx.execute(standing).all()):
        labels[label.record_id, label.target].append(label)
    return labels


def _clear(tx: Session, which: Iterable[RecordTarget]) -> None:
    """Delete these verdicts and disputes."""
    by_target = defaultdict(list)
    for record_id, key in which:
        by_target[key].append(record_id)
    for key, record_ids in by_target.items():
        for table in (Verdict, Dispute):
            rows = delete(table).where(db.one_of(tx, table.record_id, record_ids))
            tx.execute(rows.where(table.target == key), execution_options=db.UNSYNCHRONISED)


def forget_predictions(tx: Session, record_ids: Collection[int]) -> None:
    """Delete what runs have predicted for records whose values or verdicts have changed."""
    outdated = delete(Prediction).where(db.one_of(tx, Prediction.record_id, record_ids))
    tx.execute(outdated, execution_options=db.UNSYNCHRONISED)
