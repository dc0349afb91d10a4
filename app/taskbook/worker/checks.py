"""What the scheduler checks of each book every few seconds. These are too short to be jobs."""

import logging
import time
from collections.abc import Callable
from functools import wraps

from cachetools import TTLCache
from sqlalchemy import select

from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.services.events import changes
from taskbook.services.insights import tallies
from taskbook.services.insights.progress import outlook
from taskbook.services.insights.progress.report import Outlook
from taskbook.services.jobs import analyses, queue
from taskbook.services.labels import waiting
from taskbook.services.runs import (
    editions,
    handover,
    photo_reading,
    routing,
    schedule,
    stored_photos,
)
from taskbook.tables import Book

Check = Callable[[Database, Book], None]

RECHECK_SECONDS = 20

log = logging.getLogger(__name__)


def for_each_book(db: Database, check: Check) -> None:
    """Run a check on every book. One book's trouble does not stop the others."""
    with db.read() as tx:
        books = tx.scalars(select(Book)).all()
    for book in books:
        try:
            check(db, book)
        except Unavailable:
            raise
        except Exception:
            log.exception("%s failed for the book %s", check.__name__, book.slug)


def when_changed(check: Check, recheck_seconds: float = RECHECK_SECONDS) -> Check:
    """Return a check that passes over a book that has not changed since it last looked.

    It still looks now and then, as a large book's tally may have been behind the last time.
    """
    count_when_checked: TTLCache[int, int] = TTLCache(maxsize=10_000, ttl=recheck_seconds)

    @wraps(check)
    def check_if_changed(db: Database, book: Book) -> None:
        with db.read() as tx:
            count = changes.count(tx, book.id)
        if count_when_checked.get(book.id) != count:
            check(db, book)
            count_when_checked[book.id] = count

    return check_if_changed


def refresh_tally(db: Database, book: Book) -> None:
    """Count a large book's records again, if it has changed."""
    with db.read() as tx:
        is_due = analyses.is_stale(tx, book, tallies.Tally) and tallies.is_kept(tx, book)
    if is_due:
        # The database does the counting, so by this thread's own time it would seem free.
        analyses.refresh(db, book.id, tallies.count, timer=time.perf_counter)


def start_due_run(db: Database, book: Book) -> None:
    """Queue a run if the book has reached a milestone or grown enough."""
    with db.read() as tx:
        reason = schedule.due_because(tx, book, tallies.recent(tx, book).usable)
    if reason:
        with db.write() as tx:
            schedule.start_if_due(tx, book)


def read_photos(db: Database, book: Book) -> None:
    """Queue the job that encodes the book's photos, if it has any to look at."""
    with db.read() as tx:
        is_due = stored_photos.is_due(tx, book)
    if is_due:
        with db.write() as tx:
            queue.add(tx, photo_reading.JOB, book.id)


def retraining_old_models() -> Check:
    """Return a check that queues a run for a book whose model an earlier release trained."""
    done_ids: set[int] = set()

    def retrain_old_model(db: Database, book: Book) -> None:
        if book.id in done_ids:
            return
        with db.read() as tx:
            if editions.is_done(tx, book):
                done_ids.add(book.id)
                return
            is_due = editions.is_due(tx, book)
        if is_due:
            with db.write() as tx:
                editions.start_if_due(tx, book)

    return retrain_old_model


def refresh_outlook(db: Database, book: Book) -> None:
    """Renew the forecast: here for a small book, and in a job for one that would slow the web."""
    with db.read() as tx:
        if queue.is_pending(tx, Outlook.kind, book.id) or not analyses.is_stale(tx, book, Outlook):
            return
        is_large = tallies.is_large(tx, book)
    if is_large:
        with db.write() as tx:
            queue.add(tx, Outlook.kind, book.id)
    else:
        outlook.refresh(db, book.id)


def route_records(db: Database, book: Book) -> None:
    """Where the model has taken over, check its audit and sort some of the new records."""
    handover.review(db, book.id)
    routing.route(db, book.id)


def match_facts(db: Database, book: Book) -> None:
    """Give waiting results to the records that have arrived for them."""
    with db.read() as tx:
        any_matchable = bool(waiting.find_matches(tx, book))
    if any_matchable:
        with db.write() as tx:
            waiting.match(tx, book)
