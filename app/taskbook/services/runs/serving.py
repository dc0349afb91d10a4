"""Which model serves a book, and asking it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Forbidden, WrongState
from taskbook.messages.alerts import ModelPromoted
from taskbook.messages.answers import Decayed, NewerThanModel
from taskbook.messages.audit import Action
from taskbook.model import answer, notes
from taskbook.model.answer import Answer
from taskbook.model.bundle import Bundle
from taskbook.model.cases import applicable, check_case
from taskbook.model.network import Model
from taskbook.model.run_result import BundleRole
from taskbook.services.books import usable
from taskbook.services.events import alerts, audit, changes
from taskbook.services.events.audit import Actor
from taskbook.services.runs import live
from taskbook.spec import FieldRole, Target, Values
from taskbook.spec.bands import band_of
from taskbook.spec.series import Series
from taskbook.tables import Book, Promotion, Run, RunStatus, StoredBundle, StoredHeldAnswers

CACHED_BUNDLES = 16

# By a run's id and time. The time tells apart runs with one number in different databases.
_bundles: LRUCache[tuple[int, datetime], Bundle] = LRUCache(maxsize=CACHED_BUNDLES)
_bundles_lock = Lock()


@dataclass(frozen=True)
class Served:
    """A model, which may have been trained under an earlier version of its book."""

    run_id: int
    bundle: Bundle
    book: Book
    decay: Decayed | None  # What every answer warns of while the model does worse than promised.
    flattened: bool  # More records would gain next to nothing.

    @property
    def warns_provisional(self) -> bool:
        """True if people are told with each answer that the model is provisional."""
        return self.bundle.provisional and not self.flattened

    def answer(self, cases: Sequence[Values], explain: bool) -> list[Answer]:
        """Answer checked cases, or stored records of any version, in the book's own words."""
        costs = self.book.policy.costs
        form = self.book.spec
        answers = list(answer.answer(self.run_id, self.bundle, cases, explain, costs, form))
        for given in answers:
            self._put_in_words(given)
        return answers

    def in_todays_words(self, target: Target) -> Target:
        """Return one of the model's targets with the titles that the book now gives it."""
        today = self.book.spec.target(target.key)
        return target.retitled_like(today) if today else target

    def _put_in_words(self, given: Answer) -> None:
        """Add the warning of decay, each target's note, and the band of what is to be acted on."""
        policy = self.book.policy
        if self.decay:
            given.warnings.insert(0, self.decay)
            given.unsure = True
        for target in self.bundle.spec.targets:
            if target_answer := given.targets.get(target.key):
                costs = policy.costs.get(target.key, {})
                said = notes.on_answer(
                    self.in_todays_words(target), target_answer, costs, given.warnings
                )
                target_answer.note = " ".join(map(str, said))
                if target_answer.to_act_on is not None:
                    bands = policy.bands.get(target.key, [])
                    target_answer.band = band_of(bands, target_answer.to_act_on)

    def checked(self, values: Mapping[str, Any]) -> Values:
        """Return a case for the model, or refuse.

        It may have fields that the book has gained since the run, and lack those it has lost.
        """
        model_keys = self.bundle.spec.entered.keys()
        book_keys = self.book.spec.entered.keys()
        newer = book_keys - model_keys
        retired_as_gaps = dict.fromkeys(model_keys - book_keys)
        for_model = {key: value for key, value in values.items() if key not in newer}
        return check_case(self.bundle.spec, retired_as_gaps | for_model)

    def ask(self, values: Mapping[str, Any]) -> tuple[Values, Answer]:
        """Return a case as it was `checked`, and its answer."""
        case = self.checked(values)
        # The model does not read the context, but it may say why a parameter has no value.
        context = {
            key: value
            for key, value in values.items()
            if self.bundle.spec.roles.get(key) is not FieldRole.INPUT
        }
        [given] = self.answer([context | case], explain=True)
        given.warnings += [
            NewerThanModel(key=parameter.key)
            for parameter in self.book.spec.parameters
            if parameter.key in values
            and self.bundle.spec.roles.get(parameter.key) is not FieldRole.INPUT
        ]
        return applicable(self.bundle.spec, case), given


def promote(tx: Session, actor: Actor, run: Run) -> None:
    """Make a finished run the one that serves its book."""
    promotion = Promotion(book_id=run.book_id, run_id=run.id)
    tx.add(promotion)
    tx.flush()
    alerts.add(
        tx, run.book_id, ModelPromoted(promotion=promotion.id, run=run.number, records=run.records)
    )
    changes.note(tx, run.book_id)
    audit.log(tx, actor, Action.MODEL_PROMOTED, run.book_id, run=run.number)


def run_id(tx: Session, book: Book) -> int | None:
    """Return the id of the run that serves, or None if the book has no model yet."""
    serving_id: int | None = tx.scalar(_serving_run(book))
    return serving_id


