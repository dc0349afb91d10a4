"""Real processes, killed and starved. A killed training job is in `runs/test_schedule.py`."""

import resource
from contextlib import closing, contextmanager

import psutil
import pytest
from sqlalchemy import text

from taskbook.db import SQLITE_FILE
from taskbook.tables import Run, StoredDataset, Worker
from tests.support import jobs
from tests.support.crowd import Crowd
from tests.support.kept import assert_answers
from tests.support.site import Book, Remote, eventually, free_port

ENDLESS = {"recipe": "thorough", "budget": 3600}


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def book(db, kept, port):
    with closing(Remote(db, f"http://127.0.0.1:{port}")) as site:
        yield Book(site, "soil")


@pytest.fixture
def crowd(book, kept):
    with Crowd([book.site.api(kept["terminal"], book.path) for _ in range(4)], 0.05) as sending:
        yield sending


@contextmanager
def disk_full(db, server):
    if db.settings.database_url:
        # PostgreSQL's own error for it, at the last moment: the commit.
        with db.write() as tx:
            tx.execute(
                text("""
                CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE disk_full; END';
                CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON revisions INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION no_room()""")
            )
        yield
        with db.write() as tx:
            tx.execute(text("DROP TRIGGER no_room ON revisions"))
    else:
        # The kernel refuses to let SQLite's log grow, part of the way through a commit.
        size = (db.settings.data / f"{SQLITE_FILE}-wal").stat().st_size
        before = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (size + 10_000, before[1]))
        yield
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, before)


def test_no_receipted_record_is_lost_to_a_full_disk_or_a_killed_web_process(
    db, taskbook, book, kept, crowd, port
):
    with taskbook.running("serve", "--no-worker", "--port", port) as server:
        crowd.gets_through()
        with disk_full(db, server):
            crowd.meets(503)
            assert book.counts()[0] >= len(kept["rows"])
        crowd.gets_through()
        assert "disk may be full" in server.log.read_text()
        server.kill()
    crowd.assert_nothing_lost_or_doubled(db)

    with taskbook.running("serve", "--no-worker", "--port", port) as server:
        crowd.gets_through()
        assert_answers(book.admin, kept)
    assert server.returncode == 0
    crowd.assert_nothing_lost_or_doubled(db)


@pytest.mark.sqlite_only
def test_a_run_outlives_a_server_killed_in_training_and_the_earlier_model_serves_meanwhile(
    db, taskbook, book, kept, port
):
    with taskbook.running("serve", "--port", port) as server:
        server.printed("(is at)")
        run = book.admin.call("POST", "/runs", {"recipe": "thorough", "budget": 5})
        eventually(lambda: run["id"] in book.site.rows(StoredDataset.run_id))
        children = psutil.Process(server.pid).children()
        server.kill()
    eventually(lambda: not any(map(is_alive, children)))

    with taskbook.running("serve", "--port", port) as server:
        server.printed("(is at)")
        assert book.runs()[0]["status"] == "running"
        assert_answers(book.admin, kept)
        jobs.let_leases_lapse(db)  # Spares the test the lease's half a minute.
        eventually(lambda: book.runs()[0]["status"] == "finished")
    assert book.site.rows(Run.attempt) == [1, 2]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("killed", ["child", "command"])
def test_train_replaces_a_killed_child_and_leaves_none_behind(taskbook, book, killed):
    with taskbook.running("train", "soil", "--recipe", "thorough", "--budget", 3600) as command:
        command.printed("(Starting)")
        [first] = psutil.Process(command.pid).children()
        if killed == "child":
            first.kill()
            eventually(lambda: 2 in book.site.rows(Run.attempt))
        children = psutil.Process(command.pid).children()
        command.kill()

    eventually(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.sqlite_only  # Where an import and the operators share one writer.
def test_200_000_rows_import_while_operators_sync_and_training_runs(
    db, taskbook, book, kept, crowd, port, tmp_path
):
    rows = (f"{row % 997},{row % 991 / 10},{row % 89}" for row in range(200_000))
    (tmp_path / "large.csv").write_text("\n".join(["a,b,y", *rows]))

    with taskbook.running("serve", "--port", port):
        crowd.gets_through()
        run = book.admin.call("POST", "/runs", ENDLESS)
        eventually(lambda: run["id"] in book.site.rows(StoredDataset.run_id))
        crowd.replies.clear()
        taskbook("import", "large", "large.csv")

        assert set(crowd.replies) == {"stored"}
        assert Book(book.site, "large").counts() == (200_000, 200_000)
        assert book.runs()[0]["status"] == "running"
    crowd.assert_nothing_lost_or_doubled(db)
    # A server that is told to stop hands its runs back, and is no longer listed.
    assert "running" not in book.site.rows(Run.status)
    assert book.site.rows(Worker.pid) == []
