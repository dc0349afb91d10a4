"""Results about a book that take too long for a request: stored, and renewed when it changes."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, incidental, upsert
from taskbook.messages import Message
from taskbook.services.events import changes
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane, Perform
from taskbook.tables import Analysis, Book

# An analysis rests this many times as long as it took, so that a busy book cannot hog a core.
REST_FACTOR = 10
# One that has failed counts as having taken this long, and so rests a minute.
SECONDS_OF_A_FAILURE = 6


class Result(BaseModel):
    """The base of what an analysis stores. `kind` also names its job."""

    kind: ClassVar[str]
    # For a result that can go stale while the book does not change, as by a terminal's silence.
    fresh_for: ClassVar[timedelta] = timedelta.max


R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Latest(Generic[R]):
    """What there is of an analysis. `outdated` means that the book has changed since."""

    result: R | None
    computed_at: datetime | None
    failure: Message | None
    outdated: bool


class _Age(NamedTuple):
    """When a result was stored, at what count of the book's changes, and how long it took."""

    computed_at: datetime
    changes: int
    seconds: float

    def time_left(self, count: int, rest: timedelta, fresh_for: timedelta) -> timedelta:
        """Return how long the result stands, in a book that has this count of changes."""
        lasts = max(rest, timedelta(seconds=REST_FACTOR * self.seconds))
        if self.changes == count:
            lasts = max(lasts, fresh_for)
        if not clock.is_within(self.computed_at, lasts):
            return timedelta()
        age = max(clock.now() - self.computed_at, timedelta())
        return max(lasts - age, timedelta())


_AGE = (Analysis.computed_at, Analysis.changes, Analysis.seconds)


def register(
    result_type: type[Result],
    kept_fresh_if: Callable[[Session, Book], bool] | None = None,
    rest: timedelta = timedelta(),
) -> Callable[[Perform], Perform]:
    """Declare the decorated function as the job that renews this result for a book.

    It runs when a page wants it. For the books that `kept_fresh_if` picks it also runs unasked,
    at most once in `rest`. A book that it passes over is not put to it again until it changes.
    """
    find_due = _Upkeep(result_type, kept_fresh_if, rest).find_due if kept_fresh_if else None

    def store_failure(tx: Session, book_id: int, cause: Message) -> None:
        count = changes.count(tx, book_id)
        _store(tx, book_id, result_type, failure=cause, changes=count, seconds=SECONDS_OF_A_FAILURE)

    return registry.register(
        result_type.kind,
        Lane.ANALYSIS,
        find_due=find_due,
        on_failure=store_failure,
    )


class _Upkeep:
    """Finds the books whose result is to be renewed unasked, without a query for each book."""

    def __init__(
        self, result_type: type[Result], is_kept: Callable[[Session, Book], bool], rest: timedelta
    ) -> None:
        self._result_type = result_type
        self._is_kept = is_kept
        self._rest = rest
        # In each database, the books that were found not to be kept, with their counts of changes.
        self._passed_over: WeakKeyDictionary[object, dict[int, int]] = WeakKeyDictionary()

    def find_due(self, tx: Session) -> Iterator[int]:
        passed_over = self._passed_over.setdefault(tx.get_bind(), {})
        ages = select(Analysis.book_id, *_AGE).filter_by(kind=self._result_type.kind)
        stored = {row.book_id: _Age._make(row[1:]) for row in tx.connection().execute(ages)}
        fresh_for = self._result_type.fresh_for
        for book_id, count in changes.of_every_book(tx).items():
            if passed_over.get(book_id) == count:
                continue
            if book_id in stored and stored[book_id].time_left(count, self._rest, fresh_for):
                continue
            if self._is_kept(tx, tx.get_one(Book, book_id)):
                yield book_id
            else:
                passed_over[book_id] = count


def read(tx: Session, book: Book, result_type: type[R]) -> R | None:
    """Return the stored result, however old."""
    stored = tx.get(Analysis, (book.id, result_type.kind))
    if stored is None or stored.document is None:
        return None
    return result_type.model_validate_json(stored.document)


def latest(tx: Session, book: Book, result_type: type[R]) -> Latest[R]:
    """Return the stored result, and how fresh it is."""
    stored = tx.get(Analysis, (book.id, result_type.kind))
    if stored is None:
        return Latest(result=None, computed_at=None, failure=None, outdated=True)
    outdated = stored.changes != changes.count(tx, book.id)
    return Latest(read(tx, book, result_type), stored.computed_at, stored.failure, outdated)


def is_stale(
    tx: Session, book: Book, result_type: type[Result], rest: timedelta = timedelta()
) -> bool:
    """Return True if the result is missing, or is out of date and has had its rest."""
    return not time_until_stale(tx, book, result_type, rest)


def time_until_stale(
    tx: Session,
    book: Book,
    result_type: type[Result],
    rest: timedelta = timedelta(),
    fresh_for: timedelta | None = None,
) -> timedelta:
    """Return how long it is until `is_stale`, if the book changes no more.

    `fresh_for` stands in for that of the result's type.
    """
    stored = tx.execute(select(*_AGE).filter_by(book_id=book.id, kind=result_type.kind)).first()
    if stored is None:
        return timedelta()
    count = changes.count(tx, book.id)
    return _Age(*stored).time_left(count, rest, fresh_for or result_type.fresh_for)


def want(
    db: Database, book: Book, result_type: type[R], rest: timedelta = timedelta()
) -> Latest[R]:
    """Return what there is, and ask a worker for a newer result if that is stale."""
    with db.read() as tx:
        found = latest(tx, book, result_type)
        is_pending = queue.is_pending(tx, result_type.kind, book.id)
        must_ask = not is_pending and is_stale(tx, book, result_type, rest)
    if must_ask:
        with incidental(), db.write() as tx:
            queue.add(tx, result_type.kind, book.id)
    return found


def refresh(
    db: Database,
    book_id: int,
    compute: Callable[[Session, Book], R],
    as_of: int | None = None,
    timer: Callable[[], float] = time.thread_time,
) -> R:
    """Compute a result, store it and return it.

    `as_of` is the book's count of changes when the work began, if that was before this call.
    """
    started = timer()
    with db.read() as tx:
        count = changes.count(tx, book_id) if as_of is None else as_of
        result = compute(tx, tx.get_one(Book, book_id))
    seconds = timer() - started
    document = result.model_dump_json()
    with db.write() as tx:
        # What was worked out before an erasure may hold what has been erased.
        if not changes.erased_since(tx, book_id, count):
            stored = {"document": document, "failure": None, "changes": count, "seconds": seconds}
            _store(tx, book_id, type(result), **stored)
    return result


def _store(tx: Session, book_id: int, result_type: type[Result], **values: Any) -> None:
    values["computed_at"] = clock.now()
    new = upsert(tx, Analysis).values(book_id=book_id, kind=result_type.kind, **values)
    tx.execute(new.on_conflict_do_update(index_elements=["book_id", "kind"], set_=values))
