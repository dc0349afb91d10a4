"""A model that the released version trained is trained again, once."""

import shutil
from contextlib import closing

import pytest
from sqlalchemy import select

from taskbook.db import SQLITE_FILE, Database
from taskbook.messages import schedule as messages
from taskbook.model.report import EDITION
from taskbook.services.books import books
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import editions, runs, serving
from taskbook.tables import Book, Run
from taskbook.worker import checks, scheduler
from taskbook.worker.watching import Watch
from tests.support import jobs
from tests.support.kept import FORMATS
from tests.support.samples import soil_rows, train_here
from tests.support.site import eventually


def tick(db):
    Watch(db, checks.retrain_old_model)()


def prospect(book):
    with book.site.db.read() as tx:
        return editions.prospect(tx, book.row())


@pytest.fixture
def old(site, book):
    """A book below its first milestone, which was trained by hand before reports had editions."""
    book.fill(soil_rows(12))
    train_here(book)
    with site.db.write() as tx:
        run = tx.get_one(Run, 1)
        run.report = {name: part for name, part in run.report.items() if name != "edition"}
    return book


def test_a_pinned_model_waits_and_a_cancelled_run_is_not_repeated(site, old):
    old.set_policy(pinned=True)
    tick(site.db)
    assert len(old.runs()) == 1
    assert str(messages.OldModelPinned()) in site.visitor("admin").read(
        f"{old.path}/training/model"
    )

    old.set_policy(pinned=False)
    tick(site.db)
    old.admin.call("POST", "/runs/2/cancel")
    tick(site.db)

    assert len(old.runs()) == 2
    assert prospect(old) == messages.OldModelNotReplaced(run=2)


@pytest.mark.sqlite_only
def test_going_back_to_the_old_model_does_not_train_again(site, old):
    with scheduler.running(site.db):
        eventually(lambda: prospect(old) is None)

    old.admin.call("POST", "/runs/1/serve")
    tick(site.db)

    assert len(old.runs()) == 2
    assert prospect(old) == messages.OldModelHasSuccessor(run=2)


def test_every_released_model_is_replaced_in_turn_behind_the_run_that_waits(tmp_path):
    shutil.copy(FORMATS / "0002-rich" / SQLITE_FILE, tmp_path)
    under_way = select(Run.reason).where(Run.status.in_(runs.UNDER_WAY))
    queues = []

    with closing(Database.in_folder(tmp_path)) as db:
        with db.write() as tx:
            for book in tx.scalars(select(Book)).all():
                books.store_policy(tx, None, book, {"pinned": False})
        for _ in range(5):
            tick(db)
            with db.read() as tx:
                queues.append(tx.scalars(under_way).all())
            jobs.do_ready(db, Lane.TRAINING)
        with db.read() as tx:
            served = [
                runs.report_of(tx.get_one(Run, serving.run_id(tx, books.named(tx, slug))))
                for slug in ("orchard", "lab", "well")
            ]

    assert queues == [[messages.StartedByHand()], *3 * [[editions.REASON]], []]
    assert [report.edition for report in served] == 3 * [EDITION]
