import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from taskbook.db import SQLITE_FILE, Database, engines
from taskbook.services.admin.backups import archive, copying
from taskbook.services.admin.erasure import remains, scrubbing
from taskbook.services.runs import retiring
from taskbook.worker import scheduler
from tests.admin.erasure.support import PH, SUBJECT, YIELD, do_training, enter, enter_others
from tests.jobs.support import set_clock
from tests.support.erasing import erase, found_in
from tests.support.samples import train_here
from tests.support.site import eventually, new_record


def left(book):
    with book.site.db.read() as tx:
        return remains.of_book(tx, book.row())


def listed_backups(book):
    return [backup.path for backup in left(book).present_backups]


@pytest.mark.sqlite_only
def test_a_long_reader_stalls_nobody_and_the_bytes_go_after_it_even_past_a_restart(site, book):
    enter(book)
    with closing(sqlite3.connect(site.db.settings.data / SQLITE_FILE)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()

        erase(book, SUBJECT)
        enter(book, "Ann")

        assert found_in(site.db, SUBJECT)
        assert left(book).in_log

    with closing(Database.open(site.db.settings)) as restarted:
        scrubbing.scrub(restarted)

    assert not found_in(site.db, SUBJECT)
    assert not left(book).is_on_server


@pytest.mark.sqlite_only
def test_writers_wait_as_long_as_before_once_the_log_has_been_emptied(db):
    db.empty_log()

    with db.write() as tx:
        waited = tx.connection().exec_driver_sql("PRAGMA busy_timeout").scalar()
    assert waited == engines.WAIT_SECONDS * 1000


def leave_a_stale_copy(db):
    """SQLite leaves one only now and then, when it splits a page. This is sure to."""
    with closing(sqlite3.connect(db.settings.data / SQLITE_FILE)) as connection:
        connection.executescript(
            f"""PRAGMA secure_delete=OFF;
            CREATE TABLE stale AS SELECT '{SUBJECT}' AS name FROM sqlite_master, sqlite_master AS b;
            DROP TABLE stale"""
        )


@pytest.mark.sqlite_only
def test_stale_copies_in_the_files_spare_room_go_with_the_subject(site, book):
    enter(book)
    leave_a_stale_copy(site.db)

    erase(book, SUBJECT)

    assert not found_in(site.db, SUBJECT)


@pytest.mark.sqlite_only
def test_a_large_database_keeps_stale_copies_until_it_is_compacted(site, book, taskbook):
    enter(book)
    leave_a_stale_copy(site.db)
    with mock.patch.object(scrubbing, "LARGEST_COMPACTED_UNASKED", 0):
        erase(book, SUBJECT)
        assert left(book).awaits_compacting
    assert found_in(site.db, SUBJECT)

    taskbook("compact")

    assert not found_in(site.db, SUBJECT)
    assert not left(book).is_on_server


def test_the_worker_alone_clears_everything_and_only_then_does_the_page_say_so(site, book):
    enter_others(book)
    enter(book, verdict=YIELD)
    train_here(book)
    erase(book, SUBJECT)
    with mock.patch.object(retiring, "advance"):  # As if its process died with the result stored.
        do_training(site)
    assert left(book).is_on_server

    with scheduler.running(site.db):
        eventually(lambda: not left(book).is_on_server)

    assert not found_in(site.db, SUBJECT, PH, YIELD)


def test_an_earlier_backup_is_listed_until_it_is_deleted_or_overwritten(site, book, tmp_path):
    enter(book)
    first, second, later = (tmp_path / f"{name}.zip" for name in ("first", "second", "later"))
    copying.make_by_hand(site.db, first)
    copying.make_by_hand(site.db, second)
    erase(book, SUBJECT)
    copying.make_by_hand(site.db, later)
    assert listed_backups(book) == [str(second), str(first)]

    first.unlink()
    copying.make_by_hand(site.db, second)

    assert listed_backups(book) == []


def test_a_backup_that_was_under_way_is_listed(site, book, tmp_path):
    enter(book)
    pack = archive.pack

    def erase_meanwhile(*arguments):
        erase(book, SUBJECT)
        pack(*arguments)

    with mock.patch.object(archive, "pack", erase_meanwhile):
        copying.make_by_hand(site.db, tmp_path / "all.zip")

    assert listed_backups(book) == [str(tmp_path / "all.zip")]


def test_a_backup_made_while_the_old_model_served_is_listed(site, book, tmp_path):
    enter_others(book)
    enter(book, verdict=YIELD)
    train_here(book)
    erase(book, SUBJECT)
    copying.make_by_hand(site.db, tmp_path / "between.zip")
    do_training(site)
    copying.make_by_hand(site.db, tmp_path / "after.zip")

    assert listed_backups(book) == [str(tmp_path / "between.zip")]


def test_a_terminal_is_listed_until_its_next_contact_which_replaces_its_records(book, terminal):
    def contact():
        return terminal.call("POST", "/contact", {"sent_at": "2027-01-01T00:00:00Z", "waiting": 0})

    terminal.submit(new_record({"ph": 5, "patient": SUBJECT}))
    assert len(contact()["records"]) == 1
    erase(book, SUBJECT)
    assert [listed.id for listed in left(book).terminals] == [terminal.id]

    assert contact()["records"] == []

    assert left(book).terminals == []


def test_only_exports_from_before_are_listed_and_the_page_never_names_the_subject(site, book):
    enter(book)
    admin = site.visitor("admin")
    admin.get("/books/soil/export").raise_for_status()
    shown = erase(book, SUBJECT)
    admin.get("/books/soil/export").raise_for_status()

    assert [name for _, name in left(book).exports] == ["admin"]
    assert SUBJECT not in shown.text


@pytest.mark.sqlite_only
def test_a_database_that_is_not_small_is_compacted_in_a_lull(site, book, monkeypatch):
    monkeypatch.setattr(scrubbing, "LARGEST_COMPACTED_AT_ONCE", 0)
    enter(book)
    leave_a_stale_copy(site.db)
    erase(book, SUBJECT)
    assert found_in(site.db, SUBJECT)
    assert left(book).is_on_server

    set_clock(monkeypatch, 2 * scrubbing.LULL)
    scrubbing.scrub(site.db)

    assert not found_in(site.db, SUBJECT)
    assert not left(book).is_on_server
