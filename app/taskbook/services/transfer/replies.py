"""What a terminal is told of its past records: their verdicts, and the comments meant for it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import kept, usable
from taskbook.services.editing import bases
from taskbook.services.labels import standing, verdicts
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.verdicts import RecordTarget
from taskbook.services.records.shown_answers import Shown
from taskbook.spec import Values
from taskbook.tables import Book, Record, Revision, ShownAnswer, Source, Verdict


class ToldVerdict(BaseModel):
    value: Any
    source: Source  # Never a rule: its guess is nobody's word.


class Reply(BaseModel):
    """What has been said of a record, for its operator."""

    verdicts: dict[str, ToldVerdict] = {}
    # What the model said in the experts' place, by target. It is no verdict.
    by_model: Values = Field(default={}, exclude_if=lambda answers: not answers)
    comments: list[str] = []
    digest: str | None = None  # By which a terminal tells a new reply. None if nothing is said.
    is_withheld: bool = False  # In part, from the expert who is signed in and has yet to vote.


class PastRecord(BaseModel):
    id: UUID
    revision: int
    version: int
    values: Values
    entered_at: datetime
    changed_in: int  # Orders records by their latest news.
    shown: dict[str, Shown]  # The model's answer, as the operator saw it.
    reply: Reply


def past_records(
    tx: Session, book: Book, record_ids: Collection[int], blinded: Collection[RecordTarget]
) -> dict[int, PastRecord]:
    """Return by id those that are still in the book, without what would sway a `blinded` vote."""
    if not record_ids:
        return {}
    stored = (
        select(Record.id, Record.uuid, Record.revision, Record.entered_at, Record.changed_in)
        .add_columns(Revision.version, Revision.values.label("document"), ShownAnswer.targets)
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(ShownAnswer, ShownAnswer.record_id == Record.id)
        .where(db.one_of(tx, Record.id, record_ids), Record.status.in_(usable.SHOWN))
    )
    replies = _replies(tx, book, record_ids, blinded)
    return {
        record.id: PastRecord(
            id=record.uuid,
            revision=record.revision,
            version=record.version,
            values=record.document,
            entered_at=record.entered_at,
            changed_in=record.changed_in or 0,
            shown={
                key: answer
                for key, answer in (record.targets or {}).items()
                if book.policy.experts_see_model or (record.id, key) not in blinded
            },
            reply=replies[record.id],
        )
        for record in tx.connection().execute(stored).all()
    }


def _replies(
    tx: Session, book: Book, record_ids: Collection[int], blinded: Collection[RecordTarget]
) -> defaultdict[int, Reply]:
    """Return each record's reply, by its id."""
    replies: defaultdict[int, Reply] = defaultdict(Reply)
    keys = [target.key for target in book.spec.targets]
    reached = select(Verdict).where(
        db.one_of(tx, Verdict.record_id, record_ids),
        Verdict.target.in_(keys),
        Verdict.source != Source.RULE,
    )
    for verdict in tx.scalars(reached):
        reply = replies[verdict.record_id]
        if verdict.source is Source.FACT or (verdict.record_id, verdict.target) not in blinded:
            reply.verdicts[verdict.target] = ToldVerdict(value=verdict.value, source=verdict.source)
        else:
            reply.is_withheld = True
    for (record_id, key), labels in verdicts.standing_labels(tx, record_ids).items():
        reply = replies[record_id]
        for comment in _addressed_comments(labels):
            if (record_id, key) in blinded:
                reply.is_withheld = True
            elif comment not in reply.comments:
                reply.comments.append(comment)
    for record_id, answers in kept.answers(tx, book, record_ids).items():
        reply = replies[record_id]
        if any((record_id, key) in blinded for key in answers):
            reply.is_withheld = True
        else:
            reply.by_model = {key: answers[key] for key in answers if key not in reply.verdicts}
    for reply in replies.values():
        reply.digest = _digest(reply)
    return replies


def _digest(reply: Reply) -> str | None:
    values = {key: verdict.value for key, verdict in reply.verdicts.items()}
    if reply.by_model:
        return bases.digest_of([values, reply.comments, reply.by_model])
    return bases.digest_of([values, reply.comments]) if values or reply.comments else None


def _addressed_comments(labels: Sequence[StandingLabel]) -> Iterator[str]:
    """Yield the comments to the operator on one target's labels, but for those since replaced."""
    for label in (
        *standing.answers_in(labels),
        standing.ruling_in(labels),
        standing.fact_in(labels),
    ):
        if label and label.to_operator and label.comment:
            yield label.comment
