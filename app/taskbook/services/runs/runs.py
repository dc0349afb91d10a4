"""Asking for a training run, by hand or by the schedule, and following it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, and_, select, true, update
from sqlalchemy.orm import Session, defer

from taskbook import clock, db
from taskbook.db import documents
from taskbook.errors import NotFound, WrongState
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.messages.schedule import StartedByHand
from taskbook.messages.training import AnalysesWait
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.recipe import Recipe
from taskbook.model.report import Progress, Report, Score
from taskbook.services.books import usable
from taskbook.services.books.usable import Milestones
from taskbook.services.datasets import datasets, later_readings
from taskbook.services.events import audit, changes
from taskbook.services.events.audit import Actor
from taskbook.services.jobs import queue
from taskbook.services.runs import serving, stored_photos
from taskbook.services.runs.levels import JudgedCurve
from taskbook.spec import Spec
from taskbook.tables import Book, Run, RunStatus

JOB = "run"
UNDER_WAY = (RunStatus.QUEUED, RunStatus.RUNNING)
HAS_MODEL = (Run.status == RunStatus.FINISHED) & Run.model_deleted_at.is_(None)


class FinishedRun(NamedTuple):
    run: Run
    report: Report

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.run)

    @property
    def progress(self) -> Progress:
        """That of the analyses that follow it."""
        return progress_of(self.run)

    @property
    def curve(self) -> JudgedCurve:
        return JudgedCurve.of(self.report)

    @property
    def score(self) -> Score | None:
        """Its score on what was then the book's first target."""
        return self.report.scores.get(self.run.target)


class Counts(NamedTuple):
    """What a new run would have. It is slow to count, so is best done before a write."""

    usable: int
    trainable: int

    @classmethod
    def of(cls, tx: Session, book: Book) -> Self:
        return cls(usable.count_usable(tx, book), usable.count_trainable(tx, book))


def report_of(run: Run) -> Report | None:
    """Return the run's report, or None unless it has finished."""
    return Report.model_validate(run.report) if run.report else None


def progress_of(run: Run) -> Progress:
    """Return how far the run has come or, if it has finished, the analyses that follow it."""
    if run.status is RunStatus.FINISHED and not run.progress:
        return Progress(stage=AnalysesWait())
    return Progress.model_validate(run.progress or {})


def recipe_of(run: Run) -> Recipe:
    return Recipe.model_validate(run.recipe)


def finished(tx: Session, book: Book, *which: ColumnElement[bool]) -> list[FinishedRun]:
    """Return the finished runs, newest first, with reports as `with_reports` gives them."""
    return [FinishedRun(run, report) for run, report in with_reports(tx, book, *which) if report]


def with_reports(
    tx: Session, book: Book, *which: ColumnElement[bool], limit: int | None = None
) -> list[tuple[Run, Report | None]]:
    """Return the book's runs, newest first, each with its report if it has finished.

    These lack their `diagnostics`, which are most of a report. `report_of` gives the whole.
    """
    query = select(Run, documents.without(tx, Run.report, "diagnostics")).options(defer(Run.report))
    newest = query.where(Run.book_id == book.id, *which).order_by(Run.id.desc()).limit(limit)
    return [
        (run, Report.model_validate(report | {"diagnostics": {}}) if report else None)
        for run, report in tx.execute(newest)
    ]


def is_before(run_id: int | None) -> ColumnElement[bool]:
    """Match the runs that are older than this one, or with None all."""
    return Run.id < run_id if run_id else true()


def is_finished_with(recipe_name: str) -> ColumnElement[bool]:
    return and_(Run.status == RunStatus.FINISHED, Run.recipe["recipe"].as_string() == recipe_name)


def to_resume(tx: Session, book: Book, recipe: Recipe, spec: Spec) -> int:
    """Return the newest run of the same network, provided that its weights still fit the book."""
    same_network = select(Run).where(Run.book_id == book.id, is_finished_with(recipe.recipe))
    run = tx.scalar(same_network.order_by(Run.id.desc()).limit(1))
    if run is None:
        raise WrongState("This network has no earlier run to continue from. Start afresh.")
    if run.erasure_id:
        raise WrongState(f"Run {run.number} learnt from a subject that was erased. Start afresh.")
    if not serving.of_run(tx, run).model.can_resume_on(spec):
        raise WrongState(f"The book's fields have changed since run {run.number}. Start afresh.")
    return run.id


def of_book(tx: Session, book: Book) -> Sequence[Run]:
    """Return all the book's runs, newest first. A report is fetched only if it is read."""
    newest_first = select(Run).where(Run.book_id == book.id).order_by(Run.id.desc())
    return tx.scalars(newest_first.options(defer(Run.report))).all()


