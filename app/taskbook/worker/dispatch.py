"""Claims a lane's jobs, hands them to its executor, and deals with those that die."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Refusal, Unavailable
from taskbook.messages import Message, Setback, Verbatim
from taskbook.messages.jobs import InternalError, ProcessKilled
from taskbook.services.jobs import leases, queue, registry
from taskbook.services.jobs.leases import Lease, LeaseLost
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Job
from taskbook.worker import executors

RENEW_SECONDS = 5

log = logging.getLogger(__name__)


class Dispatcher:
    """Runs one lane's jobs for this worker, a `tick` at a time.

    Jobs of the `spare_lane` use the room that is left, and are handed back when it is needed.
    `trouble` says why no job can start, if the executor is out of order.
    """

    def __init__(
        self,
        db: Database,
        lane: Lane,
        spare_lane: Lane | None = None,
        early_pool: ProcessPoolExecutor | None = None,
    ) -> None:
        self._db = db
        self._lanes = [lane, spare_lane] if spare_lane else [lane]
        self._spare_kinds = registry.names_in(spare_lane) if spare_lane else []
        self._running: dict[Lease, Future[None]] = {}
        self._renewed_at = time.monotonic()
        self._patient_until = 0.0
        self._jumps = clock.Jumps()
        self.executor = executors.for_lane(db, lane, early_pool)
        self.trouble: Message | None = None

    def tick(self, only_item: int | None = None) -> None:
        """See to the jobs under way, and start as many as there is room for."""
        try:
            self._collect_ended()
            self._renew_leases()
            with self._db.read() as tx:
                pending = queue.in_turn(tx, queue.pending_in(tx, *self._lanes))
            self._follow_the_clock(pending)
            self._reclaim_lapsed(pending)
            self._start(pending, only_item)
        except Unavailable:
            self._be_patient()
            raise
        self.executor.tidy()

    def stop(self) -> None:
        """Stop the jobs and hand them back, so that the next worker need not wait for them."""
        self.executor.close()
        while self._running:
            lease, _ = self._running.popitem()
            with self._db.write() as tx:
                leases.hand_back(tx, lease)

    def _collect_ended(self) -> None:
        for lease, future in list(self._running.items()):
            if not future.done():
                continue
            # Dask cancels the futures of a scheduler that it has lost.
            error = BrokenExecutor() if future.cancelled() else future.exception()
            if isinstance(error, Unavailable):
                with self._db.write() as tx:
                    leases.interrupt(tx, lease, error)
                log.warning("Job interrupted: %s", error, extra=_about(lease))
            elif error:
                with self._db.write() as tx:
                    leases.fail(tx, lease, cause_of(error))
                log.error("Job failed", extra=_about(lease), exc_info=error)
            else:
                log.info("Job ended", extra=_about(lease))
            self._release(lease, ended_well=error is None)

    def _renew_leases(self) -> None:
        """Renew the running jobs' leases, and stop any job that has lost its own."""
        if not self.executor.sees_deaths or time.monotonic() - self._renewed_at < RENEW_SECONDS:
            return
        for lease in list(self._running):
            try:
                with self._db.write() as tx:
                    leases.renew(tx, lease)
            except LeaseLost:
                self._release(lease, ended_well=False)
        self._renewed_at = time.monotonic()

    def _be_patient(self) -> None:
        """Give every holder a whole lease's time to renew, as none could foresee this."""
        self._patient_until = time.monotonic() + leases.DURATION.total_seconds()

    def _follow_the_clock(self, pending: Sequence[Job]) -> None:
        """See that setting the clock neither holds up a job nor takes one from its holder."""
        if self._jumps.any_new():
            self._be_patient()
        if ahead := list(filter(leases.is_ahead, pending)):
            with self._db.write() as tx:
                leases.rewind(tx, ahead)

    def _reclaim_lapsed(self, pending: Sequence[Job]) -> None:
        if time.monotonic() < self._patient_until:
            return
        if any(job.lease_until and job.lease_until < clock.now() for job in pending):
            with self._db.write() as tx:
                for lane in self._lanes:
                    leases.reclaim_lapsed(tx, lane)

    def _release(self, lease: Lease, ended_well: bool) -> None:
        self.executor.release(lease, ended_well)
        del self._running[lease]

    def _start(self, pending: Sequence[Job], only_item: int | None) -> None:
        waiting = [job for job in pending if job.lease_token is None]
        room = self._room(running_anywhere=len(pending) - len(waiting))
        ready = [
            job
            for job in waiting
            if job.ready_at <= clock.now() and only_item in (None, job.item_id)
        ]
        ready.sort(key=lambda job: job.kind in self._spare_kinds)
        room += self._make_room(sum(job.kind not in self._spare_kinds for job in ready) - room)
        for job in ready[:room]:
            with self._db.write() as tx:
                lease = leases.claim(tx, job.kind, job.item_id)
            if lease:
                self._running[lease] = self.executor.submit(lease)
                log.info("Job started", extra=_about(lease))

    def _make_room(self, wanted: int) -> int:
        """Hand back up to so many jobs of the spare lane, the newest first, and return how many."""
        spare = [lease for lease in reversed(self._running) if lease.kind in self._spare_kinds]
        giving_way = [] if self.trouble else spare[: max(wanted, 0)]
        for lease in giving_way:
            with self._db.write() as tx:
                leases.hand_back(tx, lease)
            self._release(lease, ended_well=False)
        return len(giving_way)

    def _room(self, running_anywhere: int) -> int:
        try:
            room = self.executor.room(len(self._running), running_anywhere)
        except Setback as setback:
            if self.trouble != setback.cause:
                log.warning("%s", setback.cause)
            self.trouble = setback.cause
            return 0
        self.trouble = None
        return max(room, 0)


def cause_of(error: BaseException) -> Message:
    """Return what users are told of an error that ended a job."""
    if isinstance(error, Refusal):
        return Verbatim(text=str(error))
    if isinstance(error, BrokenExecutor):
        return ProcessKilled()
    return InternalError(error=type(error).__name__)


def _about(lease: Lease) -> dict[str, object]:
    return {"job": lease.kind, "item": lease.item_id}
