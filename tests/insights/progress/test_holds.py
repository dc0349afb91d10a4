import pytest
from sqlalchemy import update

from taskbook.tables import Run, RunStatus
from taskbook.worker import checks
from tests.runs.photos.support import labelled
from tests.support import photos
from tests.support.encoder import seem_alive
from tests.support.samples import soil_rows

pytestmark = pytest.mark.sqlite_only

PAGE = "/books/soil/progress"
NO_WORKER = "worker is not running"


@pytest.fixture
def book(site):
    return site.create_book()


def test_a_book_that_only_lacks_records_has_nothing_holding_it_up(book, admin):
    book.fill(soil_rows(5))

    assert NO_WORKER not in admin.read(PAGE)


def test_a_run_is_not_said_to_train_until_there_is_a_worker(site, book, admin):
    book.fill(soil_rows(30))
    assert NO_WORKER in admin.read(PAGE)

    checks.start_due_run(site.db, book.row())
    assert NO_WORKER in admin.read(PAGE)
    assert "is training now" not in admin.read(PAGE)

    seem_alive(site.db)
    assert NO_WORKER not in admin.read(PAGE)
    assert "is training now" in admin.read(PAGE)


@pytest.mark.parametrize(
    ("status", "words"), [(RunStatus.FAILED, "failed"), (RunStatus.CANCELLED, "was cancelled")]
)
def test_an_unfinished_run_is_told_of_until_another_is_due(site, book, admin, status, words):
    book.fill(soil_rows(30))
    checks.start_due_run(site.db, book.row())
    with site.db.write() as tx:
        tx.execute(update(Run).values(status=status))
    assert f"The last training {words}" in admin.read(PAGE)

    book.fill(soil_rows(10, seed=2))

    assert "The last training" not in admin.read(PAGE)


def test_unread_photos_are_said_to_hold_up_a_run_that_is_due(site, admin):
    book = site.create_book(**photos.FIELDS)
    book.fill(labelled(range(8)))
    assert "Training waits until" not in admin.read(book.path)

    book.fill(labelled([8]))

    assert "Training waits until" in admin.read(book.path)
