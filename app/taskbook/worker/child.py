"""What a training process does. The parent imports this too, so it must not load torch."""

import multiprocessing
import os
import signal
from contextlib import closing
from threading import Thread

from taskbook.db import Database
from taskbook.services.attempts import Attempt
from taskbook.settings import Settings
from taskbook.worker.heartbeat import Heartbeat


def prepare() -> None:
    """Yield the processor to the web process, and never outlive the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def run(settings: Settings, attempt: Attempt) -> None:
    with closing(Database(settings)) as db, Heartbeat(db, attempt) as heartbeat:
        from taskbook.worker import job

        job.perform(db, attempt, heartbeat)
