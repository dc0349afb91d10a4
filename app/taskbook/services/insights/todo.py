"""The home page: each of a user's books, with what waits for them there."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy.orm import Session

from taskbook.services.answers import inboxes
from taskbook.services.books import access
from taskbook.services.books.access import Right, Visit
from taskbook.services.books.usable import Milestones
from taskbook.services.events import alerts
from taskbook.services.insights import tallies
from taskbook.services.insights.tallies import Tally
from taskbook.services.labels import disputes, panel, queue
from taskbook.services.records import conflicts, flags, send_backs
from taskbook.services.runs import runs, serving
from taskbook.tables import User

BOOKS_A_PAGE = 24


class TaskKind(StrEnum):
    SEE_REPLIES = auto()
    HEAR_ASKERS = auto()
    REVIEW_RULE_VERDICTS = auto()
    LABEL = auto()
    LABEL_MANY = auto()  # More records wait than were counted.
    SETTLE_DISPUTES = auto()
    LOOK_AGAIN = auto()
    CHECK_SENT_BACK = auto()
    ENLARGE_PANEL = auto()  # Its count is of the experts that the quorum lacks.
    READ_ALERTS = auto()
    REVIEW_CONFLICTS = auto()
    MEND_FLAGGED = auto()
    CHASE_RESULTS = auto()


@dataclass(frozen=True)
class Task:
    kind: TaskKind
    count: int


@dataclass(frozen=True)
class BookCard:
    visit: Visit
    tally: Tally
    k_dense: int | None  # None until the book has inputs.
    has_model: bool
    is_training: bool
    tasks: list[Task]  # The most pressing first.


class Shelf(NamedTuple):
    """One page of a user's books."""

    cards: list[BookCard]
    has_more: bool
    has_archive: bool


def shelf(
    tx: Session, user: User, search: str = "", number: int = 1, archived: bool = False
) -> Shelf:
    """Return a page of the books that the user has a part in, or of those that match."""
    skip = (number - 1) * BOOKS_A_PAGE
    visits = access.visits(tx, user, search, skip, BOOKS_A_PAGE + 1, archived)
    cards = [_card(tx, visit) for visit in visits[:BOOKS_A_PAGE]]
    has_archive = bool(access.visits(tx, user, most=1, archived=True))
    return Shelf(cards, len(visits) > BOOKS_A_PAGE, has_archive)


def _card(tx: Session, visit: Visit) -> BookCard:
    book = visit.book
    tally = tallies.recent(tx, book)
    milestones = Milestones.if_any(book.trained_spec)
    return BookCard(
        visit=visit,
        tally=tally,
        k_dense=milestones.k_dense if milestones else None,
        has_model=serving.run_id(tx, book) is not None,
        is_training=runs.under_way(tx, book) is not None,
        tasks=tasks(tx, visit, tally),
    )


def tasks(tx: Session, visit: Visit, tally: Tally) -> list[Task]:
    """Return what waits for the visitor in a book, the most pressing first."""
    if visit.book.archived_at:
        return []
    return [task for task in _possible_tasks(tx, visit, tally) if task.count]


def _possible_tasks(tx: Session, visit: Visit, tally: Tally) -> Iterator[Task]:
    """Yield every task that the user's rights allow, even with a count of 0."""
    book = visit.book
    yield Task(TaskKind.SEE_REPLIES, inboxes.count_new_replies(tx, visit))
    if visit.may(Right.LABEL):
        yield Task(TaskKind.HEAR_ASKERS, inboxes.count_news_from_askers(tx, visit))
        yield Task(TaskKind.REVIEW_RULE_VERDICTS, tally.rule_excess)
        yield _labelling(tx, visit)
        yield Task(TaskKind.SETTLE_DISPUTES, disputes.count(tx, visit))
        yield Task(TaskKind.LOOK_AGAIN, tally.second_looks)
    if visit.may(Right.ENTER):
        yield Task(TaskKind.CHECK_SENT_BACK, send_backs.count_for(tx, book, visit.user))
    if visit.may(Right.MANAGE):
        yield Task(TaskKind.ENLARGE_PANEL, panel.of_book(tx, book).experts_lacking)
        yield Task(TaskKind.READ_ALERTS, alerts.count_unread(tx, book))
        cells = sum(file.cells for file in conflicts.with_files(tx, book))
        yield Task(TaskKind.REVIEW_CONFLICTS, len(conflicts.unreviewed(tx, book)) + cells)
        yield Task(TaskKind.MEND_FLAGGED, flags.count(tx, book))
        yield Task(TaskKind.CHASE_RESULTS, tally.overdue_results)


def _labelling(tx: Session, visit: Visit) -> Task:
    waiting = queue.count_waiting(tx, visit.book, visit.user, queue.MOST_COUNTED + 1)
    if waiting > queue.MOST_COUNTED:
        return Task(TaskKind.LABEL_MANY, queue.MOST_COUNTED)
    return Task(TaskKind.LABEL, waiting)
