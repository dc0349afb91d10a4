"""Trains a book again, once, if its model comes from a release that trained less well."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages import Message
from taskbook.messages import schedule as messages
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.report import EDITION
from taskbook.services.books import usable
from taskbook.services.runs import runs, schedule, serving
from taskbook.tables import Book, Run, RunStatus

REASON = messages.TrainingImproved(edition=EDITION)

# Matches a finished run of today's edition. The first edition's reports may not name theirs.
_IS_CURRENT = func.coalesce(Run.report["edition"].as_integer(), 1) >= EDITION


def prospect(tx: Session, book: Book) -> Message | None:
    """Return what becomes of the serving model, or None unless an earlier release trained it."""
    serves = Run.id == serving.run_id(tx, book)
    if not tx.scalar(select(Run.id).where(serves, ~_IS_CURRENT)):
        return None
    if outcome := _outcome_of_retraining(tx, book):
        return outcome
    if book.policy.pinned:
        return messages.OldModelPinned()
    if usable.count_usable(tx, book) < FEWEST_GROUPS:
        return messages.OldModelLacksRecords(records=FEWEST_GROUPS)
    return messages.OldModelWaits()


def _outcome_of_retraining(tx: Session, book: Book) -> Message | None:
    """Return what came of training the book under today's edition, if that has been tried."""
    newest = select(Run.number).filter_by(book_id=book.id).order_by(Run.id.desc()).limit(1)
    if successor := tx.scalar(newest.where(_IS_CURRENT, Run.model_deleted_at.is_(None))):
        return messages.OldModelHasSuccessor(run=successor)
    unfinished = Run.status.in_([RunStatus.FAILED, RunStatus.CANCELLED])
    if tried := tx.scalar(newest.where(Run.reason == REASON, unfinished)):
        return messages.OldModelNotReplaced(run=tried)
    return None


def is_done(tx: Session, book: Book) -> bool:
    """Return True if the book will never be due: it has no earlier model, or has had its run."""
    finished = select(Run.id).filter_by(book_id=book.id, status=RunStatus.FINISHED)
    has_old_model = tx.scalar(finished.where(~_IS_CURRENT).limit(1)) is not None
    return not has_old_model or _outcome_of_retraining(tx, book) is not None


def is_due(tx: Session, book: Book) -> bool:
    """Return True if the book should train now.

    It waits until no book trains, so that a user's run is never behind more than one of these.
    """
    if tx.scalar(select(Run.id).where(Run.status.in_(runs.UNDER_WAY)).limit(1)):
        return False
    return prospect(tx, book) == messages.OldModelWaits() and not schedule.must_wait(tx, book)


def start_if_due(tx: Session, book: Book) -> None:
    """Queue the book's run if it is due. Of several workers that try at once, one does."""
    db.lock(tx, "editions")
    runs.lock(tx, book)
    book = tx.get_one(Book, book.id, populate_existing=True)
    if is_due(tx, book):
        runs.request(tx, None, book, REASON)
