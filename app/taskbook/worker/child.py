"""The worker's child processes, and what they run."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from threading import Thread

from threadpoolctl import threadpool_limits

from taskbook import logs, memory
from taskbook.db import SQLITE_FILE, Database
from taskbook.errors import WrongState
from taskbook.messages import Setback
from taskbook.services.jobs import leases, registry
from taskbook.services.jobs.leases import Lease
from taskbook.services.runs import encoding
from taskbook.settings import Settings

NICENESS = 5
# Windows cannot fork, and on macOS the system's libraries do not survive it.
EARLY_START = "fork" if sys.platform == "linux" else "spawn"


def new_pool(
    settings: Settings, start_method: str = "spawn", niceness: int = NICENESS
) -> ProcessPoolExecutor:
    """Return a pool of one process, because one dead child breaks its whole pool."""
    context = multiprocessing.get_context(start_method)
    return ProcessPoolExecutor(1, context, _prepare, (settings, niceness))


def early_pool(settings: Settings) -> ProcessPoolExecutor:
    """Return a pool whose process has started as a copy of this one, and so repeats no import.

    Call it before opening the database or starting a thread, which a copy must not inherit.
    """
    registry.kinds()
    pool = new_pool(settings, EARLY_START)
    pool.submit(os.getpid)  # A pool starts its process for its first task.
    return pool


def kill(pool: ProcessPoolExecutor) -> None:
    """Stop the pool's process, even in the middle of a job."""
    # There is no public way to do this before Python 3.14.
    for process in list((pool._processes or {}).values()):
        process.terminate()
    pool.shutdown(wait=False, cancel_futures=True)


def perform(settings: Settings, lease: Lease) -> None:
    """Do a job in this process, on one core, which leaves the others to the web process."""
    registry.kinds()  # Loads the numerical libraries, whose threads can be limited only then.
    with closing(Database(settings)) as db, threadpool_limits(1):
        leases.perform(db, lease)


def load_encoder(settings: Settings, book_id: int) -> None:
    """Have the photo encoder ready in this process. The book's pages tell of any failure."""
    with closing(Database(settings)) as db, suppress(Setback):
        encoding.load(db, book_id)


def perform_on_cluster(settings: Settings, lease: Lease) -> None:
    """Do a job on a Dask worker, or refuse if the database is out of its reach."""
    if not settings.database_url and not (settings.data / SQLITE_FILE).exists():
        raise WrongState("A Dask worker on another machine needs PostgreSQL, and this is SQLite.")
    perform(settings, lease)


def _prepare(settings: Settings, niceness: int) -> None:
    """Make a new child yield the processor to the web process, and never outlive its parent."""
    logs.start(settings)
    memory.collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
