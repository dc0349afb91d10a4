"""A question's conversation as one reader may see it, and how much of it they have been shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, exists, false, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from taskbook import db
from taskbook.services.books import usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import blinding, verdicts
from taskbook.spec import Values
from taskbook.tables import (
    Bookmark,
    Label,
    Question,
    Record,
    Remark,
    Revision,
    Source,
    User,
    Verdict,
)

# True for a question that its asker or an admin has withdrawn.
IS_CLOSED = Question.withdrawn_at.is_not(None) | Record.status.not_in(usable.SHOWN)


class Turn(NamedTuple):
    """One thing that was said: a label with its comment, or a remark."""

    author: str | None  # None for a result that a file brought.
    at: datetime
    is_new: bool
    label: Label | None = None
    remark: Remark | None = None


@dataclass(frozen=True)
class Conversation:
    question: Question
    record: Record
    values: Values
    asker: str
    turns: list[Turn]  # Oldest first.
    verdicts: dict[str, Verdict]
    hidden: set[str]  # The targets whose labels are left out until the reader has voted.
    is_closed: bool


def read(tx: Session, visit: Visit, record_id: int, judging: bool = False) -> Conversation:
    """Return what the visitor may see of a question. `judging` says that they are about to vote."""
    user = visit.user
    question = tx.get_one(Question, record_id)
    record = tx.get_one(Record, record_id)
    is_asker = question.user_id == user.id
    # As on any record, an expert sees others' votes only after their own. The asker also sees
    # them once no vote is wanted from them.
    owed = _owed(visit, judging or not (is_asker or visit.may(Right.MANAGE)))
    this_record = select(Question.record_id).filter_by(record_id=record_id)
    hidden = {key for key, is_owed in owed.items() if tx.scalar(this_record.where(is_owed))}

    bookmark = tx.get(Bookmark, (record_id, user.id))
    last_label = bookmark.last_label if bookmark else 0
    last_remark = bookmark.last_remark if bookmark else 0
    labels = select(Label, User.name).select_from(Question).join(Record)
    labels = labels.join(Label, _is_reply(visit, owed)).outerjoin(User, User.id == Label.user_id)
    remarks = select(Remark, User.name).select_from(Question).join(Record)
    remarks = remarks.join(Remark, _is_legible(visit, owed)).join(User, User.id == Remark.user_id)
    turns = [
        Turn(name, label.created_at, label.user_id != user.id and label.id > last_label, label)
        for label, name in tx.execute(labels.where(Record.id == record_id).order_by(Label.id))
    ] + [
        Turn(name, row.created_at, row.user_id != user.id and row.id > last_remark, remark=row)
        for row, name in tx.execute(remarks.where(Record.id == record_id).order_by(Remark.id))
    ]
    return Conversation(
        question=question,
        record=record,
        values=tx.get_one(Revision, (record.id, record.revision)).values,
        asker=tx.get_one(User, question.user_id).name,
        turns=sorted(turns, key=lambda turn: turn.at),
        verdicts={
            key: verdict
            for key, verdict in verdicts.of_record(tx, record).items()
            if verdict.source is Source.FACT
            or (verdict.source is not Source.RULE and key not in hidden)
        },
        hidden=hidden,
        is_closed=question.withdrawn_at is not None or record.status not in usable.SHOWN,
    )


def mark_shown(tx: Session, user: User, shown: Sequence[Conversation]) -> None:
    """Note that the user has been shown these, and nothing that has come or was hidden."""
    verdicts.lock(tx, [conversation.record.id for conversation in shown])
    for conversation in shown:
        record_id = conversation.record.id
        question = tx.get(Question, record_id, populate_existing=True)
        if question is None:  # It has been erased since it was read.
            continue
        turns = conversation.turns
        marks = {
            "last_label": max((turn.label.id for turn in turns if turn.label), default=0),
            "last_remark": max((turn.remark.id for turn in turns if turn.remark), default=0),
            "saw_withdrawal": conversation.is_closed,
        }
        if earlier := tx.get(Bookmark, (record_id, user.id)):
            marks["last_label"] = max(marks["last_label"], earlier.last_label)
            marks["last_remark"] = max(marks["last_remark"], earlier.last_remark)
        new = db.upsert(tx, Bookmark).values(record_id=record_id, user_id=user.id, **marks)
        tx.execute(new.on_conflict_do_update(index_elements=["record_id", "user_id"], set_=marks))
        if question.user_id == user.id:
            question.seen = conversation.record.settled


def is_news_to_asker(visit: Visit) -> ColumnElement[bool]:
    """Match the visitor's questions, joined to their records, that hold what they have not seen."""
    user = visit.user
    owed = _owed(visit, judging=False)
    has_new_label = exists().where(
        _is_reply(visit, owed),
        func.coalesce(Label.user_id, 0) != user.id,
        Label.id > _mark(user, Bookmark.last_label),
    )
    has_new_remark = exists().where(
        _is_legible(visit, owed),
        Remark.user_id != user.id,
        Remark.id > _mark(user, Bookmark.last_remark),
    )
    is_newly_settled = Record.settled & ~Question.seen
    has_news = or_(has_new_label, has_new_remark, is_newly_settled, _is_newly_closed(user))
    return Question.withdrawn_at.is_(None) & has_news


