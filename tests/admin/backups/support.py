from contextlib import closing

from sqlalchemy import select

from taskbook.db import Database
from taskbook.messages.status import NoWorker
from taskbook.services.admin.backups import rotation
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from tests.admin.support import status_of
from tests.support import jobs

ACCESS_KEY = "an-access-key"
SECRET_KEY = "a-secret-key-for-the-bucket"


def configure(site, **settings):
    site.db.settings = site.db.settings.model_copy(update=settings)


def give_new_key(site, **fields):
    """Download a recovery key and give it back, as an admin does. Return its file's text."""
    admin = site.visitor("admin")
    text = admin.get("/status/recovery-key/new").text
    files = {"file": ("key.txt", text.encode())}
    admin.submit("/status/recovery-key", fields, files).raise_for_status()
    return text


def work(db):
    """Do what a worker finds due in the lane of backups."""
    queue.add_due(db)
    jobs.do_ready(db, Lane.BACKUP)


def back_up(db):
    jobs.do(db, rotation.JOB, rotation.ITEM)
    work(db)


def problems(db):
    return [problem for problem in status_of(db).problems if problem != NoWorker()]


def rows_in(settings, column):
    with closing(Database(settings)) as db, db.read() as tx:
        return tx.scalars(select(column)).all()
