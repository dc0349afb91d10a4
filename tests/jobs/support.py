"""A kind of job whose fate is the test's to choose."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import update

from taskbook import clock
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Book, Job
from taskbook.worker.dispatch import Dispatcher
from taskbook.worker.executors import Threads
from tests.support.site import eventually


class Retitling:
    """A kind of job that retitles a book, after whatever the test has it do first."""

    def __init__(self):
        self.first = lambda: None
        self.failures = []
        registry.register(
            "retitle",
            Lane.ANALYSIS,
            retry_after=[timedelta()],
            on_failure=lambda tx, book_id, cause: self.failures.append(cause),
        )(self.perform)

    def perform(self, db, book_id):
        self.first()
        with db.write() as tx:
            tx.execute(update(Book).filter_by(id=book_id).values(title=Book.title + "!"))


def ask_again(site):
    with site.db.write() as tx:
        queue.add(tx, "retitle", 1)


def dispatcher_here(db):
    """Return a dispatcher that works on threads, as no other process knows of `Retitling`."""
    dispatcher = Dispatcher(db, Lane.ANALYSIS)
    dispatcher.executor = Threads(db)
    return dispatcher


def work_until_done(site, dispatcher):
    eventually(lambda: dispatcher.tick() or not site.rows(Job.kind))
    dispatcher.stop()


def set_clock(monkeypatch, error):
    """Make this process's clock wrong by so much. With no error, put it right."""
    monkeypatch.setattr(clock, "now", lambda: datetime.now(UTC) + error)
