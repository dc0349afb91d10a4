"""What votes cannot settle: ties, wide disagreements and panels short of votes. And rulings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Annotated, Any, NamedTuple
from uuid import UUID

import pydantic
from sqlalchemy import Subquery, exists, func, literal, select, union_all
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import books, usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.events import audit
from taskbook.services.labels import panel, queue, repeats, standing, verdicts, writer
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records import lookup
from taskbook.spec import Field, Target, Values
from taskbook.spec.text import Paragraph
from taskbook.tables import Dispute, Label, Record, Revision, Source, User

LISTED = 10


class NewRuling(pydantic.BaseModel):
    """What comes with a ruling's value, and what its author was shown."""

    record: UUID
    comment: Paragraph = ""
    to_operator: bool = False
    replaces: Annotated[int, pydantic.Field(ge=0)] = 0  # The id of the ruling shown, if any.
    revision: int | None = None
    submission: UUID | None = None


class NamedLabel(NamedTuple):
    """A vote or a ruling, with its author's name."""

    expert: str
    label: StandingLabel


@dataclass(frozen=True)
class DisputedCase:
    """A record's current values, each expert's last word on one of its targets, and any ruling."""

    record: Record
    values: Values
    target: Target
    votes: list[NamedLabel]
    ruling: NamedLabel | None
    is_short_of_votes: bool
    is_question: bool  # Its asker will read the ruling and its comment.


@dataclass(frozen=True)
class DisputesView:
    """How many disputes a user may settle, and a page of them."""

    count: int
    oldest: list[DisputedCase]
    fields: Sequence[Field]  # Every field that the book's form has ever had.
    has_more: bool = False


def count(tx: Session, visit: Visit) -> int:
    """Return how many disputes the user may settle."""
    return tx.execute(select(func.count()).select_from(_open_to(tx, visit))).scalar_one()


def view(tx: Session, visit: Visit, page: int = 1) -> DisputesView:
    """Return a page of the disputes that the user may settle, oldest first."""
    targets = {target.key: target for target in visit.book.spec.targets}
    waiting = _open_to(tx, visit)
    listed = (
        select(Record, waiting.c.target)
        .join(waiting, waiting.c.record_id == Record.id)
        .order_by(Record.entered_at, Record.id, waiting.c.target)
    )
    rows = tx.execute(listed.offset((page - 1) * LISTED).limit(LISTED)).all()
    cases = [_case(tx, record, targets[key]) for record, key in rows]
    total = count(tx, visit)
    return DisputesView(total, cases, _fields(tx, visit), has_more=total > page * LISTED)


def view_ruling(tx: Session, visit: Visit, uuid: UUID, target: Target) -> DisputesView:
    """Return the one case whose ruling the user wants to change, or refuse."""
    record = lookup.get(tx, visit.book, uuid)
    labels = verdicts.standing_labels(tx, [record.id])[record.id, target.key]
    if not may_change_ruling(visit, labels):
        raise WrongState("This case has no ruling in force, or none that is yours to change.")
    return DisputesView(1, [_case(tx, record, target)], _fields(tx, visit))


def may_change_ruling(visit: Visit, labels: Sequence[StandingLabel]) -> bool:
    """Return True if a ruling decides a target, and the user is an admin or was on its panel."""
    ruling = standing.ruling_in(labels)
    if ruling is None or standing.fact_in(labels):
        return False
    before_any_ruling = takewhile(lambda label: not standing.ruling_in([label]), labels)
    panel_ids = {label.user_id for label in before_any_ruling if label.source is Source.EXPERT}
    return visit.may(Right.MANAGE) or visit.user.id in {*panel_ids, ruling.user_id}


def rule_on(tx: Session, visit: Visit, target: Target, value: Any, new: NewRuling) -> None:
    """Settle a dispute with a checked value, or change its ruling. A repeat changes nothing."""
    record = lookup.get(tx, visit.book, new.record, for_update=True)
    row = LabelRow(
        record_id=record.id,
        target=target.key,
        value=value,
        source=Source.PANEL,
        created_at=clock.now(),
        user_id=visit.user.id,
        revision=new.revision or record.revision,
        comment=new.comment or None,
        to_operator=True if new.comment and new.to_operator else None,
        submission=new.submission,
    )
    labels = verdicts.standing_labels(tx, [record.id])[record.id, target.key]
    in_force = standing.ruling_in(labels)
    if in_force and repeats.say_the_same(in_force, row) and not standing.fact_in(labels):
        return
    if repeats.EarlierLabels(tx, visit.user, [record.id]).first_copy(row):
        raise WrongState("That ruling was saved before, and has been changed or taken back since.")
    if row.revision != record.revision or record.status not in usable.SHOWN:
        raise WrongState("The record has been corrected or withdrawn, so no ruling was saved.")
    if in_force:
        is_allowed = in_force.id == new.replaces and may_change_ruling(visit, labels)
    else:
        waiting = _open_to(tx, visit)
        this_one = select(waiting).filter_by(record_id=record.id, target=target.key)
        is_allowed = tx.execute(this_one).first() is not None
    if not is_allowed:
        raise WrongState("This dispute has been settled meanwhile, or is not yours to settle.")
    writer.add(tx, visit.book, [row])
    audit.log(tx, visit.user, Action.DISPUTE_SETTLED, visit.book.id, record)


def _open_to(tx: Session, visit: Visit) -> Subquery:
    """Select the `record_id` and `target` of each dispute that the user may settle.

    A ruling is made with the votes in view, so an expert must first have cast their own.
    """
    book = visit.book
    is_admin = visit.may(Right.MANAGE)
    split = (
        select(Record.id.label("record_id"), Dispute.target)
        .join(Dispute)
        .where(usable.where_record(Dispute.record_id, usable.to_judge(book)))
        .where(Dispute.target.in_([target.key for target in book.spec.targets]))
    )
    parts = [split if is_admin else split.where(queue.has_answered(Dispute.target, visit.user.id))]
    voters = panel.of_book(tx, book)
    for target in queue.judged_targets(book):
        short = select(Record.id, literal(target.key))
        short = short.where(panel.is_short_of_votes(book, voters, target))
        has_voted = exists().where(
            verdicts.VOTE, Label.target == target.key, Label.user_id == visit.user.id
        )
        parts.append(short if is_admin else short.where(has_voted))
    return union_all(*parts).subquery()


def _fields(tx: Session, visit: Visit) -> list[Field]:
    return list(books.whole_spec(tx, visit.book).entered.values())


def _case(tx: Session, record: Record, target: Target) -> DisputedCase:
    def named(label: StandingLabel) -> NamedLabel:
        return NamedLabel(tx.get_one(User, label.user_id).name, label)

    labels = verdicts.standing_labels(tx, [record.id])[record.id, target.key]
    ruling = standing.ruling_in(labels)
    return DisputedCase(
        record=record,
        values=tx.get_one(Revision, (record.id, record.revision)).values,
        target=target,
        votes=[named(label) for label in standing.answers_in(labels)],
        ruling=named(ruling) if ruling else None,
        is_question=bool(tx.scalar(select(usable.IS_QUESTION).where(Record.id == record.id))),
        is_short_of_votes=not (ruling or tx.get(Dispute, (record.id, target.key))),
    )
