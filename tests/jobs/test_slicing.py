"""Long work goes in slices, between which others write, and says how far it has come."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select, text

from taskbook.db import SQLITE_FILE, Database, lock
from taskbook.db.turns import Turns
from taskbook.services.events import changes
from taskbook.services.jobs import leases, queue, registry, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Job
from tests.support.site import eventually


def somebody_waits(db):
    if db.settings.database_url:
        with db.read() as tx:
            return tx.scalar(
                text("""SELECT count(*) FROM pg_stat_activity
                        WHERE datname = current_database() AND wait_event_type = 'Lock'""")
            )
    with closing(Turns(db.settings.data / SQLITE_FILE)) as onlooker:
        return onlooker.is_wanted()


def test_a_writer_in_another_process_waits_for_one_slice_only(db, book):
    order = []

    def change(tx, names):
        lock(tx, "the book")
        changes.note(tx, 1)
        order.extend(names)

    def post():
        with closing(Database(db.settings)) as elsewhere, elsewhere.write() as tx:
            change(tx, ["post"])

    def do(tx, names):
        change(tx, names)
        if names == ["first"]:
            threads.submit(post)
            eventually(lambda: somebody_waits(db))

    with ThreadPoolExecutor() as threads:
        slicing.work_through(db, ["first", "second", "third"], do, largest=1)

    assert order == ["first", "post", "second", "third"]


@pytest.mark.sqlite_only
def test_each_slice_stores_how_far_its_job_has_come(db, monkeypatch):
    monkeypatch.setattr(registry, "_KINDS", dict(registry.kinds()))
    seen = []

    def look(tx, items=None):
        seen.append(tuple(tx.execute(select(Job.done, Job.total)).one()))

    @registry.register("count", Lane.ANALYSIS, on_failure=print)
    def count(db, item_id):
        slicing.work_through(db, range(3), look, largest=1)
        with db.read() as tx:
            look(tx)

    with db.write() as tx:
        queue.add(tx, "count", 1)
        lease = leases.claim(tx, "count", 1)
    leases.perform(db, lease)

    assert seen == [(None, None), (1, 3), (2, 3), (3, 3)]
