"""Replacing, and then deleting, the models that learnt from an erased subject.

Such a run is **marked** with its erasure. Its model goes at once, unless it serves. The one that
serves goes when a new one is ready or, if it is pinned or training fails, when an admin says so.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from taskbook.errors import Refusal, WrongState
from taskbook.messages.alerts import ErasureWaits
from taskbook.messages.audit import Action
from taskbook.messages.schedule import SubjectErased
from taskbook.model.recipe import Recipe
from taskbook.model.report import Report
from taskbook.services.books import books
from taskbook.services.events import alerts, audit, changes
from taskbook.services.events.audit import Actor
from taskbook.services.jobs import pieces
from taskbook.services.runs import follow_ups, predictions, runs, serving
from taskbook.tables import Analysis, Book, Erasure, Run


@dataclass(frozen=True)
class HeldModel:
    """A marked run that still serves, and what could take its place."""

    run: Run
    pinned: bool
    replacement: Run | None  # The newest that was trained since the erasure.
    under_way: Run | None


def held(tx: Session, book: Book) -> HeldModel | None:
    """Return the serving model if it learnt from an erased subject."""
    serving_id = serving.run_id(tx, book)
    run = tx.get_one(Run, serving_id) if serving_id else None
    if run is None or run.erasure_id is None:
        return None
    erased_at = tx.get_one(Erasure, run.erasure_id).created_at
    newest = _newest_unmarked(tx, book)
    replacement = newest if newest and newest.created_at >= erased_at else None
    return HeldModel(run, book.policy.pinned, replacement, runs.under_way(tx, book))


def to_delete(tx: Session, book: Book) -> Sequence[Run]:
    """Return the marked runs that still have a model."""
    marked = select(Run).where(Run.book_id == book.id, Run.erasure_id.is_not(None))
    return tx.scalars(marked.where(runs.HAS_MODEL).order_by(Run.id)).all()


def with_heirs(tx: Session, book: Book, run_ids: Collection[int]) -> list[Run]:
    """Return the unmarked runs with a model that are among these, or resumed from their weights."""
    return [run for run in _learnt(tx, book, run_ids) if not run.expired]


def _learnt(tx: Session, book: Book, run_ids: Collection[int]) -> list[Run]:
    """Like `with_heirs`, but also those whose model has expired."""
    found = []
    last_is_found: dict[str, bool] = {}  # By network.
    for finished in reversed(runs.finished(tx, book)):
        network = finished.recipe.recipe
        inherits = finished.recipe.resume and last_is_found.get(network, False)
        last_is_found[network] = inherits or finished.run.id in run_ids
        if last_is_found[network] and finished.run.erasure_id is None:
            found.append(finished.run)
    return found


def stop_training(tx: Session, actor: Actor, book: Book) -> Run | None:
    """Cancel and return the run under way, which could freeze the subject or be judged by it."""
    runs.lock(tx, book)
    if run := runs.under_way(tx, book):
        with suppress(WrongState):  # It has ended this moment, and is treated like the others.
            return runs.cancel(tx, actor, book, run.id)
        tx.expire(run)
    return None


def begin(
    tx: Session, actor: Actor, erasure: Erasure, run_ids: Collection[int], stopped: Run | None
) -> None:
    """Mark these runs, train again, and delete the models that can go now.

    `stopped` is from `stop_training`. With too few records to train on, an unpinned model goes too.
    """
    book = tx.get_one(Book, erasure.book_id, populate_existing=True)
    for run in _learnt(tx, book, run_ids):
        follow_ups.drop(tx, run.id)
        run.erasure_id = erasure.id
        if run.expired:
            _forget_records(tx, run)
    erasure.in_pieces = pieces.drop_loose(tx, book.id)
    model = held(tx, book)
    if stopped:
        stopped.erasure_id = erasure.id
        _train_like(tx, actor, book, stopped)
    elif model and not model.replacement:
        _train_like(tx, actor, book, model.run)
    if model and not model.pinned:
        release(tx, actor, book)
    else:
        advance(tx, actor, book)


def _train_like(tx: Session, actor: Actor, book: Book, run: Run) -> None:
    """Queue a run from scratch: by that run's recipe if it still suits, else by the default."""
    for recipe in (runs.recipe_of(run).model_copy(update={"resume": False}), Recipe()):
        with suppress(Refusal):
            runs.request(tx, actor, book, SubjectErased(), recipe)
            return


def release(tx: Session, actor: Actor, book: Book) -> None:
    """Unpin the held model. It goes now, unless its replacement is still being trained."""
    book = books.locked(tx, book)
    runs.lock(tx, book)
    model = held(tx, book)
    if model is None:
        raise WrongState("The model that serves did not learn from an erased subject.")
    if model.pinned:
        books.store_policy(tx, actor, book, {"pinned": False})
    if not model.replacement and not model.under_way:
        if earlier := _newest_unmarked(tx, book):
            serving.promote(tx, actor, earlier)
        _delete_model(tx, actor, model.run)
    advance(tx, actor, book)


def advance(tx: Session, actor: Actor, book: Book) -> None:
    """Let a ready replacement serve, and delete every marked model that does not. Safe to repeat.

    If the held model can go no further by itself, the admins are alerted.
    """
    runs.lock(tx, book)
    book = tx.get_one(Book, book.id, populate_existing=True)
    if model := held(tx, book):
        if model.replacement and not model.pinned:
            serving.promote(tx, actor, model.replacement)
        elif model.pinned or not model.under_way:
            alerts.add(tx, book.id, ErasureWaits(run=model.run.number, pinned=model.pinned))
    serving_id = serving.run_id(tx, book)
    for run in to_delete(tx, book):
        if run.id != serving_id:
            _delete_model(tx, actor, run)


def _newest_unmarked(tx: Session, book: Book) -> Run | None:
    unmarked = select(Run).filter_by(book_id=book.id, erasure_id=None).where(runs.HAS_MODEL)
    return tx.scalar(unmarked.order_by(Run.id.desc()).limit(1))


def _delete_model(tx: Session, actor: Actor, run: Run) -> None:
    """Delete a run's bundles, and what was worked out with them. Its scores stay."""
    changes.begin_erasure(tx, run.book_id)
    tx.execute(delete(Analysis).filter_by(book_id=run.book_id))
    _forget_records(tx, run)
    serving.delete_model(tx, run)
    tx.execute(
        update(Erasure)
        .filter_by(id=run.erasure_id)
        .values(deleted_at=run.model_deleted_at, in_pages=True, in_log=True)
    )
    audit.log(tx, actor, Action.MODEL_DELETED, run.book_id, run=run.number)


def _forget_records(tx: Session, run: Run) -> None:
    """Take away what a run says of single records, and the rare levels that its report names."""
    predictions.hide(tx, run)
    emptied = Report.model_validate(run.report).model_copy(
        update={"diagnostics": {}, "unlearnt": [], "outlying_values": {}}
    )
    run.report = emptied.model_dump()
