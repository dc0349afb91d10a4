import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select, text

from taskbook import clock
from taskbook.db import SQLITE_FILE, Database
from taskbook.errors import Invalid, Refusal, WrongState
from taskbook.messages.audit import Action
from taskbook.messages.status import LastBackupFailed
from taskbook.server.tls.authority import for_lan
from taskbook.services.admin.backups import archive, copying, rotation
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.tables import AuditEvent, Backup, Book, Job, Record, Revision
from taskbook.worker.dispatch import Dispatcher
from tests.admin.support import backdate, contents, differing_tables, status_of
from tests.support import jobs
from tests.support.commands import Command
from tests.support.crowd import Crowd
from tests.support.kept import NEWEST, expected_of
from tests.support.site import eventually


def test_the_commands_move_every_row_to_the_other_database(db, taskbook, other, tmp_path):
    copying.restore(db.settings, NEWEST / "backup.zip")
    authority = for_lan(db.settings.tls_folder, ["10.0.0.7"]).authority
    before = contents(db)

    taskbook("backup", "new/folder/all.zip")
    Command(other, tmp_path)("restore", "new/folder/all.zip")

    with closing(Database(other)) as restored:
        after = contents(restored)
        with restored.read() as tx:
            assert tx.scalar(text("SELECT count(*) FROM book_soil")) == len(
                expected_of(NEWEST)["rows"]
            )
    assert after["audit_events"].pop().action == Action.BACKUP_RESTORED
    assert after["backups"].pop().path.endswith("all.zip")
    assert differing_tables(before, after) == []
    assert for_lan(other.tls_folder, ["10.0.0.7"]).authority == authority
    assert (tmp_path / "new/folder/all.zip").stat().st_mode & 0o077 == 0


def test_a_backup_made_while_records_arrive_is_of_one_moment(site, book, tmp_path):
    with Crowd([book.terminal() for _ in range(4)], pause=0) as crowd:
        crowd.gets_through()
        receipted = len(crowd.receipted)
        copying.make(site.db, tmp_path / "live.zip")
        crowd.gets_through()
    archive.unpack(tmp_path / "live.zip", tmp_path)

    with closing(Database.in_folder(tmp_path)) as copy, copy.read() as tx:
        records = tx.scalar(select(func.count()).select_from(Record))
        revisions = tx.scalar(select(func.count()).select_from(Revision))
        posts = tx.scalar(select(func.count()).where(AuditEvent.action == Action.RECORDS_STORED))
    assert records == revisions == posts
    assert receipted <= records < len(crowd.receipted)


def test_a_database_in_use_is_refused_and_left_as_it_was(site, book):
    before = contents(site.db)

    with pytest.raises(WrongState):
        copying.restore(site.db.settings, NEWEST / "backup.zip")

    assert contents(site.db) == before


@pytest.mark.sqlite_only
def test_a_damaged_file_is_refused_before_a_database_is_even_made(taskbook, settings, tmp_path):
    data = bytearray((NEWEST / "backup.zip").read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "bad.zip").write_bytes(data)

    assert "bad.zip is damaged" in taskbook.refusal("restore", "bad.zip")
    assert not settings.data.exists()


@given(position=st.integers(-200, 200), bits=st.integers(1, 255), cut=st.booleans())
def test_damage_to_the_headers_is_refused_or_harmless(tmp_path_factory, position, bits, cut):
    folder = tmp_path_factory.mktemp("damage")
    data = bytearray((NEWEST / "backup.zip").read_bytes())
    data[position] ^= bits
    (folder / "bad.zip").write_bytes(data[:position] if cut else data)

    try:
        archive.unpack(folder / "bad.zip", folder)
    except Refusal:
        return
    with zipfile.ZipFile(NEWEST / "backup.zip") as whole:
        assert (folder / SQLITE_FILE).read_bytes() == whole.read(SQLITE_FILE)


def test_a_backup_from_a_newer_release_is_not_taken_for_a_damaged_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as file:
        file.writestr("manifest.json", '{"format": 99}')

    with pytest.raises(WrongState):
        archive.unpack(tmp_path / "new.zip", tmp_path)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (f"data/{SQLITE_FILE}", "database itself"),
        (f"data/{SQLITE_FILE}/a.zip", "Cannot make the folder"),
        ("data", "not a file"),
    ],
)
def test_a_bad_place_for_a_backup_is_refused(db, tmp_path, name, cause):
    with pytest.raises(Invalid, match=cause):
        copying.make(db, tmp_path / name)


def test_workers_ask_for_one_backup_a_day_from_an_hour_after_the_first_book(site, book):
    def asked():
        """Let three workers look at once. Return how often a backup was asked for, if it was."""
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(queue.add_due, [site.db] * 3))
        with site.db.write() as tx:
            return tx.scalar(Job.__table__.delete().returning(Job.requests))

    assert asked() is None
    backdate(site.db, Book, minutes=61)
    assert asked() == 1
    jobs.do(site.db, rotation.JOB, rotation.ITEM)
    backdate(site.db, Backup, hours=23)
    assert asked() is None
    backdate(site.db, Backup, hours=25)
    assert asked() == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("hours_back", "hours_passed"), [(1000, 0), (10, 24)])
def test_a_clock_set_back_does_not_put_off_the_next_backup(
    site, book, monkeypatch, hours_back, hours_passed
):
    jobs.do(site.db, rotation.JOB, rotation.ITEM)
    queue.add_due(site.db)
    assert rotation.JOB not in site.rows(Job.kind)

    wrong_time = clock.now() + timedelta(hours=hours_passed - hours_back)
    steady_time = time.monotonic() + 3600 * hours_passed
    monkeypatch.setattr(clock, "now", lambda: wrong_time)
    monkeypatch.setattr(rotation, "time", SimpleNamespace(monotonic=lambda: steady_time))
    queue.add_due(site.db)
    assert rotation.JOB in site.rows(Job.kind)

    jobs.do_ready(site.db, Lane.BACKUP)
    queue.add_due(site.db)
    assert rotation.JOB not in site.rows(Job.kind)


@pytest.mark.sqlite_only
def test_only_the_oldest_of_the_workers_own_backups_are_deleted(db):
    db.settings = db.settings.model_copy(update={"backups_kept": 2})
    folder = db.settings.backup_folder
    made = []
    folder.mkdir()
    stranger = folder / "taskbook-2001-01-01-000000.zip"
    stranger.touch()

    for _ in range(3):
        jobs.do(db, rotation.JOB, rotation.ITEM)
        made.append(max(folder.glob("*.zip")))

    assert sorted(folder.glob("*.zip")) == [stranger, *made[1:]]


@pytest.mark.sqlite_only
def test_an_admin_backs_up_from_the_status_page_and_is_told_of_a_failure(site, book):
    admin = site.visitor("admin")
    dispatcher = Dispatcher(site.db, Lane.BACKUP)
    folder = site.db.settings.backup_folder

    def back_up():
        """Press the button, let the job end, and return the failures that the status reports."""
        admin.submit("/status/backups")
        eventually(lambda: dispatcher.tick() or not site.rows(Job.kind))
        problems = status_of(site.db).problems
        return [problem for problem in problems if isinstance(problem, LastBackupFailed)]

    try:
        folder.touch()  # A file in the folder's place.
        [failure] = back_up()
        assert str(folder) in str(failure.cause)
        assert str(failure) in admin.read("/status")
        folder.unlink()
        assert back_up() == []
    finally:
        dispatcher.stop()
    assert zipfile.is_zipfile(site.rows(Backup.path)[-1])
