"""Checks and stores the labels that users send: experts' votes, and admins' facts."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Forbidden, InvalidValues, Problem
from taskbook.messages.audit import Action
from taskbook.services.books import usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.events import audit
from taskbook.services.labels import (
    deciding,
    quorums,
    relabelling,
    repeats,
    standing,
    verdicts,
    waiting,
    writer,
)
from taskbook.services.labels.relabelling import Effect
from taskbook.services.labels.repeats import EarlierLabels
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records.device_time import DeviceTime
from taskbook.services.records.receipts import MAX_BATCH
from taskbook.spec import BadValue
from taskbook.spec.numbers import Amount, Bound, Ordinal
from taskbook.spec.text import Name, Paragraph
from taskbook.tables import Book, Claim, Question, Record, RecordStatus, Revision, Source


class NewLabel(BaseModel):
    """A null `value` says "cannot tell". `revision` is the one judged: by default, the current.

    `submission` is any UUID that you make for this save. With it, a retry changes nothing even if
    the label has been changed or taken back meanwhile. `to_operator` shows the comment on the
    record's terminal, in a book that sends verdicts back.
    """

    record: UUID
    target: Name
    value: Any
    source: Literal["expert", "fact"] = "expert"
    revision: Ordinal | None = None
    labelled_at: DeviceTime | None = None
    low: Bound | None = None
    high: Bound | None = None
    comment: Paragraph = ""
    to_operator: bool = False
    seconds: Amount | None = None
    second_look: bool = False
    submission: UUID | None = None

    @model_validator(mode="after")
    def _range_holds_the_value(self) -> Self:
        if self.low is None and self.high is None:
            return self
        if not isinstance(self.value, int | float) or self.low is None or self.high is None:
            raise ValueError("A range needs both its ends, and a number between them")
        if not self.low <= self.value <= self.high:
            raise ValueError("The value must lie between the ends of its range")
        return self


class Labels(BaseModel):
    labels: list[NewLabel] = Field(max_length=MAX_BATCH)


def add(
    tx: Session, visit: Visit, labels: Sequence[NewLabel], last_seen: int | None = None
) -> list[Effect]:
    """Store all the labels or none, give up the user's claims on them, and return what each did.

    `last_seen` is the id of the newest fact that the labels' page showed, if they came from one.
    """
    if any(label.source == "fact" for label in labels) and not visit.may(Right.MANAGE):
        raise Forbidden("Only an admin of the book may state facts.")
    records = _lock_records(tx, visit.book, {label.record for label in labels})
    now = clock.now()
    checked = []
    problems = []
    for label in labels:
        try:
            checked.append(_checked_row(visit, label, records.get(label.record), now))
        except BadValue as error:
            problems.append(Problem(label.target, error.code, str(error)))
    if problems:
        raise InvalidValues(problems)

    record_ids = [record.id for record in records.values()]
    quorums.catch_up(tx, visit.book, record_ids)
    standing_labels = verdicts.standing_labels(tx, record_ids)
    earlier = EarlierLabels(tx, visit.user, record_ids)
    were_settled = verdicts.settled_targets(tx, record_ids)
    # Of several labels for one target, the last must be stored for it to count.
    touched = set()
    rows = []
    effects = []
    for label, row in zip(labels, checked, strict=True):
        place = (row.record_id, row.target)
        its_labels = standing_labels[place]
        if row.source is Source.FACT:
            effect = Effect.COUNTS
        elif row.value is not None and _judged_other_values(tx, row, records[label.record]):
            effect = Effect.VALUES_CHANGED
        else:
            effect = relabelling.effect_of(visit, row, its_labels, last_seen)
        if first_copy := earlier.first_copy(row):
            effect = _effect_of_retry(effect, earlier.is_last_word(first_copy))
        elif effect is Effect.REPLACES_FACT:
            rows.append(relabelling.as_fact(row))
        elif place in touched or not _adds_nothing(row, its_labels, earlier):
            is_settled = place in were_settled
            rows.append(_keeping_verdict(visit.book, row, its_labels) if is_settled else row)
            touched.add(place)
        effects.append(effect)

    tx.execute(delete(Claim).where(Claim.user_id == visit.user.id, Claim.record_id.in_(record_ids)))
    if rows:
        writer.add(tx, visit.book, rows)
        audit.log(tx, visit.user, Action.LABELS_STORED, visit.book.id, count=len(rows))
    reopened = were_settled and were_settled - verdicts.settled_targets(tx, record_ids)
    return [
        Effect.REOPENS if (row.record_id, row.target) in reopened else effect
        for row, effect in zip(checked, effects, strict=True)
    ]


def _effect_of_retry(effect_if_new: Effect, is_last_word: bool) -> Effect:
    """Return what to say of a label that its submission has stored already."""
    if not is_last_word:
        return Effect.SUPERSEDED
    return Effect.FACT_ARRIVED if effect_if_new is Effect.REPLACES_FACT else effect_if_new


def _adds_nothing(row: LabelRow, labels: Sequence[StandingLabel], earlier: EarlierLabels) -> bool:
    """Return True if the label only says again what its author has said."""
    if row.source is Source.FACT:
        fact = standing.fact_in(labels)
        if fact is None or fact.import_id or fact.reference:
            return False
        return repeats.say_the_same(fact, row)
    return relabelling.repeats_own_fact(row, labels) or earlier.is_restated_by(row)


def _keeping_verdict(book: Book, label: LabelRow, labels: Sequence[StandingLabel]) -> LabelRow:
    """Return a label on a settled target, which needs no more votes than settled it before."""
    if label.source is Source.FACT or standing.fact_in(labels) or standing.ruling_in(labels):
        return label
    votes = len(standing.votes_in(labels))
    quorum_was_raised = 0 < votes < deciding.fewest_votes(book.policy)
    return label._replace(quorum=votes) if quorum_was_raised else label


def _judged_other_values(tx: Session, vote: LabelRow, record: Record) -> bool:
    """Return True if the record has been given other values since the revision that was judged."""
    if vote.revision == record.revision:
        return False
    firsts = select(func.coalesce(Revision.same_as, Revision.number)).where(
        Revision.record_id == record.id, Revision.number.in_([vote.revision, record.revision])
    )
    return len(set(tx.scalars(firsts))) > 1


def _lock_records(tx: Session, book: Book, uuids: Collection[UUID]) -> dict[UUID, Record]:
    """Return these records, locked, so that experts who save at once count each other's votes.

    A question that its asker has withdrawn still takes the replies that were on their way.
    """
    if len(uuids) > 1:
        waiting.lock(tx, book)
    asker_withdrew = exists().where(
        Question.record_id == Record.id, Question.withdrawn_at.is_not(None)
    )
    is_withdrawn_question = (Record.status == RecordStatus.WITHDRAWN) & asker_withdrew
    named = select(Record).where(
        Record.book_id == book.id,
        Record.uuid.in_(uuids),
        Record.status.in_(usable.SHOWN) | is_withdrawn_question,
    )
    locked = tx.scalars(named.order_by(Record.id).with_for_update())
    return {record.uuid: record for record in locked}


def _checked_row(visit: Visit, label: NewLabel, record: Record | None, now: datetime) -> LabelRow:
    """Return the label as it is stored, or raise `BadValue`."""
    target = visit.book.spec.target(label.target)
    if target is None:
        raise BadValue("unknown", "The book has no such target.")
    if record is None or (label.revision or 1) > record.revision:
        raise BadValue("no_record", f"The book has no record {label.record}, or not that revision.")
    is_fact = label.source == "fact"
    cannot_tell = label.value is None and not is_fact
    judged_revision = label.revision or record.revision
    return LabelRow(
        record_id=record.id,
        revision=None if is_fact else judged_revision,
        target=target.key,
        source=Source(label.source),
        value=None if cannot_tell else target.check(label.value),
        low=None if label.low is None else target.check(label.low),
        high=None if label.high is None else target.check(label.high),
        comment=label.comment or None,
        to_operator=True if label.comment and label.to_operator else None,
        seconds=label.seconds,
        second_look=label.second_look,
        submission=label.submission,
        quorum=None if is_fact else visit.book.policy.quorum,
        user_id=visit.user.id,
        created_at=_plausible_time(label, record, now),
    )


def _plausible_time(label: NewLabel, record: Record, now: datetime) -> datetime:
    """Return when the label says it was made, kept between its record's entry and now."""
    return min(max(label.labelled_at or now, record.entered_at), now)
