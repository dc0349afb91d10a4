"""Settled records with which the model strongly disagrees, offered to experts again."""

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.books import usable
from taskbook.services.books.usable import STANDING
from taskbook.services.labels import queue
from taskbook.services.records.table import VERY_LARGE_MISS
from taskbook.tables import Book, Label, Prediction, Record, Source, User, Verdict


def claim_next(db: Database, book: Book, user: User) -> Record | None:
    """Claim the settled record with which the model most strongly disagrees, if there is one."""
    with db.read() as tx:
        record = tx.scalar(_second_looks(book).order_by(Prediction.miss.desc()).limit(1))
    if record:
        with db.write() as tx:
            queue.lock(tx, book)
            queue.claim(tx, user, record)
    return record


def count(tx: Session, book: Book) -> int:
    """Return how many records wait for a second look."""
    counting = _second_looks(book).with_only_columns(func.count(Record.id.distinct()))
    return tx.execute(counting).scalar_one()


def _second_looks(book: Book) -> Select[Record]:
    """Select a record once for each target on which the model strongly disagrees with people."""
    its_verdict = (Verdict.record_id == Record.id) & (Verdict.target == Prediction.target)
    has_had_one = exists().where(STANDING, Label.second_look, Label.target == Prediction.target)
    return (
        select(Record)
        .join(Prediction, Prediction.record_id == Record.id)
        .join(Verdict, its_verdict)
        .where(Prediction.is_shown(book.id), Prediction.miss > VERY_LARGE_MISS, ~has_had_one)
        .where(usable.in_sample(book), Verdict.source.in_([Source.EXPERT, Source.PANEL]))
    )
