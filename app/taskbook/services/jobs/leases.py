"""The lease by which one worker at a time holds a job.

Every commit of a job first renews its lease. So a process that was presumed dead, or whose job
was cancelled, cannot overwrite anything.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from sqlalchemy import ColumnElement, and_, delete, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Refusal, Unavailable
from taskbook.messages import Message, Setback, Verbatim
from taskbook.messages.jobs import DaskWorkerLost, LeaseLapsed, OutageEachTime
from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Job

DURATION = timedelta(seconds=30)
# The waits after each outage that a job meets. They grow, as it may be what fills the disk.
RESUME_AFTER = [
    timedelta(seconds=seconds) for seconds in (0, 1, 1, 5, 5, 15, 60, 300, 900, 3600, 3600, 3600)
]


class LeaseLost(Exception):
    """The job was cancelled, or given to another process."""


@dataclass(frozen=True)
class Lease:
    kind: str
    item_id: int
    token: str
    requests: int  # How often the job had been asked for when it was claimed.

    @property
    def row(self) -> ColumnElement[bool]:
        """Matches the job's row for as long as this lease holds it."""
        return and_(
            Job.kind == self.kind, Job.item_id == self.item_id, Job.lease_token == self.token
        )


def claim(tx: Session, kind: str, item_id: int) -> Lease | None:
    """Take a job that is ready. Of several workers that try, one gets it."""
    is_free = Job.lease_token.is_(None) & (Job.ready_at <= clock.now())
    job = _lock(tx, (Job.kind == kind) & (Job.item_id == item_id) & is_free)
    if job is None:
        return None
    job.lease_token = secrets.token_hex(8)
    job.lease_until = clock.now() + DURATION
    job.entered = False
    if on_start := registry.kinds()[kind].on_start:
        on_start(tx, item_id)
    return Lease(kind, item_id, job.lease_token, job.requests)


def renew(tx: Session, lease: Lease) -> None:
    """Extend the lease, or raise `LeaseLost`."""
    job = _lock(tx, lease.row)
    if job is None:
        raise LeaseLost
    # Counted from now, as the wait for the lock may have been longer than a whole lease.
    job.lease_until = clock.now() + DURATION


def perform(db: Database, lease: Lease) -> None:
    """Do a claimed job in this process, and end its lease. An unforeseen error is raised."""
    with db.write() as tx:
        if not _enter(tx, lease):
            return
    fenced = db.with_guard(partial(renew, lease=lease))
    try:
        registry.kinds()[lease.kind].perform(fenced, lease.item_id)
    except LeaseLost:
        pass
    except Setback as setback:
        with db.write() as tx:
            fail(tx, lease, setback.cause)
    except Refusal as refusal:
        # The same input would be refused the same way again.
        with db.write() as tx:
            fail(tx, lease, Verbatim(text=str(refusal)), may_retry=False)
    else:
        with db.write() as tx:
            _finish(tx, lease)


def _enter(tx: Session, lease: Lease) -> bool:
    """Return True for the first process that starts work under this lease.

    When Dask loses a worker it repeats the task, though the first may be only cut off. The second
    process then ends the lease for both.
    """
    entering = update(Job).where(lease.row, ~Job.entered).values(entered=True)
    if tx.scalar(entering.returning(Job.kind)):
        return True
    fail(tx, lease, DaskWorkerLost())
    return False


def _finish(tx: Session, lease: Lease) -> None:
    """Remove the job, or put it back in the queue if it was asked for again meanwhile."""
    tx.execute(delete(Job).where(lease.row, Job.requests == lease.requests))
    if job := _lock(tx, lease.row):
        job.failures = 0
        job.outages = 0
        _requeue(tx, job, cause=None)


def fail(tx: Session, lease: Lease, cause: Message, may_retry: bool = True) -> None:
    """Queue the job again, or fail it for good. Does nothing if the lease has been lost."""
    if job := _lock(tx, lease.row):
        _fail(tx, job, cause, may_retry)


def interrupt(tx: Session, lease: Lease, outage: Unavailable) -> None:
    """Queue the job again after an outage of the database, which costs it none of its tries.

    An outage counts once, however long it lasts. A job fails only if, for hours on end, the
    database works until the job starts and then fails again.
    """
    job = _lock(tx, lease.row)
    if job is None:
        return
    if job.outages < len(RESUME_AFTER):
        job.ready_at = clock.now() + RESUME_AFTER[job.outages]
        job.outages += 1
        _requeue(tx, job, Verbatim(text=str(outage)))
    else:
        _fail(tx, job, OutageEachTime(times=job.outages + 1, outage=str(outage)), may_retry=False)


def hand_back(tx: Session, lease: Lease) -> None:
    """Queue the job again because its worker stops, which is no fault of the job's."""
    if job := _lock(tx, lease.row):
        _requeue(tx, job, cause=None)


def reclaim_lapsed(tx: Session, lane: Lane) -> None:
    """Count a failure for each job of the lane whose holder has stopped renewing its lease."""
    lapsed = Job.kind.in_(registry.names_in(lane)) & (Job.lease_until < clock.now())
    while job := _lock(tx, lapsed):
        _fail(tx, job, LeaseLapsed(lane=lane), may_retry=True)


def is_ahead(job: Job) -> bool:
    """Return True if a job's times lie further ahead than they can, as the clock was set back."""
    now = clock.now() + clock.SKEW
    if job.lease_until and job.lease_until > now + DURATION:
        return True
    return job.ready_at > now + _longest_wait(job)


def rewind(tx: Session, ahead: Iterable[Job]) -> None:
    """Make these jobs ready now, and give their holders one lease's time to renew."""
    for seen in ahead:
        if job := _lock(tx, (Job.kind == seen.kind) & (Job.item_id == seen.item_id)):
            job.ready_at = min(job.ready_at, clock.now())
            job.lease_until = job.lease_until and clock.now() + DURATION


def _longest_wait(job: Job) -> timedelta:
    """Return the longest that the job can have been told to wait."""
    retry_after = registry.kinds()[job.kind].retry_after
    return max([*retry_after[: job.failures], *RESUME_AFTER[: job.outages]], default=timedelta())


def _lock(tx: Session, which: ColumnElement[bool]) -> Job | None:
    """Lock and return one job that matches, if there is any."""
    return tx.scalar(select(Job).where(which).limit(1).with_for_update())


def _fail(tx: Session, job: Job, cause: Message, may_retry: bool) -> None:
    """Queue the job for its next retry or, if it has none, remove it and call `on_failure`."""
    kind = registry.kinds()[job.kind]
    if may_retry and job.failures < len(kind.retry_after):
        job.ready_at = clock.now() + kind.retry_after[job.failures]
        job.failures += 1
        _requeue(tx, job, cause)
    else:
        tx.delete(job)
        kind.on_failure(tx, job.item_id, cause)


def _requeue(tx: Session, job: Job, cause: Message | None) -> None:
    job.lease_token = None
    job.lease_until = None
    if on_requeue := registry.kinds()[job.kind].on_requeue:
        on_requeue(tx, job.item_id, cause)
