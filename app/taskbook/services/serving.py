"""Which model serves a book, and asking it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import WrongState
from taskbook.model import answer, coding
from taskbook.model.answer import Answer
from taskbook.model.bundle import Bundle
from taskbook.model.network import Model
from taskbook.services import alerts, audit
from taskbook.services.audit import Actor
from taskbook.spec import Spec, Values
from taskbook.tables import AlertKind, Book, Promotion, Run, StoredBundle


@dataclass(frozen=True)
class Served:
    """A model that may have been trained under an earlier version than the book's `spec`."""

    run_id: int
    bundle: Bundle
    spec: Spec

    def check(self, values: Mapping[str, Any]) -> Values:
        """Take the model's own parameters, and those that the book has gained since."""
        known = self.bundle.spec.entered
        newer = self.spec.entered.keys() - known.keys()
        retired = dict.fromkeys(known.keys() - self.spec.entered.keys())
        case = retired | {key: value for key, value in values.items() if key not in newer}
        return answer.check_case(self.bundle.spec, case)

    def of_record(self, values: Values) -> Answer:
        """Answer a stored record, whatever version it was entered under."""
        case = {
            one.key: values[one.key] for one in self.bundle.spec.parameters if one.key in values
        }
        return next(answer.answer(self.run_id, self.bundle, [case], explain=False))

    def ask(self, values: Mapping[str, Any]) -> Answer:
        [one] = answer.answer(self.run_id, self.bundle, [self.check(values)], explain=True)
        one.warnings += [
            f'"{parameter.key}" is newer than the model, which ignores it.'
            for parameter in self.spec.parameters
            if parameter.key in values and parameter.key not in self.bundle.spec.entered
        ]
        return one


def promote(tx: Session, actor: Actor, run: Run) -> None:
    promotion = Promotion(book_id=run.book_id, run_id=run.id)
    tx.add(promotion)
    tx.flush()
    text = f"Run {run.id} now serves. It learnt from {run.records:,} records."
    alerts.add(tx, run.book_id, AlertKind.MODEL_SERVING, str(promotion.id), text)
    audit.log(tx, actor, "model promoted", run.book_id, run=run.id)


def run_id(tx: Session, book: Book) -> int | None:
    own = select(Promotion.run_id).where(Promotion.book_id == book.id)
    return tx.scalar(own.order_by(Promotion.id.desc()).limit(1))


def served(tx: Session, book: Book) -> Served:
    newest = select(Run.id, Run.created_at).join(Promotion).where(Promotion.book_id == book.id)
    run = tx.execute(newest.order_by(Promotion.id.desc()).limit(1)).first()
    if run is None:
        raise WrongState(
            f'"{book.title}" has no model yet. One trains when enough records are labelled.'
        )
    return Served(run.id, _cached(tx, *run), book.spec)


def of_run(tx: Session, run: Run) -> Bundle:
    return _cached(tx, run.id, run.created_at)


def stored(tx: Session, run_id: int | None, role: str) -> Bundle | None:
    data = tx.scalar(select(StoredBundle.data).filter_by(run_id=run_id, role=role))
    return Bundle.from_bytes(data) if data else None


def current_model(tx: Session, book: Book) -> Model | None:
    """Return the model that serves, if it takes values coded as the book's are today."""
    model = served(tx, book).bundle.model if run_id(tx, book) else None
    return model if model and coding.layout(model.heads.spec) == coding.layout(book.spec) else None


# The time tells apart runs with one number in different databases.
@cached(LRUCache(maxsize=16), key=lambda tx, *key: key, lock=Lock())
def _cached(tx: Session, run_id: int, created_at: datetime) -> Bundle:
    if bundle := stored(tx, run_id, "serving"):
        return bundle
    raise WrongState(f"Run {run_id} has no model, as it did not finish.")
