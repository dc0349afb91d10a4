"""Deleting the models and datasets of a book's older runs. Every report stays."""

from dataclasses import dataclass

from sqlalchemy import exists, func, or_, select, update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages.audit import Action
from taskbook.model.recipe import CLASSIC_RECIPES
from taskbook.services.datasets import stored
from taskbook.services.events import audit, changes
from taskbook.services.events.audit import Actor
from taskbook.services.jobs import pieces, queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import follow_ups, runs, serving
from taskbook.tables import (
    Book,
    Job,
    LargeValue,
    Promotion,
    Run,
    StoredBundle,
    StoredDataset,
    StoredHeldAnswers,
)

JOB = "old models"
# As many as the takeover's page follows from cycle to cycle.
RECENT_MODELS = 12
# The one that serves, and the one that a rollback would most likely go back to.
LAST_SERVED = 2


@dataclass(frozen=True)
class Spared:
    """The runs whose model and dataset are kept only because an admin has yet to agree."""

    runs: int
    size: int  # In bytes.


def _needed(tx: Session, book_id: int) -> set[int]:
    """Return the ids of the book's runs that keep whatever they have."""
    newest_first = select(Run.id).filter_by(book_id=book_id).order_by(Run.id.desc())
    with_model = newest_first.where(runs.HAS_MODEL)
    last_served = (
        select(Promotion.run_id)
        .join(Run)
        .where(Promotion.book_id == book_id, runs.HAS_MODEL)
        .group_by(Promotion.run_id)
        .order_by(func.max(Promotion.id).desc())
    )
    is_followed = exists().where(Job.kind == follow_ups.JOB, Job.item_id == Run.id)
    kept = [
        newest_first.limit(RECENT_MODELS),  # Also one that failed, or is under way.
        with_model.limit(RECENT_MODELS),
        last_served.limit(LAST_SERVED),
        # `retiring` deletes the model of a marked run, and its erasure waits for that.
        with_model.where(is_followed | Run.erasure_id.is_not(None)),
        # What a run would resume from.
        *(newest_first.where(runs.is_finished_with(name)).limit(1) for name in CLASSIC_RECIPES),
    ]
    return {run_id for query in kept for run_id in tx.scalars(query)}


def _old(tx: Session, book_id: int, spared: bool) -> list[int]:
    """Return the ids of the runs that have a dataset, and perhaps a model, that nothing needs."""
    holding = select(Run.id).filter_by(book_id=book_id, spared=spared).join(StoredDataset)
    run_ids = set(tx.scalars(holding))
    return sorted(run_ids - _needed(tx, book_id)) if run_ids else []


def spared(tx: Session, book: Book) -> Spared | None:
    """Return what would be deleted if an admin agreed, or None if nothing would."""
    run_ids = _old(tx, book.id, spared=True)
    if not run_ids:
        return None
    is_its = or_(LargeValue.id == StoredDataset.whole_id, LargeValue.id == StoredDataset.sample_id)
    sums = [
        select(func.sum(LargeValue.size)).where(is_its, StoredDataset.run_id.in_(run_ids)),
        *(
            select(func.sum(func.length(table.data))).where(table.run_id.in_(run_ids))
            for table in (StoredBundle, StoredHeldAnswers)
        ),
    ]
    return Spared(len(run_ids), sum(int(tx.scalar(query) or 0) for query in sums))


def agree(tx: Session, actor: Actor, book: Book) -> None:
    """Let the runs from an earlier release expire like any other. A repeat changes nothing."""
    runs.lock(tx, book)
    sparing = update(Run).filter_by(book_id=book.id, spared=True).values(spared=False)
    if tx.scalars(sparing.returning(Run.id)).all():
        queue.add(tx, JOB, book.id)
        audit.log(tx, actor, Action.OLD_MODELS_GIVEN_UP, book.id)


# After a failure, the book's next run tries again.
@registry.register(JOB, Lane.ANALYSIS, on_failure=lambda tx, book_id, cause: None)
def delete_old(db: Database, book_id: int) -> None:
    """Delete the models and datasets that nothing needs, a run at a time."""
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        run_ids = _old(tx, book_id, spared=False)
    for run_id in run_ids:
        with db.read() as tx:
            remembered = stored.former(tx, run_id)
        with db.write() as tx:
            runs.lock(tx, book)
            if run_id in _needed(tx, book_id):
                continue  # It has just been put into service.
            stored.let_go(tx, remembered)
            if run := tx.scalar(select(Run).where(Run.id == run_id, runs.HAS_MODEL)):
                serving.delete_model(tx, run)
                run.expired = True
            changes.note(tx, book_id)
        pieces.sweep(db)
