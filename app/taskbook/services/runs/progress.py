"""Stores the progress of a run, and of the analyses that follow it."""

import logging
from threading import Event, Thread
from typing import Self

from sqlalchemy import update

from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.model.report import Progress
from taskbook.services.jobs.leases import LeaseLost
from taskbook.tables import Run

PROGRESS_SECONDS = 1.0

log = logging.getLogger(__name__)


class ProgressWriter:
    """Stores a run's progress every second, which also renews its lease.

    It has its own thread, so that training never waits for the database.
    """

    def __init__(self, db: Database, run_id: int) -> None:
        self._db = db
        self._run_id = run_id
        self._progress = Progress()
        self._stopped = Event()
        self._thread = Thread(target=self._keep_writing, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def report(self, progress: Progress) -> None:
        """Take the newest progress, or stop the training by raising `LeaseLost`."""
        if self._stopped.is_set():
            raise LeaseLost
        self._progress = progress.model_copy(update={"points": list(progress.points)})

    def _keep_writing(self) -> None:
        run = update(Run).filter_by(id=self._run_id)
        while not self._stopped.wait(PROGRESS_SECONDS):
            try:
                with self._db.write() as tx:
                    tx.execute(run.values(progress=self._progress.model_dump()))
            except LeaseLost:
                self._stopped.set()
            except Unavailable as error:
                log.warning("A run's progress was lost; the next may get through: %s", error)