def is_news_to_expert(user: User, all_experts: Sequence[int]) -> ColumnElement[bool]:
    """Match the questions, joined to their records, whose asker has since answered or withdrawn.

    Those concern the experts who replied. If none of them is left, an answer concerns everyone.
    """
    has_new_remark = exists().where(
        Remark.record_id == Record.id,
        Remark.user_id == Question.user_id,
        Remark.id > _mark(user, Bookmark.last_remark),
    )
    to_replier = _has_reply_from([user.id]) & (has_new_remark | _is_newly_closed(user))
    to_anyone = and_(Record.settled, ~IS_CLOSED, has_new_remark, ~_has_reply_from(all_experts))
    return (Question.user_id != user.id) & (to_replier | to_anyone)


def _owed(visit: Visit, judging: bool) -> dict[str, ColumnElement[bool]]:
    """Match, by target, the questions on which the visitor's own vote is still to come."""
    if not visit.may(Right.LABEL) or (visit.may(Right.MANAGE) and not judging):
        return {}
    return {
        key: usable.where_record(Question.record_id, is_owed)
        for key, is_owed in blinding.votes_to_come(visit, judging).items()
    }


def _is_reply(visit: Visit, owed: dict[str, ColumnElement[bool]]) -> ColumnElement[bool]:
    """Join a question and its record to the labels that the visitor may read."""
    is_hidden = or_(false(), *((Label.target == key) & is_owed for key, is_owed in owed.items()))
    is_fact = Label.source == Source.FACT
    return and_(
        STANDING,
        Label.source != Source.RULE,
        Label.target.in_([target.key for target in visit.book.spec.targets]),
        # Once withdrawn it is an ordinary record, whose comments are not the asker's to read.
        or_(
            Question.withdrawn_at.is_(None),
            Label.created_at <= Question.withdrawn_at,
            Label.user_id == visit.user.id,
        ),
        is_fact | ~is_hidden,
    )


def _is_legible(visit: Visit, owed: dict[str, ColumnElement[bool]]) -> ColumnElement[bool]:
    """Join a question and its record to its remarks, less other experts' while a vote is owed."""
    is_harmless = (Remark.user_id == Question.user_id) | (Remark.user_id == visit.user.id)
    return (Remark.record_id == Record.id) & or_(is_harmless, ~or_(false(), *owed.values()))


def _has_reply_from(user_ids: Sequence[int]) -> ColumnElement[bool]:
    return or_(
        *(
            exists().where(
                table.record_id == Record.id,
                table.user_id.in_(user_ids),
                table.user_id != Question.user_id,
            )
            for table in (Label, Remark)
        )
    )


def _is_newly_closed(user: User) -> ColumnElement[bool]:
    return IS_CLOSED & ~exists().where(_bookmark_of(user), Bookmark.saw_withdrawal)


def _mark(user: User, column: InstrumentedAttribute[int]) -> ColumnElement[int]:
    marked = select(column).where(_bookmark_of(user)).correlate(Question)
    return func.coalesce(marked.scalar_subquery(), 0)


def _bookmark_of(user: User) -> ColumnElement[bool]:
    return (Bookmark.record_id == Question.record_id) & (Bookmark.user_id == user.id)
