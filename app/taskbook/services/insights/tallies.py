"""A book's counts, at a cost that does not grow with the book."""

from datetime import timedelta

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.services.books import usable
from taskbook.services.events import changes
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Result
from taskbook.services.labels import late_results, rules, second_looks
from taskbook.tables import Analysis, Book, Record

LARGE_BOOK = 20_000
# A count that no worker has renewed for this long is not shown in place of the true one.
OLDEST = timedelta(minutes=10)


class Tally(Result):
    """The counts that would be slow in a large book. `is_behind` if it has changed since."""

    kind = "tally"
    fresh_for = OLDEST / 2

    records: int
    usable: int
    settled: int
    waiting: int  # For a verdict.
    rule_excess: int
    second_looks: int
    overdue_results: int
    is_behind: bool = False


def count(tx: Session, book: Book) -> Tally:
    """Count the book now, however long it takes."""
    records = usable.count_records(tx, book)
    return Tally(
        records=records,
        usable=usable.count_usable(tx, book),
        settled=records - _count(tx, usable.in_book(book) & usable.OPEN),
        waiting=_count(tx, usable.to_judge(book)),
        rule_excess=rules.share_of_verdicts(tx, book).excess,
        second_looks=second_looks.count(tx, book),
        overdue_results=late_results.count_overdue(tx, book) if book.policy.fact_targets else 0,
    )


def _count(tx: Session, records: ColumnElement[bool]) -> int:
    return tx.execute(select(func.count(Record.id)).where(records)).scalar_one()


def is_kept(tx: Session, book: Book) -> bool:
    """Return True if the worker should keep the book's tally fresh.

    A book that has shrunk is counted once more, after which its stored tally is ignored.
    """
    stored = analyses.read(tx, book, Tally)
    return (stored is not None and stored.records > LARGE_BOOK) or is_large(tx, book)


def is_large(tx: Session, book: Book) -> bool:
    """Return True if the book has over `LARGE_BOOK` records, without counting them all."""
    first_ids = select(Record.id).where(usable.in_book(book)).limit(LARGE_BOOK + 1).subquery()
    return tx.execute(select(func.count()).select_from(first_ids)).scalar_one() > LARGE_BOOK


def recent(tx: Session, book: Book) -> Tally:
    """Return a small book's counts as they are now, and a large one's as last counted."""
    stored = tx.get(Analysis, (book.id, Tally.kind))
    if stored is None or not stored.document or clock.now() - stored.computed_at > OLDEST:
        return count(tx, book)
    tally = Tally.model_validate_json(stored.document)
    tally.is_behind = stored.changes != changes.count(tx, book.id)
    return tally if tally.records > LARGE_BOOK else count(tx, book)


def exact(tx: Session, book: Book) -> Tally:
    """Return the counts as they are now, from the stored tally if that is still true."""
    tally = recent(tx, book)
    return count(tx, book) if tally.is_behind else tally
