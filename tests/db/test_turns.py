"""SQLite's writers take turns, and its log is copied beside them."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from taskbook.db import SQLITE_FILE, Database, checkpoints, engines
from taskbook.db.turns import Turns
from taskbook.errors import Unavailable
from tests.support.site import eventually

pytestmark = pytest.mark.sqlite_only

HOLD_THE_TURN = """
import os, sys, filelock
filelock.lock_descriptor(os.open(sys.argv[1], os.O_RDONLY))
print("held", flush=True)
input()
"""


@pytest.fixture
def notes(db):
    with db.write() as tx:
        tx.execute(text("CREATE TABLE notes (body)"))


@pytest.fixture
def elsewhere(db):
    """It shares no lock with `db` but the system's, just as another process would not."""
    with closing(Database(db.settings)) as other:
        yield other


def note(db, body):
    with db.write() as tx:
        tx.execute(text("INSERT INTO notes VALUES (:body)"), {"body": body})


def noted(db):
    with db.read() as tx:
        return tx.scalars(text("SELECT body FROM notes ORDER BY rowid")).all()


def in_line(db, count):
    eventually(lambda: len(db._turns._line) == count)


def test_a_writer_that_comes_straight_back_goes_after_the_threads_that_waited(db, notes):
    with ThreadPoolExecutor() as threads:
        with db.write():
            for place in (2, 3, 4):
                threads.submit(note, db, place)
                in_line(db, place)
        note(db, "back")

    assert noted(db) == [2, 3, 4, "back"]


def test_it_goes_after_all_that_waited_in_another_process_too(db, notes, elsewhere):
    with (
        closing(Turns(db.settings.data / SQLITE_FILE)) as onlooker,
        ThreadPoolExecutor() as threads,
    ):
        with db.write():
            for place in (1, 2, 3):
                threads.submit(note, elsewhere, place)
                in_line(elsewhere, place)
            eventually(onlooker.is_wanted)
        note(db, "back")

    assert noted(db) == [1, 2, 3, "back"]


def test_a_process_that_is_killed_in_its_turn_holds_nobody_up(db, notes, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_SECONDS", 0.05)
    command = [sys.executable, "-c", HOLD_THE_TURN, db.settings.data / f"{SQLITE_FILE}-turn"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(Unavailable, match="too busy"):
            note(db, "too early")
        holder.kill()
    note(db, "after")

    assert noted(db) == ["after"]


def test_a_writer_that_gives_up_leaves_the_line_in_order(db, notes, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_SECONDS", 0.01)
    with db.write(), pytest.raises(Unavailable, match="too busy"):
        note(db, "too early")
    note(db, "after")

    assert noted(db) == ["after"]


def test_a_log_that_a_long_reader_let_grow_is_copied_by_no_writer_and_shrinks(
    db, notes, monkeypatch
):
    database = db.settings.data / SQLITE_FILE
    monkeypatch.setattr(checkpoints, "LOOK_SECONDS", float("inf"))
    with closing(sqlite3.connect(database)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM notes").fetchall()
        note(db, bytes(10_000_000))
        assert not db.empty_log()
    note(db, "a post")
    assert database.stat().st_size < 10_000_000

    monkeypatch.setattr(checkpoints, "LOOK_SECONDS", 0)
    note(db, "starts the copying")
    db._checkpoints.wait()
    note(db, "starts the log afresh")

    assert database.stat().st_size > 10_000_000
    assert database.with_name(f"{SQLITE_FILE}-wal").stat().st_size <= checkpoints.USUAL_LOG_BYTES
