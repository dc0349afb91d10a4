"""Hands runs to processes of their own, and deals with those that die."""

import logging
import os
from concurrent.futures import Future, ProcessPoolExecutor

from taskbook.db import Database
from taskbook.services import attempts
from taskbook.services.attempts import Attempt
from taskbook.worker import child

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._slots = max(1, min((os.cpu_count() or 1) - 1, 4))
        self._running: dict[Attempt, tuple[ProcessPoolExecutor, Future[None]]] = {}

    def start_queued(self, only: int | None = None) -> None:
        with self._db.read() as tx:
            queued = [run_id for run_id in attempts.queued(tx) if only in (None, run_id)]
        for run_id in queued[: self._slots - len(self._running)]:
            with self._db.write() as tx:
                attempt = attempts.begin(tx, run_id)
            if attempt:
                pool = child.new_pool()
                self._running[attempt] = pool, pool.submit(child.run, self._db.settings, attempt)

    def collect(self) -> None:
        """Queue again the runs whose process has died, here or anywhere."""
        for attempt, (pool, future) in list(self._running.items()):
            if not future.done():
                continue
            if error := future.exception():
                log.error("Run %s failed", attempt.run_id, exc_info=error)
                with self._db.write() as tx:
                    attempts.give_up(tx, attempt, child.cause_of(error))
            pool.shutdown(wait=False)
            del self._running[attempt]
        with self._db.read() as tx:
            any_abandoned = attempts.any_abandoned(tx)
        if any_abandoned:
            with self._db.write() as tx:
                attempts.reclaim_abandoned(tx)

    def stop(self) -> None:
        """Hand the runs back, so that the next worker need not wait for their leases to lapse."""
        for attempt, (pool, _) in self._running.items():
            with self._db.write() as tx:
                attempts.give_up(tx, attempt, "The server stopped during training.")
            child.kill(pool)
        self._running.clear()
