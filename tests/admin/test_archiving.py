"""Archiving, copying and deleting a book."""

from contextlib import closing

import pytest
from sqlalchemy import inspect

from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.services.admin.backups import copying
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import schedule
from taskbook.settings import Settings
from taskbook.tables import Book as BookRow
from taskbook.tables import Run
from tests.admin.support import contents
from tests.support import jobs
from tests.support.files import exported_rows, load
from tests.support.kept import NEWEST_RICH
from tests.support.samples import soil_rows
from tests.support.site import Book, Site, new_record, words


def put(site, action, slug="soil", /, **fields):
    return site.visitor("admin").submit(f"/books/{slug}/settings/book/{action}", fields)


def delete(site, slug):
    put(site, "archive", slug, archived=True)
    put(site, "delete", slug, short_name=slug).raise_for_status()


def test_an_archived_book_is_read_only_but_loses_no_late_record(site, book, terminal):
    [record, *_] = book.fill(soil_rows(30))
    admin = site.visitor("admin")

    put(site, "archive", archived=True)
    schedule.start_if_due(site.db, book.row().id)

    assert "Soil" not in admin.read("/")
    assert "Soil" in admin.read("/?archived=true")
    assert site.rows(Run.id) == []
    assert terminal.statuses(new_record()) == ["stored"]
    assert "is archived" in words(admin.submit("/books/soil/settings", quorum=2))
    assert "is archived" in words(admin.submit("/books/soil/ask/questions", {"value:ph": 5}))
    label = {"record": record["id"], "target": "yield", "value": 1}
    assert book.admin.post("/labels", json={"labels": [label]}).status_code == 409
    with pytest.raises(WrongState, match="archived"):
        load(site, "ph,yield\n5,40\n")
    book.admin.call("DELETE", f"/terminals/{terminal.id}")

    put(site, "archive", archived=False)
    schedule.start_if_due(site.db, book.row().id)
    assert len(site.rows(Run.id)) == 1


def test_a_copy_has_the_design_settings_people_and_if_asked_the_records(site, book):
    book.fill(soil_rows(5))
    book.set_policy(quorum=2, time_zone="Asia/Kathmandu", pinned=True)
    expert = book.member("ann")

    preview = put(site, "copy", title="Next year", slug="next", with_records="on")
    jobs.do_ready(site.db, Lane.IMPORT)
    site.visitor("admin").submit(preview.url.path, load="")
    jobs.do_ready(site.db, Lane.IMPORT)

    copy = Book(site, "next")
    assert copy.row().spec == book.row().spec
    assert copy.row().policy == book.row().policy.model_copy(update={"pinned": False})
    assert exported_rows(copy) == exported_rows(book)
    assert site.api(expert.token).get("/books/next").status_code == 200
    assert "already a book" in words(put(site, "copy", title="Again", slug="next"))


@pytest.mark.sqlite_only
def test_deleting_takes_an_archived_book_and_its_typed_name(site, book):
    assert "Archive the book first" in words(put(site, "delete", short_name="soil"))
    put(site, "archive", archived=True)

    assert "Nothing was deleted" in words(put(site, "delete", short_name="sol"))
    assert site.rows(BookRow.deleted_at) == [None]


def test_a_deleted_books_name_is_free_at_once_and_others_are_untouched(site, book, terminal):
    other = site.create_book(slug="other")
    other.fill(soil_rows(3))
    book.fill(soil_rows(3))
    before = exported_rows(other, plain=False)

    delete(site, "soil")
    again = site.create_book()
    assert terminal.post("/records", json={"records": [new_record()]}).status_code == 404
    again.fill(soil_rows(2))
    jobs.do_ready(site.db, Lane.IMPORT)

    assert again.counts() == (2, 2)
    assert exported_rows(other, plain=False) == before
    assert "book deleted" in site.visitor("admin").read("/audit")


def test_deleting_every_kind_of_book_leaves_only_empty_rows_which_a_backup_takes(db, tmp_path):
    copying.restore(db.settings, NEWEST_RICH / "backup.zip")
    with closing(Site(db)) as site:
        for slug in site.rows(BookRow.slug):
            delete(site, slug)
        queue.add_due(db)
        jobs.do_ready(db, Lane.IMPORT)
        assert "No books yet" in site.visitor("admin").read("/")
        site.visitor("admin").read("/status")

    left = contents(db)
    of_the_server = {"users", "sign_ins", "tokens", "audit_events", "ledger", "backups", "jobs"}
    of_the_server |= {"sign_in_attempts", "large_values", "pieces"}
    emptied = {"books", "runs", "terminals", "book_changes"}
    assert {name for name, rows in left.items() if rows} <= of_the_server | emptied
    assert {row.book_id for row in (*left["audit_events"], *left["large_values"])} == {None}
    assert {row.report for row in left["runs"]} == {None}
    with db.read() as tx:
        assert inspect(tx.connection()).get_view_names() == []
    copying.make(db, tmp_path / "all.zip")
    restored = Settings(data=tmp_path / "restored", database_url=None)
    copying.restore(restored, tmp_path / "all.zip")
    with closing(Database(restored)) as new:
        assert len(contents(new)["books"]) == len(left["books"])
