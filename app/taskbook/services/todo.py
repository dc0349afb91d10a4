"""What waits for someone in a book."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook.services import alerts, conflicts, usable
from taskbook.services.access import Right, Visit
from taskbook.services.answering import questions
from taskbook.services.corrections import SENT_BACK
from taskbook.services.imports import facts
from taskbook.services.panel import disputes, queue, rules
from taskbook.tables import Record, Revision


@dataclass(frozen=True)
class Task:
    """`text` has a place for `count` of `noun`."""

    text: str
    count: int
    noun: str
    path: str


def tasks(tx: Session, visit: Visit) -> list[Task]:
    return [task for task in _all(tx, visit) if task.count]


def _all(tx: Session, visit: Visit) -> Iterator[Task]:
    book, user, path = visit.book, visit.user, f"/books/{visit.book.slug}"
    replies = questions.count_new_replies(tx, user, book)
    yield Task("See the reply to {}", replies, "question", f"{path}/ask/questions")
    if visit.may(Right.LABEL):
        excess = rules.reliance(tx, book).excess
        yield Task("Training is paused: review {}", excess, "rule verdict", f"{path}/label")
        yield Task("Label {}", queue.count_waiting(tx, book, user), "record", f"{path}/label")
        yield Task("Settle {}", disputes.count(tx, visit), "dispute", f"{path}/label/disputes")
        doubted = queue.count_second_looks(tx, book)
        yield Task("Look again at {}", doubted, "record", f"{path}/label/second-look")
    if visit.may(Right.ENTER):
        own = select(func.count(Record.id)).join(Revision, usable.CURRENT_REVISION)
        own = own.where(usable.in_book(book), Revision.user_id == user.id, SENT_BACK)
        yield Task(
            "Check {} sent back", tx.execute(own).scalar_one(), "record", f"/terminal/{book.slug}/"
        )
    if visit.may(Right.MANAGE):
        yield Task("Read {}", alerts.count_unread(tx, book), "alert", f"{path}/progress/alerts")
        yield Task("Review {}", len(conflicts.unreviewed(tx, book)), "conflict", f"{path}/records")
        if book.policy.fact_targets:
            overdue = facts.standing(tx, book).overdue
            yield Task("Chase {}", overdue, "overdue result", f"{path}/records/results")
