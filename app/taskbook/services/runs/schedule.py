"""When a book trains by itself."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message
from taskbook.messages.schedule import (
    EnoughForProvisional,
    ModelOutdated,
    ReachedK,
    RuleVerdictsGrew,
    UsableGrew,
)
from taskbook.services.books import importing, usable
from taskbook.services.books.usable import Milestones
from taskbook.services.labels import reworks, rules
from taskbook.services.runs import runs, stored_photos
from taskbook.spec.policy import TrainFrom
from taskbook.tables import Book, Run

GROWTH = 1.25


@dataclass(frozen=True)
class NextRun:
    """The number of usable records at which a book will train, and why."""

    usable: int
    reason: Message


def next_automatic(tx: Session, book: Book) -> NextRun:
    """Return when the book trains next.

    A cancelled or failed run counts as the last one, or it would be started again at once.
    """
    milestones = Milestones.of(book.trained_spec)
    last_run = last_run_of(tx, book)
    last_records = last_run.records if last_run else 0
    grown = NextRun(math.ceil(last_records * GROWTH), UsableGrew())
    full = NextRun(milestones.k_dense, ReachedK())
    if last_records >= full.usable:
        return grown
    if book.policy.train_from is TrainFrom.FULL:
        return full
    if last_records < milestones.k_kolmogorov:
        return NextRun(milestones.k_kolmogorov, EnoughForProvisional())
    return grown if grown.usable < full.usable else full


def due_because(tx: Session, book: Book, count: int) -> Message | None:
    """Return why the book should train now, with `count` usable records, if it should."""
    if not book.spec.parameters or must_wait(tx, book):
        return None
    next_run = next_automatic(tx, book)
    if count >= next_run.usable:
        return next_run.reason
    # Rules can keep a model up to date, but cannot bring about the first.
    last_run = last_run_of(tx, book) if book.policy.rules else None
    if last_run and usable.count_trainable(tx, book) >= GROWTH * last_run.trainable:
        return RuleVerdictsGrew()
    return None


def start_if_due(db: Database, book_id: int) -> None:
    """Queue a run if the schedule calls for one."""
    _start_if(db, book_id, due_because)


def start_if_outdated(db: Database, book_id: int, fewest_new: int) -> None:
    """Queue a run ahead of the schedule, if there are enough new records to learn from."""

    def outdated_because(tx: Session, book: Book, count: int) -> Message | None:
        last_run = last_run_of(tx, book)
        if last_run is None or book.policy.pinned or must_wait(tx, book):
            return None
        return ModelOutdated() if count >= last_run.records + fewest_new else None

    _start_if(db, book_id, outdated_because)


def _start_if(
    db: Database, book_id: int, because: Callable[[Session, Book, int], Message | None]
) -> None:
    """Queue a run if there is a reason, and nobody has queued one since that was found."""
    newest_run = select(func.max(Run.id)).filter_by(book_id=book_id)
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        counts = runs.Counts.of(tx, book)
        reason = because(tx, book, counts.usable)
        newest_id = tx.scalar(newest_run)
    if reason:
        with db.write() as tx:
            runs.lock(tx, book)
            now = tx.get_one(Book, book_id)
            if tx.scalar(newest_run) == newest_id and now.version == book.version:
                runs.request(tx, None, now, reason, counts=counts)


def must_wait(tx: Session, book: Book) -> bool:
    """Return True in the archive, during a run, rework or import, or if photos or rules hold it."""
    if (
        book.archived_at
        or runs.under_way(tx, book)
        or reworks.under_way(tx, book.id)
        or importing.half_done(tx, book.id)
    ):
        return True
    if stored_photos.hold_up_training(tx, book):
        return True
    return rules.share_of_verdicts(tx, book).excess > 0


def last_run_of(tx: Session, book: Book) -> Run | None:
    """Return the newest run on the book's present first target that no erasure has undone."""
    counted = select(Run).filter_by(
        book_id=book.id, target=book.spec.targets[0].key, erasure_id=None
    )
    return tx.scalar(counted.order_by(Run.id.desc()).limit(1))
