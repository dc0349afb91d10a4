"""A book's count of changes grows when its analyses go stale, and only then."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from taskbook.services.events import changes
from taskbook.services.insights.tallies import Tally
from taskbook.services.insights.tallies import count as count_records
from taskbook.services.jobs import analyses
from taskbook.tables import Analysis, Import
from tests.support import erasing
from tests.support.files import load
from tests.support.site import SOIL, new_record

RECORD = new_record(subject="plot 7")


def count(site):
    with site.db.read() as tx:
        return changes.count(tx, 1)


def post(book, path, **fields):
    book.site.visitor("admin").submit(path, **fields).raise_for_status()


def erase(book):
    erasing.erase(book, "plot 7")


CHANGES = {
    "entry": lambda book: book.admin.submit(new_record()),
    "correction": lambda book: book.admin.correct(RECORD, {"ph": 7}),
    "label": lambda book: book.admin.label(RECORD, 40),
    "exclusion": lambda book: post(
        book, "/books/soil/records", status="excluded", record=RECORD["id"]
    ),
    "import": lambda book: load(book.site, "ph,kind,yield\n6,sand,41\n"),
    "undo": lambda book: post(book, f"/imports/{book.site.rows(Import.id)[0]}/undo"),
    "policy": lambda book: book.set_policy(quorum=2),
    "version": lambda book: book.publish(parameters=SOIL["parameters"][:1]),
    "revocation": lambda book: book.admin.call("DELETE", "/terminals/1"),
    "member": lambda book: book.member("ann"),
    "erasure": erase,
}
NO_CHANGES = {
    "retry": lambda book: book.admin.submit(RECORD),
    "export": lambda book: book.site.visitor("admin").get("/books/soil/export").raise_for_status(),
    "other book": lambda book: book.site.create_book(slug="other").admin.submit(new_record()),
}


@pytest.fixture
def used_book(site, book, terminal):
    terminal.submit(RECORD)
    load(site, "ph,kind,yield\n5.5,clay,43\n")
    return book


def test_each_change_is_counted(site, used_book):
    for name, change in CHANGES.items():
        before = count(site)
        change(used_book)
        assert count(site) > before, name


def test_what_leaves_the_book_as_it_was_is_not_counted(site, used_book):
    before = count(site)
    for name, action in NO_CHANGES.items():
        action(used_book)
        assert count(site) == before, name


def test_what_was_worked_out_before_an_erasure_is_not_stored(site, used_book):
    before = count(site)
    erase(used_book)

    analyses.refresh(site.db, 1, count_records, as_of=before)

    with site.db.read() as tx:
        assert analyses.read(tx, used_book.row(), Tally) is None


def test_an_analysis_that_ends_during_an_erasure_is_not_stored(site, used_book):
    with ThreadPoolExecutor(1) as pool, site.db.write() as tx:
        tx.connection()  # Begins the transaction, as the erasure's first statement would.
        changes.begin_erasure(tx, 1)
        refresh = pool.submit(analyses.refresh, site.db, 1, count_records, as_of=count(site))
        wait([refresh], timeout=0.5)
    refresh.result()

    assert site.rows(Analysis.kind) == []
