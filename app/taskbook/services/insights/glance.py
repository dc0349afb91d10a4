"""A book's loop at a glance, and the next thing to do in it."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.services.books import usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.insights import todo
from taskbook.services.insights.progress import enough, overview
from taskbook.services.insights.progress.enough import EnoughView
from taskbook.services.insights.progress.overview import ProgressView
from taskbook.services.insights.todo import Task
from taskbook.services.labels import queue
from taskbook.services.runs import descriptions
from taskbook.services.runs.descriptions import ModelDescription
from taskbook.tables import Member, Record, Role, Terminal

LATELY = timedelta(days=7)
MOST_COUNTED = 10_000


class Step(StrEnum):
    """What an admin has yet to set up, in the order of the loop."""

    PICK_INPUTS = auto()
    BRING_RECORDS = auto()
    ADD_EXPERT = auto()
    TRAIN = auto()
    ENROL = auto()


@dataclass(frozen=True)
class Glance:
    progress: ProgressView
    enough: EnoughView | None
    model: ModelDescription | None
    entered_lately: int  # Up to `MOST_COUNTED`.
    tasks: list[Task]
    steps: list[Step]


def of_visit(tx: Session, visit: Visit) -> Glance:
    book = visit.book
    progress = overview.view(tx, book)
    lately = select(Record.id).where(usable.in_book(book), Record.entered_at > clock.now() - LATELY)
    counting = select(func.count()).select_from(lately.limit(MOST_COUNTED).subquery())
    return Glance(
        progress=progress,
        enough=enough.view(tx, book) if progress.milestones else None,
        model=descriptions.find(tx, book, None) if progress.has_model else None,
        entered_lately=tx.execute(counting).scalar_one(),
        tasks=todo.tasks(tx, visit, progress.tally),
        steps=_steps(tx, visit, progress)
        if visit.may(Right.MANAGE) and not book.archived_at
        else [],
    )


def _steps(tx: Session, visit: Visit, progress: ProgressView) -> list[Step]:
    book = visit.book
    tally = progress.tally
    an_expert = select(Member.user_id).filter_by(book_id=book.id, role=Role.EXPERT).limit(1)
    a_terminal = select(Terminal.id).filter_by(book_id=book.id).limit(1)
    can_train = bool(progress.milestones) and tally.usable >= FEWEST_GROUPS
    needs_experts = bool(queue.judged_targets(book)) and (tally.waiting > 0 or not tally.records)
    is_due = {
        Step.PICK_INPUTS: progress.milestones is None,
        Step.BRING_RECORDS: not tally.records,
        Step.ADD_EXPERT: needs_experts and tx.scalar(an_expert) is None,
        Step.TRAIN: can_train and not (progress.has_model or progress.is_training),
        Step.ENROL: tally.records > 0 and tx.scalar(a_terminal) is None,
    }
    return [step for step, due in is_due.items() if due]
