"""The job that trains a run: freeze the dataset, train, and store the result."""

from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.messages.alerts import RunFailed
from taskbook.messages.audit import Action
from taskbook.messages.training import EarlierModelPinned
from taskbook.model.dataset import Dataset
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.report import Progress, Report
from taskbook.model.run_result import BundleRole, RunResult
from taskbook.services.books.usable import Milestones
from taskbook.services.datasets import datasets, stored
from taskbook.services.events import alerts, audit, changes
from taskbook.services.jobs import registry
from taskbook.services.jobs.leases import LeaseLost
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import reworks
from taskbook.services.runs import (
    expiry,
    follow_ups,
    outliers,
    predictions,
    retiring,
    runs,
    serving,
    stored_photos,
)
from taskbook.services.runs.progress import ProgressWriter
from taskbook.tables import Book, Run, RunStatus, StoredBundle, StoredHeldAnswers

if TYPE_CHECKING:
    from taskbook.training.pipeline import TrainingConfig
    from taskbook.training.rival import Rival

# A killed run is tried twice more, at once.
RETRY_AFTER = (timedelta(), timedelta())


def _under_way(tx: Session, run_id: int) -> Run | None:
    """Return the run, locked, unless it has ended."""
    run = select(Run).where(Run.id == run_id, Run.status.in_(runs.UNDER_WAY))
    return tx.scalar(run.with_for_update())


def _mark_running(tx: Session, run_id: int) -> None:
    if run := _under_way(tx, run_id):
        run.status = RunStatus.RUNNING
        run.attempt += 1
        run.progress = None


def _mark_queued(tx: Session, run_id: int, cause: Message | None) -> None:
    if run := _under_way(tx, run_id):
        run.status = RunStatus.QUEUED
        run.progress = None
        if cause:
            _note_failure(tx, run, cause)


def _mark_failed(tx: Session, run_id: int, cause: Message) -> None:
    if run := _under_way(tx, run_id):
        run.status = RunStatus.FAILED
        run.ended_at = clock.now()
        _note_failure(tx, run, cause)
        alerts.add(tx, run.book_id, RunFailed(run=run.number, cause=cause))
        changes.note(tx, run.book_id)


def _note_failure(tx: Session, run: Run, cause: Message) -> None:
    run.failure = cause
    audit.log(tx, None, Action.ATTEMPT_FAILED, run.book_id, reason=cause, run=run.number)


@registry.register(
    runs.JOB,
    Lane.TRAINING,
    retry_after=RETRY_AFTER,
    on_start=_mark_running,
    on_requeue=_mark_queued,
    on_failure=_mark_failed,
)
def train(db: Database, run_id: int) -> None:
    """Carry out one attempt at a run."""
    with db.read() as tx:
        run = tx.get_one(Run, run_id)
    # Or else an earlier process stored the result, and died before it could end the job.
    if run.status is RunStatus.RUNNING:
        _train_and_store(db, run)
    # Apart from the result, as an erasure takes the same locks in the other order.
    with db.write() as tx:
        book = tx.get_one(Book, run.book_id)
        if retiring.to_delete(tx, book):
            retiring.advance(tx, None, book)
    expiry.delete_old(db, run.book_id)


def _train_and_store(db: Database, run: Run) -> None:
    with ProgressWriter(db, run.id) as progress:
        data = _frozen_dataset(db, run, progress)
        # Only now, as it loads torch, which the web process must never do.
        from taskbook.training import pipeline

        with db.read() as tx:
            config = _config(db, tx, tx.get_one(Run, run.id), data)
        result = pipeline.train(data, config, progress.report)
        predictions.write(db, run, data, result)
    with db.write() as tx:
        _finish(tx, run.id, data, result)


def _config(db: Database, tx: Session, run: Run, data: Dataset) -> "TrainingConfig":
    from taskbook.training.pipeline import TrainingConfig

    book = tx.get_one(Book, run.book_id)
    recipe = runs.recipe_of(run)
    resumed_id = runs.to_resume(tx, book, recipe, data.spec) if recipe.resume else None
    # A model that learnt from an erased subject must go, however well it scores.
    rival_id = None if retiring.held(tx, book) else serving.run_id(tx, book)
    return TrainingConfig(
        recipe=recipe,
        provisional=run.provisional,
        cycle_seconds=runs.cycle_seconds(tx, book),
        rival=_rival(db, tx, tx.get_one(Run, rival_id)) if rival_id else None,
        start=serving.stored(tx, resumed_id, BundleRole.START),
        scoring_start=serving.stored(tx, resumed_id, BundleRole.SCORING_START),
    )


def _rival(db: Database, tx: Session, run: Run) -> "Rival":
    from taskbook.training.rival import Rival

    def load_dataset() -> Dataset | None:
        with db.read() as later:
            return datasets.find(later, run.id)

    return Rival(
        bundle=serving.of_run(tx, run),
        scorer=serving.stored(tx, run.id, BundleRole.SCORER),
        recipe=runs.recipe_of(run),
        winner=Report.model_validate(run.report).winner,
        load_dataset=load_dataset,
    )


def _frozen_dataset(db: Database, run: Run, progress: ProgressWriter) -> Dataset:
    """Return the run's dataset. The first attempt freezes it; a later one trains on the same."""
    with db.read() as tx:
        if (earlier := datasets.find(tx, run.id)) is not None:
            return earlier
    stored_photos.read_for_run(db, run.book_id, lambda at: progress.report(Progress(stage=at)))
    progress.report(Progress())
    with reworks.read_when_done(db, run.book_id) as tx:
        data = datasets.freeze(tx, tx.get_one(Book, run.book_id), runs.recipe_of(run).tolerance)
    records = data.usable_count
    if records < FEWEST_GROUPS:
        raise Invalid(f"Only {records} usable records were left when the run began.")
    written = stored.write(db, run, data)
    provisional = records < Milestones.of(data.spec).k_dense
    with db.write() as tx:
        tx.execute(
            update(Run).filter_by(id=run.id).values(records=records, provisional=provisional)
        )
        stored.keep(tx, written)
    return data


def _finish(tx: Session, run_id: int, data: Dataset, result: RunResult) -> None:
    """Store a run's result, and let its model serve unless it is held back."""
    run = _under_way(tx, run_id)
    if run is None:
        raise LeaseLost
    book = tx.get_one(Book, run.book_id)
    report = outliers.with_values(result.report, data)
    if book.policy.pinned and not report.held_back:
        report = report.model_copy(update={"held_back": EarlierModelPinned()})
    run.status = RunStatus.FINISHED
    run.ended_at = clock.now()
    run.failure = None
    run.progress = None
    run.report = report.model_dump()
    for role, bundle in result.bundles.items():
        tx.add(StoredBundle(run_id=run.id, role=role.value, data=bundle.to_bytes()))
    if result.held_answers:
        tx.add(StoredHeldAnswers(run_id=run.id, data=result.held_answers.to_bytes()))
    predictions.show(tx, run)
    audit.log(tx, None, Action.RUN_FINISHED, run.book_id, run=run.number)
    changes.note(tx, run.book_id)
    outliers.alert(tx, book, run, report)
    if not report.held_back:
        serving.promote(tx, None, run)
    follow_ups.request(tx, run, report)
