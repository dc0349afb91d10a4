"""One answer for several records, as the gallery gives it: storing it, and taking it back."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, WrongState
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import judgements, own_labels, queue, votes
from taskbook.services.labels.judgements import Judgement
from taskbook.services.labels.own_labels import Save
from taskbook.services.labels.relabelling import Effect
from taskbook.spec.numbers import Ordinal
from taskbook.tables import Label, Record, Source

# The gallery shows no facts, so none is replaced from there.
NO_FACT_SEEN = 0


class BatchJudgement(BaseModel):
    """An expert's answer on one target, for each ticked record. Otherwise as `Judgement`."""

    ticked: Annotated[dict[UUID, Ordinal], Field(max_length=100)]  # The revision shown of each.
    target: str
    submission: UUID
    cannot_tell: bool = False
    values: dict[str, str]
    lows: dict[str, str]
    highs: dict[str, str]


@dataclass(frozen=True)
class Stored:
    """What came of a batch."""

    effects: Counter[Effect]
    gone: int  # The records that had been withdrawn or erased, and took no label.


@dataclass(frozen=True)
class Batch:
    """The standing votes of one submission."""

    submission: UUID
    labels: dict[UUID, Label]  # The last on each record, by its UUID.
    answers: list[Label]  # One for each different answer among them.


def add(tx: Session, visit: Visit, batch: BatchJudgement) -> Stored:
    """Store a vote on each ticked record that is still in the book.

    The votes are not timed, as a share of one glance says nothing of how long a record takes.
    """
    if not batch.ticked:
        raise Invalid("No photo is ticked, so nothing was saved.")
    if visit.book.spec.target(batch.target) is None:
        raise WrongState("The book no longer has that target, so nothing was saved.")
    ticked = select(Record.uuid).where(Record.uuid.in_(batch.ticked), usable.in_book(visit.book))
    present = set(tx.scalars(ticked))
    answer = batch.model_dump(exclude={"ticked", "target"})
    labels = [
        label
        for uuid, revision in batch.ticked.items()
        if uuid in present
        for label in judgements.to_labels(
            visit.book.spec, uuid, Judgement(revision=revision, targets=[batch.target], **answer)
        )
    ]
    effects = votes.add(tx, visit, labels, NO_FACT_SEEN)
    return Stored(Counter(effects), gone=len(batch.ticked) - len(present))


def last(tx: Session, visit: Visit) -> Batch | None:
    """Return the batch that the user's newest save belongs to, if it has a submission."""
    save = own_labels.last_save(tx, visit)
    submission = save.labels[0].submission if save else None
    return _standing(tx, visit, submission) if submission else None


def around(tx: Session, visit: Visit, save: Save | None) -> Batch | None:
    """Return the batch of a save that may have come from the gallery, as it was not timed."""
    label = save.labels[0] if save and visit.book.spec.photo_fields else None
    if label is None or label.submission is None or label.seconds is not None:
        return None
    return _standing(tx, visit, label.submission)


def undo(tx: Session, visit: Visit, submission: UUID) -> Batch | None:
    """Take back a batch and return it, or None if nothing of it stands.

    Refuse if the user has saved anything since, as the page must then be an old one.
    """
    queue.lock(tx, visit.book)
    batch = _standing(tx, visit, submission)
    if batch is None:
        return None
    newest = last(tx, visit)
    if newest is None or newest.submission != submission:
        raise WrongState(own_labels.LABELLED_MORE)
    for uuid, label in batch.labels.items():
        own_labels.undo(tx, visit, uuid, label.id, only_last=False)
    return batch


def _standing(tx: Session, visit: Visit, submission: UUID) -> Batch | None:
    in_book = usable.where_record(Label.record_id, usable.in_book(visit.book), STANDING)
    uuid = select(Record.uuid).where(Record.id == Label.record_id).scalar_subquery()
    query = (
        select(uuid, Label)
        .where(own_labels.by_user(visit), Label.submission == submission, in_book)
        .where(Label.source == Source.EXPERT)
        .order_by(Label.record_id, Label.id)
    )
    rows = tx.execute(query).all()
    if not rows:
        return None
    answers = {(label.target, label.value): label for _, label in rows}
    return Batch(submission, dict(rows), list(answers.values()))