def number_of(tx: Session, run_id: int) -> int:
    """Return what a run is called in its book."""
    return tx.execute(select(Run.number).filter_by(id=run_id)).scalar_one()


def _serving_run(book: Book) -> Select[int, datetime, bool]:
    columns = select(Run.id, Run.created_at, Run.flattened)
    promoted = columns.join(Promotion).where(Promotion.book_id == book.id)
    return promoted.where(Run.model_deleted_at.is_(None)).order_by(Promotion.id.desc()).limit(1)


def find(tx: Session, book: Book) -> Served | None:
    """Return the model that serves, or None if the book has none yet."""
    run = tx.execute(_serving_run(book)).first()
    if run is None:
        return None
    bundle = _cached_bundle(tx, run.id, run.created_at)
    return Served(run.id, bundle, book, live.decay_of(tx, book, run.id), run.flattened)


def served(tx: Session, book: Book) -> Served:
    """Return the model that serves, or refuse."""
    if current := find(tx, book):
        return current
    usable.require_inputs(book.spec)
    raise WrongState(
        f'"{book.title}" has no model yet. One trains when enough records are labelled.'
    )


def answers_cases(tx: Session, book: Book) -> bool:
    """Return True if a model serves, and takes the book's cases and not a series' windows."""
    current = find(tx, book)
    return current is not None and current.bundle.answers_cases


def for_cases(tx: Session, book: Book) -> Served:
    """Return the model that serves, or refuse unless it can be asked about a case."""
    current = served(tx, book)
    if not current.bundle.answers_cases and not book.series:
        raise WrongState(
            "The model that serves is for a series that the book no longer forecasts. "
            "An admin can train again, or serve an earlier run."
        )
    if not current.bundle.answers_cases:
        raise WrongState(
            "The model forecasts a series, and answers no single case. For the forecast, see "
            f"Ask → Series, GET /api/v1/books/{book.slug}/series, or taskbook series."
        )
    return current


def for_series(tx: Session, book: Book, series: Series) -> Served | None:
    """Return the model that serves, if it was trained on such windows as this series has."""
    current = find(tx, book)
    return current if current and series.has_windows_like(current.bundle.series) else None


def for_device(tx: Session, book: Book) -> Served:
    """Return the model for a device to keep, or refuse unless the book allows that."""
    if not book.policy.offline_answers:
        raise Forbidden("This book does not let devices keep its model.")
    return for_cases(tx, book)


def current_model(tx: Session, book: Book) -> Model | None:
    """Return the model that serves, if it takes values coded as the book's are today."""
    current = find(tx, book)
    return current.bundle.model if current and current.bundle.model.suits(book.spec) else None


def require_model(run: Run) -> None:
    """Refuse a run that has no model."""
    if run.status is not RunStatus.FINISHED:
        raise WrongState(f"Run {run.number} has no model, as it did not finish.")
    if run.expired:
        raise WrongState(
            f"The model of run {run.number} was deleted, to make room for newer runs. "
            "Choose a newer one, or train again."
        )
    if run.model_deleted_at:
        raise WrongState(
            f"The model of run {run.number} was deleted, as it learnt from a subject that was "
            "erased."
        )


def of_run(tx: Session, run: Run) -> Bundle:
    """Return the bundle with which a run answers, or refuse if it has none."""
    require_model(run)
    return _cached_bundle(tx, run.id, run.created_at)


def stored(tx: Session, run_id: int | None, role: BundleRole) -> Bundle | None:
    """Return one of a run's bundles, or None if there is no such run or bundle."""
    data = tx.scalar(select(StoredBundle.data).filter_by(run_id=run_id, role=role.value))
    return Bundle.from_bytes(data) if data else None


def delete_model(tx: Session, run: Run) -> None:
    """Delete a run's bundles and held answers."""
    tx.execute(delete(StoredBundle).filter_by(run_id=run.id))
    tx.execute(delete(StoredHeldAnswers).filter_by(run_id=run.id))
    run.model_deleted_at = clock.now()


def forget_deleted(tx: Session) -> None:
    """Drop from this process's memory the models that any process has deleted."""
    with _bundles_lock:
        is_cached = Run.id.in_([cached_id for cached_id, _ in _bundles])
    deleted = select(Run.id, Run.created_at).where(is_cached, Run.model_deleted_at.is_not(None))
    keys = [(run.id, run.created_at) for run in tx.execute(deleted)]
    with _bundles_lock:
        for key in keys:
            _bundles.pop(key, None)


@cached(_bundles, key=lambda tx, *key: key, lock=_bundles_lock)
def _cached_bundle(tx: Session, run_id: int, created_at: datetime) -> Bundle:
    forget_deleted(tx)  # This may be the replacement of one.
    if bundle := stored(tx, run_id, BundleRole.SERVING):
        return bundle
    raise WrongState("That run has no model.")
