"""A restore is whole, or changes nothing."""

import multiprocessing
import os
import resource
import signal
import sqlite3
from contextlib import closing, contextmanager
from unittest import mock

import pytest
from sqlalchemy import text

from taskbook import db as database
from taskbook.db import SQLITE_FILE, Database
from taskbook.errors import Invalid, Refusal
from taskbook.services.admin.backups import archive, copying
from taskbook.settings import Settings
from tests.admin.support import contents, differing_tables
from tests.support.kept import FORMATS

RICH = FORMATS / "0002-rich" / "backup.zip"
DEFINITIONS = text("""
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' UNION ALL
    SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint ORDER BY 1
""")


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(database.copying, "WORTH_REINDEXING", 1)


def state(db):
    if not db.settings.database_url:
        return contents(db), None
    with db.read() as tx:
        return contents(db), tx.scalars(DEFINITIONS).all()


@pytest.mark.postgresql_only
def test_every_value_key_and_index_survives_the_way_through_postgresql(db, tmp_path):
    _, definitions = state(db)
    with db.write() as tx:
        tx.execute(text(f"ALTER DATABASE {tx.bind.url.database} SET timezone = 'Asia/Kolkata'"))
    direct = Settings(data=tmp_path / "direct", database_url=None)

    copying.restore(direct, RICH)
    copying.restore(db.settings, RICH)
    with closing(Database(db.settings)) as in_kolkata:
        in_kolkata.snapshot(tmp_path / "back")

    with closing(Database(direct)) as first, closing(Database.in_folder(tmp_path / "back")) as last:
        before, after = contents(first), contents(last)
    for rows in (before, after):
        rows["audit_events"].pop()  # Each restore notes itself.
    assert differing_tables(before, after) == []
    assert state(db)[1] == definitions


def _restore_until_killed(settings):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    with mock.patch.object(copying, "_install_certificates", die):
        copying.restore(settings, RICH)


def test_a_restore_killed_before_its_commit_changes_nothing(db):
    before = state(db)
    db.close()
    process = multiprocessing.get_context("fork").Process(
        target=_restore_until_killed, args=[db.settings]
    )

    process.start()
    process.join()

    assert process.exitcode == -signal.SIGKILL
    assert state(db) == before
    copying.restore(db.settings, RICH)
    assert contents(db)["books"]


def test_a_restore_that_fails_at_its_last_step_changes_nothing(db):
    before = state(db)

    with (
        mock.patch.object(copying, "_install_certificates", side_effect=Invalid("No room.")),
        pytest.raises(Invalid, match="No room"),
    ):
        copying.restore(db.settings, RICH)

    assert state(db) == before


@pytest.mark.postgresql_only
def test_a_row_that_postgresql_cannot_hold_is_named(db, tmp_path):
    manifest = archive.unpack(RICH, tmp_path)
    with closing(sqlite3.connect(tmp_path / SQLITE_FILE)) as connection, connection:
        connection.execute("UPDATE terminals SET book_id = 999 WHERE id = 1")
    archive.pack(tmp_path / "edited.zip", manifest, tmp_path, [])

    with pytest.raises(Invalid, match='row of "terminals"'):
        copying.restore(db.settings, tmp_path / "edited.zip")


@contextmanager
def room_for(size):
    """Let no file of this process grow past a size, as on a disk that fills."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_disk_that_fills_half_way_leaves_the_earlier_backup_and_nothing_else(db, tmp_path):
    copying.restore(db.settings, RICH)
    path = tmp_path / "backups" / "all.zip"
    copying.make(db, path)
    earlier = path.read_bytes()

    with room_for(len(earlier)), pytest.raises(Refusal, match="backups"):
        copying.make(db, path)

    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == earlier
