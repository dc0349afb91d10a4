"""What the scheduler checks of a book that has changed. These are too short to be jobs.

Each is a `watching.Check`: it returns the seconds after which it must look again all the same.
"""

import time

from taskbook.db import Database
from taskbook.messages.schedule import OldModelWaits
from taskbook.services.books import importing
from taskbook.services.editing import conversions
from taskbook.services.insights import tallies
from taskbook.services.insights.progress import outlook
from taskbook.services.insights.progress.report import Outlook
from taskbook.services.jobs import analyses, queue
from taskbook.services.labels import matching
from taskbook.services.records import blocks
from taskbook.services.runs import (
    editions,
    handover,
    photo_progress,
    photo_reading,
    routing,
    runs,
    schedule,
    stored_photos,
)
from taskbook.services.runs.live import Live
from taskbook.tables import Book, PhotoReading

# While a check waits for other work, whose end may not count as a change of the book.
SOON = 3
AFTER_A_WHILE = 20
# Between looks at a takeover in a quiet book, whose audit falls overdue by the clock alone.
TAKEOVER_SECONDS = 600


def refresh_tally(db: Database, book: Book) -> float | None:
    """Count a large book's records again, if it has changed."""
    with db.read() as tx:
        if not tallies.is_kept(tx, book):
            return None
        if wait := analyses.time_until_stale(tx, book, tallies.Tally):
            return wait.total_seconds()
    # The database does the counting, so by this thread's own time it would seem free.
    analyses.refresh(db, book.id, tallies.count, timer=time.perf_counter)
    return SOON


def start_due_run(db: Database, book: Book) -> float | None:
    """Queue a run if the book has reached a milestone or grown enough."""
    with db.read() as tx:
        tally = tallies.recent(tx, book)
        if runs.under_way(tx, book) or stored_photos.hold_up_training(tx, book):
            return AFTER_A_WHILE
        reason = schedule.due_because(tx, book, tally.usable)
    if reason:
        schedule.start_if_due(db, book.id)
    return AFTER_A_WHILE if tally.is_behind else None


def read_photos(db: Database, book: Book) -> float | None:
    """Queue the job that encodes the book's photos, if it has any to look at."""
    with db.read() as tx:
        is_resting = photo_progress.must_rest(tx.get(PhotoReading, book.id))
        if is_resting or queue.is_pending(tx, photo_reading.JOB, book.id):
            return SOON
        if not stored_photos.is_due(tx, book):
            return None
    with db.write() as tx:
        queue.add(tx, photo_reading.JOB, book.id)
    return SOON


def retrain_old_model(db: Database, book: Book) -> float | None:
    """Queue a run if an earlier release trained the book's model."""
    if book.archived_at:
        return None
    with db.read() as tx:
        if editions.is_done(tx, book) or editions.prospect(tx, book) != OldModelWaits():
            return None
        is_due = editions.is_due(tx, book)
    if is_due:
        with db.write() as tx:
            editions.start_if_due(tx, book)
    return SOON


def refresh_outlook(db: Database, book: Book) -> float | None:
    """Renew the forecast: here for a small book, and in a job for one that would slow the web."""
    if book.archived_at:
        return None  # Its silent terminals call for no alert.
    with db.read() as tx:
        if queue.is_pending(tx, Outlook.kind, book.id):
            return SOON
        stored = analyses.read(tx, book, Outlook)
        fresh_for = stored.holds_for if stored else None
        if wait := analyses.time_until_stale(tx, book, Outlook, fresh_for=fresh_for):
            return wait.total_seconds()
        is_large = tallies.is_large(tx, book)
    if is_large:
        with db.write() as tx:
            queue.add(tx, Outlook.kind, book.id)
    else:
        outlook.refresh(db, book.id)
    return SOON


def route_records(db: Database, book: Book) -> float | None:
    """Where the model has taken over, check its audit and sort some of the new records."""
    handover.review(db, book.id)
    routing.route(db, book.id)
    if not book.policy.take_over:
        return None
    with db.read() as tx:
        # The monitor may yet find that the model has decayed, and records may wait for photos.
        is_unsettled = analyses.latest(tx, book, Live).outdated
        is_unsettled |= queue.is_pending(tx, Live.kind, book.id)
        is_unsettled |= queue.is_pending(tx, photo_reading.JOB, book.id)
        is_unsettled |= stored_photos.is_due(tx, book)
    return AFTER_A_WHILE if is_unsettled else TAKEOVER_SECONDS


def sum_up_blocks(db: Database, book: Book) -> float | None:
    """Queue the job that keeps a large book's table quick, if enough of it has changed."""
    with db.read() as tx:
        if queue.is_pending(tx, blocks.JOB, book.id) or importing.is_loading(tx, book.id):
            return SOON
        if not blocks.are_due(tx, book):
            return None
    with db.write() as tx:
        queue.add(tx, blocks.JOB, book.id)
    return SOON


def convert_values(db: Database, book: Book) -> None:
    """Give a field of a new kind its values in records that came under an earlier version."""
    conversions.catch_up(db, book)


def match_facts(db: Database, book: Book) -> None:
    """Give waiting results to the records that have arrived for them."""
    matching.match_if_due(db, book)
