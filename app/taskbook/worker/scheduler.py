"""The worker's clock. Every tick is safe to repeat, so several workers may run at once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Thread

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from taskbook import clock, logs
from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.services.jobs import workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import photo_progress
from taskbook.worker import ticks
from taskbook.worker.dispatch import Dispatcher
from taskbook.worker.ticks import Tick

# One dispatcher has both, so that what follows a run can use its process, and give way to the next.
SHARED_LANES = (Lane.TRAINING, Lane.FOLLOW_UP)
SECONDS_BETWEEN_LOOKS_AT_THE_CLOCK = 1

log = logging.getLogger(__name__)


@contextmanager
def running(db: Database) -> Iterator[None]:
    """Run the worker on threads of its own for as long as the block lasts."""
    dispatchers = {lane: Dispatcher(db, lane) for lane in Lane if lane not in SHARED_LANES}
    dispatchers[Lane.TRAINING] = Dispatcher(db, *SHARED_LANES)
    _unless_down(partial(_retry_photos, db))
    try:
        with ticking(ticks.every(db, dispatchers)):
            yield
    finally:
        for dispatcher in dispatchers.values():
            _unless_down(dispatcher.stop)
        _unless_down(partial(workers.leave, db))


@contextmanager
def ticking(timetable: list[tuple[Tick, float]]) -> Iterator[None]:
    """Run each tick at once and then every so many seconds, however the clock is set meanwhile."""
    # A tick that finds its last one still at work is skipped, which is no cause for a warning.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(
        timezone=UTC,
        job_defaults={"misfire_grace_time": None},
        # A thread each, so that no slow check can keep a lease from being renewed.
        executors={"default": {"type": "threadpool", "max_workers": len(timetable)}},
    )
    jumps = clock.Jumps()
    for tick, seconds in timetable:
        scheduler.add_job(_unless_down, _Every(seconds), [tick], next_run_time=clock.now())
    stopped = Event()
    follower = Thread(target=_follow_the_clock, args=(scheduler, jumps, stopped), daemon=True)
    scheduler.start()
    follower.start()
    try:
        yield
    finally:
        stopped.set()
        follower.join()
        scheduler.shutdown()


class _Every(BaseTrigger):  # type: ignore[misc]
    """An interval that counts from now.

    APScheduler's own lists every run that it has missed, which is millions if the clock leaps on.
    """

    def __init__(self, seconds: float) -> None:
        self._interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._interval


def _follow_the_clock(scheduler: BackgroundScheduler, jumps: clock.Jumps, stopped: Event) -> None:
    """Run every tick at once when the clock is set, as the scheduler waits for times of day."""
    while not stopped.wait(SECONDS_BETWEEN_LOOKS_AT_THE_CLOCK):
        if jumps.any_new():
            log.warning("The clock was set, or the machine slept")
            for job in scheduler.get_jobs():
                job.modify(next_run_time=clock.now())


def _retry_photos(db: Database) -> None:
    with db.write() as tx:
        photo_progress.retry_at_once(tx)


def _unless_down(tick: Tick) -> None:
    """Run a tick, and let an outage of the database pass: the next tick makes up for it."""
    try:
        tick()
    except Unavailable as outage:
        logs.note_outage(outage)
