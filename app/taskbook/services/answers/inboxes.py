"""The lists of questions that askers and experts read. Showing one is what marks it as seen."""

from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from taskbook.db import Database, incidental
from taskbook.services.answers import conversations
from taskbook.services.answers.conversations import Conversation
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.labels import panel
from taskbook.tables import Question, Record

LISTED = 10


class Inbox(NamedTuple):
    conversations: list[Conversation]
    has_more: bool
    unseen: int  # Questions with news that are not on this page.


def show_own(db: Database, visit: Visit, page_number: int) -> Inbox:
    """Return a page of the user's questions, newest first, and mark it as seen."""
    shown, has_more = _show(db, visit, _own(visit), page_number)
    with db.read() as tx:
        return Inbox(shown, has_more, count_new_replies(tx, visit))


def show_to_expert(db: Database, visit: Visit, page_number: int, only_new: bool) -> Inbox:
    """Return a page of the book's questions, newest first, and mark it as seen."""
    with db.read() as tx:
        listed = _with_news_for_expert(tx, visit) if only_new else _of_book(visit)
    shown, has_more = _show(db, visit, listed, page_number)
    with db.read() as tx:
        return Inbox(shown, has_more, count_news_from_askers(tx, visit))


def show_to_judge(db: Database, visit: Visit, uuid: UUID, second_look: bool) -> Conversation | None:
    """Return the conversation for a record's labelling page, if it has one, and mark it as seen.

    A second look is made afresh, so it shows only the asker's words.
    """
    with db.read() as tx:
        asked = select(Record.id).filter_by(book_id=visit.book.id, uuid=uuid)
        record_id = tx.scalar(asked.where(usable.IS_QUESTION))
        if record_id is None:
            return None
        conversation = conversations.read(tx, visit, record_id, judging=True)
    if second_look:
        asker_id = conversation.question.user_id
        own = [
            turn for turn in conversation.turns if turn.remark and turn.remark.user_id == asker_id
        ]
        conversation = replace(conversation, turns=own)
    # An asker has the replies that this page hides still to read.
    if conversation.question.user_id != visit.user.id:
        with incidental(), db.write() as tx:
            conversations.mark_shown(tx, visit.user, [conversation])
    return conversation


def count_new_replies(tx: Session, visit: Visit) -> int:
    """Return how many of the user's questions hold something that they have not been shown."""
    return _count(tx, _own(visit).where(conversations.is_news_to_asker(visit)))


def count_news_from_askers(tx: Session, visit: Visit) -> int:
    """Return how many askers have answered or withdrawn since this expert last looked."""
    return _count(tx, _with_news_for_expert(tx, visit))


def _of_book(visit: Visit) -> Select[int]:
    """Select the ids of the book's questions, joined to their records."""
    # The sum hides the book's index, by which SQLite would walk every record.
    in_book: ColumnElement[bool] = Record.book_id + 0 == visit.book.id
    return select(Question.record_id).join(Record).where(in_book)


def _own(visit: Visit) -> Select[int]:
    return _of_book(visit).where(Question.user_id == visit.user.id)


def _with_news_for_expert(tx: Session, visit: Visit) -> Select[int]:
    people = panel.of_book(tx, visit.book)
    is_news = conversations.is_news_to_expert(visit.user, people.experts + people.admins)
    return _of_book(visit).where(is_news)


def _show(
    db: Database, visit: Visit, listed: Select[int], page_number: int
) -> tuple[list[Conversation], bool]:
    newest = listed.order_by(Question.record_id.desc()).offset((page_number - 1) * LISTED)
    with db.read() as tx:
        record_ids = tx.scalars(newest.limit(LISTED + 1)).all()
        shown = [conversations.read(tx, visit, record_id) for record_id in record_ids[:LISTED]]
    with incidental(), db.write() as tx:
        conversations.mark_shown(tx, visit.user, shown)
    return shown, len(record_ids) > LISTED


def _count(tx: Session, listed: Select[int]) -> int:
    return tx.execute(listed.with_only_columns(func.count(Question.record_id))).scalar_one()
