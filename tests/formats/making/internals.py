"""All that the stories do behind HTTP: the clock, the worker's jobs, and their mishaps.

The jobs run in this process, one at a time, so that a story can leave some of them undone.
"""

import json
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
from sqlalchemy import update

from taskbook import clock
from taskbook.services.admin.backups import copying, rotation
from taskbook.services.jobs import leases, pieces, queue
from taskbook.services.jobs.registry import Lane
from taskbook.tables import StoredBundle, StoredDataset, User
from taskbook.training.learners.classic.wiring import Wiring
from taskbook.worker import checks, dispatch
from taskbook.worker.watching import Watch
from tests.support import jobs


class ShiftedClock:
    """The server's time. It runs on from a day in the past, and can skip ahead."""

    def __init__(self, start):
        self.behind = datetime.now(UTC) - start

    def now(self, zone=UTC):
        return datetime.now(zone) - self.behind

    def __getattr__(self, name):
        return getattr(datetime, name)

    def skip(self, **duration):
        self.behind -= timedelta(**duration)


@contextmanager
def starting_at(start):
    with mock.patch.object(clock, "datetime", ShiftedClock(start)) as calendar:
        yield calendar


def mark_simulated(db, name):
    with db.write() as tx:
        tx.execute(update(User).where(User.name == name).values(simulated=True))


def do_jobs(db):
    jobs.do_ready(db, Lane.IMPORT, Lane.ANALYSIS)


def tick(db):
    """Do a round of the scheduler's work on every book, apart from training and backups."""
    for check in (checks.match_facts, checks.refresh_outlook):
        Watch(db, check)()
    queue.add_due(db)
    do_jobs(db)


def queue_due_runs(db):
    Watch(db, checks.start_due_run)()


def train(db):
    """Carry out the one queued run, and return its number."""
    lease = jobs.claim_next(db, Lane.TRAINING)
    leases.perform(db, lease)
    return lease.item_id


def train_until_diverged(db):
    """Carry out the queued run of a classic network, from weights that are not numbers."""
    with mock.patch.object(Wiring, "random_start", lambda self: np.full(self.size, np.nan)):
        train(db)


def crash_run(db, error):
    """End one attempt at the queued run as if its process had raised this error."""
    lease = jobs.claim_next(db, Lane.TRAINING)
    with db.write() as tx:
        leases.fail(tx, lease, dispatch.cause_of(error))


def abandon_run(db, calendar):
    """Let the lease of one attempt at the queued run lapse."""
    jobs.claim_next(db, Lane.TRAINING)
    calendar.skip(minutes=5)
    with db.write() as tx:
        leases.reclaim_lapsed(tx, Lane.TRAINING)


def kill_import(db):
    """End the one waiting import as if its last process had been killed."""
    lease = jobs.claim_next(db, Lane.IMPORT)
    with db.write() as tx:
        leases.fail(tx, lease, dispatch.cause_of(BrokenExecutor()), may_retry=False)


def fail_backup(db):
    """Try a scheduled backup, whose folder cannot be made."""
    with mock.patch.object(Path, "mkdir", side_effect=PermissionError(13, "Permission denied")):
        jobs.do(db, rotation.JOB, rotation.ITEM)


def send_alerts(db, status):
    """Post the due alerts to a mock that answers with `status`, and return their bodies."""
    return [json.loads(sent.content) for sent in jobs.send_alerts(db, ["127.0.0.1"], status)]


def copy_database(db, folder):
    db.snapshot(folder)
    copying.make(db, folder / "backup.zip")


def bundle_bytes(db, run):
    with db.read() as tx:
        return tx.get_one(StoredBundle, (run, "serving")).data


def dataset_bytes(db, run):
    with db.read() as tx:
        return pieces.whole(tx, tx.get_one(StoredDataset, run).whole_id)