def numbers(tx: Session, book: Book) -> dict[int, int]:
    """Return what each of the book's runs is called, by its id."""
    return dict(tx.execute(select(Run.id, Run.number).filter_by(book_id=book.id)).all())


def cycle_seconds(tx: Session, book: Book) -> float | None:
    """Return the book's unit of training time, which its first finished run sets."""
    reports = select(Run.report).filter_by(book_id=book.id, status=RunStatus.FINISHED)
    first = tx.scalar(reports.order_by(Run.id).limit(1))
    return Report.model_validate(first).cycle_seconds if first else None


def find(tx: Session, book: Book, run_id: int | None) -> Run | None:
    """Return the run with this id, if it is the book's."""
    run = tx.get(Run, run_id) if run_id else None
    return run if run and run.book_id == book.id else None


def get(tx: Session, book: Book, run_id: int) -> Run:
    """Return one of the book's runs, or refuse."""
    run = find(tx, book, run_id)
    if run is None:
        raise NotFound("The book has no such run.")
    return run


def under_way(tx: Session, book: Book) -> Run | None:
    """Return the run that is queued or running. A book has at most one."""
    return tx.scalar(select(Run).where(Run.book_id == book.id, Run.status.in_(UNDER_WAY)))


def would_repeat(tx: Session, run: Run, recipe: Recipe) -> bool:
    """Return True if a new run by this recipe would do just what this one has done."""
    if run.status is not RunStatus.FINISHED or recipe_of(run) != recipe or recipe.resume:
        return False
    book = tx.get_one(Book, run.book_id)
    if stored_photos.hold_up_training(tx, book):
        return False
    today = datasets.freeze(tx, book, recipe.tolerance)
    return today.to_bytes() == datasets.frozen(tx, run.id).to_bytes()


def lock(tx: Session, book: Book) -> None:
    """Keep others from starting a run of this book until the transaction ends."""
    db.lock(tx, f"runs {book.id}")


def request(
    tx: Session,
    actor: Actor,
    book: Book,
    reason: Message | None = None,
    recipe: Recipe | None = None,
    counts: Counts | None = None,
) -> Run:
    """Queue a run, or return the one that is under way already, if its recipe is the same."""
    reason = reason or StartedByHand()
    recipe = recipe or Recipe()
    usable.require_inputs(book.spec)
    lock(tx, book)
    if run := under_way(tx, book):
        if recipe_of(run) != recipe:
            raise WrongState(f"Run {run.number} is under way. Wait for it, or cancel it.")
        return run
    count, trainable = counts or Counts.of(tx, book)
    target = book.spec.targets[0]
    if count < FEWEST_GROUPS:
        raise WrongState(
            f'Training needs at least {FEWEST_GROUPS} records with a verdict on "{target.name}", '
            f"and the book has {count}. Label more records first."
        )
    recipe.check_suits(book.trained_spec, count)
    if recipe.resume:
        to_resume(tx, book, recipe, book.trained_spec)
    run = Run(
        recipe=recipe.model_dump(),
        book_id=book.id,
        status=RunStatus.QUEUED,
        reason=reason,
        target=target.key,
        records=count,
        trainable=trainable,
        provisional=count < Milestones.of(book.trained_spec).k_dense,
    )
    tx.add(run)
    tx.flush()
    queue.add(tx, JOB, run.id)
    audit.log(tx, actor, Action.RUN_QUEUED, book.id, run=run.number, reason=reason)
    return run


def request_by_hand(
    database: db.Database, actor: Actor, book: Book, recipe: Recipe | None = None
) -> Run:
    """Like `request`, but first give a series the facts of its newest readings.

    A worker states them only in its own time, and until then they would not count.
    """
    later_readings.state_facts(database, book.id)
    with database.read() as tx:
        counts = Counts.of(tx, tx.get_one(Book, book.id))
    with database.write() as tx:
        return request(tx, actor, tx.get_one(Book, book.id), recipe=recipe, counts=counts)


def cancel(tx: Session, actor: Actor, book: Book, run_id: int) -> Run:
    """End a run that is under way. Its process finds its lease gone, and stops."""
    queue.cancel(tx, JOB, get(tx, book, run_id).id)
    stopping = update(Run).where(Run.id == run_id, Run.status.in_(UNDER_WAY))
    run: Run | None = tx.scalar(
        stopping.values(status=RunStatus.CANCELLED, ended_at=clock.now()).returning(Run)
    )
    if run is None:
        raise WrongState(f"Run {serving.number_of(tx, run_id)} has ended already.")
    changes.note(tx, book.id)
    audit.log(tx, actor, Action.RUN_CANCELLED, book.id, run=run.number)
    return run
