"""The job that adds the slow analyses to the report of a run that has finished.

Whatever becomes of it, the run stays finished and its model serves as before.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message
from taskbook.model.report import FollowUp, Report
from taskbook.services.datasets import datasets
from taskbook.services.events import changes
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import flattening, runs, serving
from taskbook.services.runs.progress import ProgressWriter
from taskbook.tables import Book, Run

JOB = "follow-up"


def request(tx: Session, run: Run, report: Report) -> None:
    """Queue what is to follow a run. Earlier runs that wait to measure the same need not."""
    if not report.to_follow:
        return
    if FollowUp.LEARNING_CURVE in report.to_follow:
        flattening.carry_over(tx, run)
        for earlier in runs.finished(tx, tx.get_one(Book, run.book_id)):
            is_alike = earlier.report.to_follow == [FollowUp.LEARNING_CURVE]
            if is_alike and earlier.run.id != run.id:
                drop(tx, earlier.run.id)
    queue.add(tx, JOB, run.id)


def drop(tx: Session, run_id: int) -> None:
    """Give up what was to follow a run. If it is under way, its process can store nothing."""
    queue.cancel(tx, JOB, run_id)
    _end(tx, run_id)


def _mark_waiting(tx: Session, run_id: int, cause: Message | None) -> None:
    tx.get_one(Run, run_id).progress = None


def _mark_failed(tx: Session, run_id: int, cause: Message) -> None:
    _end(tx, run_id, follow_up_failure=cause)


@registry.register(JOB, Lane.FOLLOW_UP, on_requeue=_mark_waiting, on_failure=_mark_failed)
def analyse(db: Database, run_id: int) -> None:
    """Work out what is to follow a run, from its dataset, bundle and report."""
    with db.read() as tx:
        run = tx.get_one(Run, run_id)
        report = runs.report_of(run)
        if report is None or not report.to_follow:
            return
        data = datasets.frozen(tx, run_id)
        bundle = serving.of_run(tx, run)
    with ProgressWriter(db, run_id) as progress:
        # Only now, as it loads torch, which the web process must never do.
        from taskbook.training import follow_up

        found = follow_up.analyse(data, runs.recipe_of(run), bundle, report, progress.report)
    with db.write() as tx:
        _end(tx, run_id, learning=found.learning, head_start=found.head_start)
        flattening.judge(tx, tx.get_one(Run, run_id), data.spec)


def _end(tx: Session, run_id: int, **results: object) -> None:
    """Add these to the run's report, after which nothing is to follow."""
    locked = select(Run).filter_by(id=run_id).with_for_update()
    run = tx.scalars(locked.execution_options(populate_existing=True)).one()
    report = runs.report_of(run)
    if report and report.to_follow:
        run.report = report.model_copy(update={**results, "to_follow": []}).model_dump()
        run.progress = None
        changes.note(tx, run.book_id)
