"""Taking a change through a book's records, in slices that hold up no terminal.

The change itself is stored at once, with a row of `reworks` that says what is still to follow. The
thread that made it then starts on that, and a job does whatever a large book has left. Any number
of them may work at the same time, and be killed at any point: each slice moves the row on.

A book's reworks are done in order, so the outcome is as if each change had been instant.
"""

import logging
import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from math import inf
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database, after_commit
from taskbook.errors import Unavailable
from taskbook.messages import Message
from taskbook.services.books import books, importing
from taskbook.services.jobs import queue, registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import waiting
from taskbook.tables import Book, Rework, ReworkKind

JOB = "rework"
# Whoever makes a change sees it through if it touches so few records, or takes so little time.
FEW_RECORDS = 2000
SECONDS_AWAITED = 2
# The most verdicts that one slice may have to work out again.
VERDICTS_A_SLICE = 1000
RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (1, 5, 60, 600)]

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """The ids that a rework concerns, and what to do with some of them in the locked book."""

    ids: Iterable[int]
    do: Callable[[Session, Book, Sequence[int]], object]
    largest_slice: int = VERDICTS_A_SLICE


# Makes a plan, in a read. Others write before it is carried out, so `do` must look again.
Planner = Callable[[Session, Book, Rework], Plan]

_PLANNERS: dict[ReworkKind, Planner] = {}


class _OutOfTime(Exception):
    """The rest is for the job."""


class _EndedElsewhere(Exception):
    """Another thread or process has finished this rework."""


def plans(kind: ReworkKind) -> Callable[[Planner], Planner]:
    """Declare the decorated function as the one that plans this kind of rework."""
    return lambda planner: _PLANNERS.setdefault(kind, planner)


def slice_on_every_target(book: Book) -> int:
    """Return the largest slice of records that may each be settled anew on all targets."""
    return max(1, VERDICTS_A_SLICE // len(book.spec.targets))


def begin(tx: Session, book: Book, kind: ReworkKind, **details: Any) -> None:
    """Have a change taken through the book once it is committed. `Rework` has the `details`."""
    tx.add(Rework(book_id=book.id, kind=kind, **details))
    after_commit(tx, f"reworks {book.id}", partial(_start, book_id=book.id))


def under_way(tx: Session, book_id: int) -> Rework | None:
    """Return the book's oldest unfinished rework, which is the one being done."""
    return tx.scalar(select(Rework).filter_by(book_id=book_id).order_by(Rework.id).limit(1))


@contextmanager
def read_when_done(db: Database, book_id: int) -> Iterator[Session]:
    """Like `db.read`, but first finish the book's reworks and imports, to see none half done."""
    while True:
        with db.read() as tx:
            if not under_way(tx, book_id) and not importing.half_done(tx, book_id):
                yield tx
                return
        importing.complete(db, book_id)
        finish(db, book_id)


def _start(db: Database, book_id: int) -> None:
    # The change is stored, so an outage must not fail its request. The job will be found due.
    with suppress(Unavailable):
        try:
            _work(db, book_id, deadline=time.monotonic() + SECONDS_AWAITED)
        except _OutOfTime:
            # Not with the change: a job locks its row before the book, and that would deadlock.
            with db.write() as tx:
                queue.add(tx, JOB, book_id)


def _books_with_any(tx: Session) -> Iterable[int]:
    return tx.scalars(select(Rework.book_id).distinct())


def _log_failure(tx: Session, book_id: int, cause: Message) -> None:
    log.error("A change could not be taken through book %s, and will be again: %s", book_id, cause)


@registry.register(
    JOB, Lane.ANALYSIS, find_due=_books_with_any, retry_after=RETRY_AFTER, on_failure=_log_failure
)
def finish(db: Database, book_id: int) -> None:
    """Do all that is left of the book's reworks."""
    _work(db, book_id, deadline=inf)


def _work(db: Database, book_id: int, deadline: float) -> None:
    registry.kinds()  # Imports every service, and so every planner.
    while True:
        with db.read() as tx:
            rework = under_way(tx, book_id)
            if rework is None:
                return
            book = tx.get_one(Book, book_id)
            plan = _PLANNERS[rework.kind](tx, book, rework)
            ids = sorted(id_ for id_ in plan.ids if id_ > rework.after_id)
        its_deadline = deadline if len(ids) > FEW_RECORDS else inf
        with suppress(_EndedElsewhere):
            _carry_out(db, book, rework, plan, ids, its_deadline)


def _carry_out(
    db: Database, book: Book, rework: Rework, plan: Plan, ids: Sequence[int], deadline: float
) -> None:
    def do_slice(tx: Session, part: Sequence[int]) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTime
        current = books.locked(tx, book)
        waiting.lock(tx, book)
        row = tx.get(Rework, rework.id)
        # SQLite gives a deleted row's id to the next, so the id alone may name a later rework.
        if row is None or row.created_at != rework.created_at:
            raise _EndedElsewhere
        if undone := part[bisect_right(part, row.after_id) :]:
            plan.do(tx, current, undone)
            row.after_id = undone[-1]
            row.done = rework.done + bisect_right(ids, row.after_id)
            row.total = rework.done + len(ids)
        if part[-1:] == ids[-1:]:
            tx.delete(row)

    if ids:
        slicing.work_through(db, ids, do_slice, plan.largest_slice)
    else:
        with db.write() as tx:
            do_slice(tx, ids)
