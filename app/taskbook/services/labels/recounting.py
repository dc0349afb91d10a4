"""The job that an upgrade queues, to drop the votes that "Cannot tell" had left counting."""

import logging
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message
from taskbook.services.books.usable import STANDING
from taskbook.services.jobs import registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import verdicts, waiting
from taskbook.services.labels.verdicts import RecordTarget
from taskbook.tables import Book, Label, Record, Source

log = logging.getLogger(__name__)


def _log_failure(tx: Session, book_id: int, cause: Message) -> None:
    log.error("The votes of book %s could not be counted again: %s", book_id, cause)


@registry.register("recount", Lane.ANALYSIS, on_failure=_log_failure)
def recount(db: Database, book_id: int) -> None:
    """Decide again on each target where an expert has replaced their vote by "Cannot tell"."""
    answers = (
        select(Label.record_id, Label.target, Label.user_id)
        .join(Record, STANDING)
        .where(Record.book_id == book_id, Label.source == Source.EXPERT)
    )
    withdrawn = answers.where(Label.value.is_(None)).intersect(
        answers.where(Label.value.is_not(None), verdicts.REPLACED)
    )
    with db.read() as tx:
        which = sorted({(record_id, key) for record_id, key, _ in tx.execute(withdrawn)})

    def settle(tx: Session, part: Sequence[RecordTarget]) -> None:
        book = tx.get_one(Book, book_id)
        waiting.lock(tx, book)
        verdicts.lock(tx, {record_id for record_id, _ in part})
        verdicts.settle(tx, book, set(part))

    slicing.work_through(db, which, settle)
