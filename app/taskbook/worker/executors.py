"""Where the jobs of each lane run: on threads, in processes of this machine, or on Dask."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages import Message
from taskbook.messages.jobs import OwnMachine
from taskbook.services.jobs import leases
from taskbook.services.jobs.leases import Lease
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import stored_photos
from taskbook.settings import Settings
from taskbook.worker import child

MOST_RUNS_AT_ONCE = 4
# A process is kept this long after its last job, as one preview is soon followed by another.
IDLE_SECONDS = 60
# Between looks at whether the photo encoder is wanted: while it is not, and while it is.
LOOK_SECONDS = 2
READY_SECONDS = IDLE_SECONDS / 2


class Executor(ABC):
    """Runs claimed jobs, one at a time unless it has more `slots`."""

    slots = 1
    # True if a job's future ends when its process dies, so that the worker may renew its lease.
    sees_deaths = True

    @property
    def place(self) -> Message:
        """Where it runs them, for the status page."""
        return OwnMachine(slots=self.slots)

    @property
    def is_awaited(self) -> bool:
        """True if a user may be waiting for its next job, which must then be noticed at once."""
        return False

    def room(self, running_here: int, running_anywhere: int) -> int:
        """Return how many more jobs can start, or raise `Setback` to say why none can."""
        return self.slots - running_here

    @abstractmethod
    def submit(self, lease: Lease) -> Future[None]:
        """Start a job."""

    def release(self, lease: Lease, ended_well: bool) -> None:  # noqa: B027
        """Free what a job used. If it still runs, stop it where that is possible."""

    def tidy(self) -> None:  # noqa: B027
        """Free what was kept for a job that might have followed at once."""

    @abstractmethod
    def close(self) -> None:
        """Stop every job, and free everything."""


def for_lane(db: Database, lane: Lane, early_pool: ProcessPoolExecutor | None = None) -> Executor:
    """Return a new executor of the sort that the lane's jobs need."""
    if lane in (Lane.WEBHOOK, Lane.EMAIL):
        return Threads(db)
    if lane is Lane.PHOTOS:
        return EncoderProcess(db)
    if lane is not Lane.TRAINING:
        return KeptProcess(db.settings)
    if not db.settings.dask_address:
        return FreshProcesses(db.settings, early_pool)
    try:
        from taskbook.worker.cluster import Cluster
    except ModuleNotFoundError:
        raise WrongState('TASKBOOK_DASK_ADDRESS needs Dask: pip install ".[dask]".') from None
    # The settings travel with each task, and a cluster sends no mail and no backups.
    logins = ("smtp_user", "smtp_password", "backup_s3_access_key", "backup_s3_secret_key")
    without_login = db.settings.model_copy(update=dict.fromkeys(logins))
    return Cluster(without_login, db.settings.dask_address)


class Threads(Executor):
    """Runs jobs on threads, which suits those that only wait for the network."""

    slots = 4

    def __init__(self, db: Database) -> None:
        self._db = db
        self._pool = ThreadPoolExecutor(self.slots)

    def submit(self, lease: Lease) -> Future[None]:
        return self._pool.submit(leases.perform, self._db, lease)

    def close(self) -> None:
        self._pool.shutdown()


class KeptProcess(Executor):
    """One process that does job after job, and so is spared a second of imports for each."""

    niceness = child.NICENESS

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool: ProcessPoolExecutor | None = None
        self._idle_since = time.monotonic()

    def room(self, running_here: int, running_anywhere: int) -> int:
        if not running_here and time.monotonic() - self._idle_since > IDLE_SECONDS:
            self.close()
        return super().room(running_here, running_anywhere)

    def submit(self, lease: Lease) -> Future[None]:
        return self._call(partial(child.perform, self._settings, lease))

    def _call(self, task: Callable[[], None]) -> Future[None]:
        self._pool = self._pool or child.new_pool(self._settings, niceness=self.niceness)
        try:
            return self._pool.submit(task)
        except BrokenExecutor:
            # The process died while it was idle.
            self.close()
            self._pool = child.new_pool(self._settings, niceness=self.niceness)
            return self._pool.submit(task)

    def release(self, lease: Lease, ended_well: bool) -> None:
        self._idle_since = time.monotonic()
        if not ended_well:
            self.close()

    def close(self) -> None:
        if self._pool:
            child.kill(self._pool)
        self._pool = None


class EncoderProcess(KeptProcess):
    """A kept process that has the photo encoder loaded while any book serves a model of photos."""

    niceness = 1  # Ahead of training, as an asker may be waiting.

    def __init__(self, db: Database) -> None:
        super().__init__(db.settings)
        self._db = db
        self._next_look_at = 0.0
        self._loading: Future[None] | None = None

    @property
    def is_awaited(self) -> bool:
        return self._pool is not None

    def room(self, running_here: int, running_anywhere: int) -> int:
        if not running_here and time.monotonic() >= self._next_look_at:
            self._keep_ready()
        return super().room(running_here, running_anywhere)

    def _keep_ready(self) -> None:
        """Load the encoder if it is wanted. Repeating that only revives a dead process."""
        with self._db.read() as tx:
            book_id = stored_photos.book_to_be_ready_for(tx)
        self._next_look_at = time.monotonic() + (READY_SECONDS if book_id else LOOK_SECONDS)
        if book_id:
            self._idle_since = time.monotonic()
            if self._loading is None or self._loading.done():
                self._loading = self._call(partial(child.load_encoder, self._settings, book_id))


class FreshProcesses(Executor):
    """A new process for each item, which gives all its memory back. One core is left free.

    A job that follows another on the same item at once is spared the start of a process. So is the
    first job, if there is an `early_pool`. Until a job takes that, it is the caller's to shut down.
    """

    def __init__(self, settings: Settings, early_pool: ProcessPoolExecutor | None = None) -> None:
        self._settings = settings
        self._early_pool = early_pool
        self._pools: dict[Lease, ProcessPoolExecutor] = {}
        self._ended: dict[int, ProcessPoolExecutor] = {}  # By item.
        self.slots = max(1, min((os.cpu_count() or 1) - 1, MOST_RUNS_AT_ONCE))

    def submit(self, lease: Lease) -> Future[None]:
        pool = self._early_pool or self._ended.pop(lease.item_id, None)
        self._early_pool = None
        if pool:
            self._pools[lease] = pool
            with suppress(BrokenExecutor):  # It died while it was idle.
                return pool.submit(child.perform, self._settings, lease)
        pool = self._pools[lease] = child.new_pool(self._settings)
        return pool.submit(child.perform, self._settings, lease)

    def release(self, lease: Lease, ended_well: bool) -> None:
        pool = self._pools.pop(lease)
        if ended_well and lease.item_id not in self._ended:
            self._ended[lease.item_id] = pool
        else:
            child.kill(pool)

    def tidy(self) -> None:
        while self._ended:
            child.kill(self._ended.popitem()[1])

    def close(self) -> None:
        self.tidy()
        while self._pools:
            child.kill(self._pools.popitem()[1])
