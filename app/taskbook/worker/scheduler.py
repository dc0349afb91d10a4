"""The worker's clock. Every tick is safe to repeat, so several workers may run at once."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from functools import partial
from itertools import count

from apscheduler.schedulers.background import BackgroundScheduler

from taskbook import clock, logs
from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.services.admin.erasure import scrubbing
from taskbook.services.answers import asked_features, held_photos
from taskbook.services.jobs import queue, workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import photo_progress, photo_reading
from taskbook.worker import checks, housekeeping
from taskbook.worker.dispatch import Dispatcher

Tick = Callable[[], None]

# One dispatcher has both, so that what follows a run can use its process, and give way to the next.
SHARED_LANES = (Lane.TRAINING, Lane.FOLLOW_UP)
LANE_SECONDS = 0.5
AWAITED_SECONDS = 0.1


@contextmanager
def running(db: Database) -> Iterator[None]:
    """Run the worker on threads of its own for as long as the block lasts."""
    dispatchers = {lane: Dispatcher(db, lane) for lane in Lane if lane not in SHARED_LANES}
    dispatchers[Lane.TRAINING] = Dispatcher(db, *SHARED_LANES)
    # A tick that finds its last one still at work is skipped, which is no cause for a warning.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for tick, seconds in _ticks(db, dispatchers):
        scheduler.add_job(
            _unless_down, "interval", [tick], seconds=seconds, next_run_time=clock.now()
        )
    _unless_down(partial(_retry_photos, db))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()
        for dispatcher in dispatchers.values():
            _unless_down(dispatcher.stop)
        _unless_down(partial(workers.leave, db))


def _ticks(db: Database, dispatchers: dict[Lane, Dispatcher]) -> list[tuple[Tick, float]]:
    """Return each tick, with the seconds between its runs."""
    training = dispatchers[Lane.TRAINING]
    photos = dispatchers[Lane.PHOTOS]
    others = [dispatcher for dispatcher in dispatchers.values() if dispatcher is not photos]

    def report() -> None:
        workers.report(db, training.executor.place, training.trouble)

    def for_each_book(check: checks.Check) -> Tick:
        return partial(checks.for_each_book, db, check)

    return [
        *((dispatcher.tick, LANE_SECONDS) for dispatcher in others),
        (_quicker_when_awaited(photos), AWAITED_SECONDS),
        (for_each_book(checks.when_changed(checks.read_photos, recheck_seconds=5)), 1),
        (partial(queue.add_due, db), 5),
        (report, workers.REPORT_SECONDS),
        (for_each_book(checks.refresh_tally), 5),
        (for_each_book(checks.when_changed(checks.start_due_run)), 2),
        (for_each_book(checks.when_changed(checks.route_records)), 2),
        (for_each_book(checks.retraining_old_models()), 3),
        (for_each_book(checks.refresh_outlook), 3),
        (for_each_book(checks.when_changed(checks.match_facts, recheck_seconds=3600)), 10),
        (for_each_book(checks.when_changed(housekeeping.retire_models)), 2),
        (partial(scrubbing.scrub, db), 3),
        (partial(held_photos.sweep, db), 60),
        (partial(housekeeping.sweep_uploads, db, clock.now()), 60),
        (partial(photo_reading.sweep, db), 60),
        (for_each_book(asked_features.sweep), 600),
    ]


def _quicker_when_awaited(dispatcher: Dispatcher) -> Tick:
    """Return a tick that can come often, and acts more often than others only when that matters."""
    calls = count()

    def tick() -> None:
        is_its_turn = next(calls) % round(LANE_SECONDS / AWAITED_SECONDS) == 0
        if is_its_turn or dispatcher.executor.is_awaited:
            dispatcher.tick()

    return tick


def _retry_photos(db: Database) -> None:
    with db.write() as tx:
        photo_progress.retry_at_once(tx)


def _unless_down(tick: Tick) -> None:
    """Run a tick, and let an outage of the database pass: the next tick makes up for it."""
    try:
        tick()
    except Unavailable as outage:
        logs.note_outage(outage)
