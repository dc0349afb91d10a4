"""An import that has begun to show is finished, whatever happens between its slices."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from unittest import mock

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.errors import WrongState
from taskbook.messages.imports import ImportUndone, RowsImported
from taskbook.services.editing import settling_all
from taskbook.services.jobs import queue, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import reworks, waiting
from taskbook.services.runs import schedule
from taskbook.services.transfer.imports import finishing, loading, undoing
from taskbook.tables import Import, ImportStatus, Label, Piece, Record, Revision, WaitingFact
from tests.support import files, jobs
from tests.support.erasing import erase
from tests.transfer.support import LAB, Team, batch, results, sheet


class Killed(BaseException):
    """Nothing in the product handles this, as nothing runs after a kill."""


@pytest.fixture(autouse=True)
def slices_of_two(monkeypatch):
    monkeypatch.setattr(slicing, "FIRST_SIZE", 2)
    monkeypatch.setattr(slicing, "_next_size", lambda size, seconds, aim: 2)
    monkeypatch.setattr("taskbook.services.transfer.imports.steps.RECORDS_SHOWN_IN_A_STEP", 1)


@contextmanager
def killed_after(db, commits):
    """Give the database to a process that dies as it begins its next write after so many."""
    guards = count()

    def die(tx):
        if next(guards) == 2 * commits:
            raise Killed

    with pytest.raises(Killed):
        yield db.with_guard(die)


def accepted(team, rows):
    """Bring an import to its point of no return, and return its id."""
    plan = files.plan(team.site, sheet(rows), file_is="copy")
    with mock.patch.object(finishing, "finish", side_effect=Killed), pytest.raises(Killed):
        loading.load_now(team.site.db, None, plan)
    team.import_ids.append(max(team.site.rows(Import.id)))
    return team.import_ids[-1]


def let_worker_notice(site):
    with site.db.write() as tx:
        long_ago = clock.now() - timedelta(days=1)
        tx.execute(update(Import).values(worked_at=long_ago, created_at=long_ago))
    queue.add_due(site.db)
    jobs.do_ready(site.db, Lane.IMPORT)


def stored(site, import_id):
    with site.db.read() as tx:
        return tx.get_one(Import, import_id)


def in_lives_of_one_commit(site, import_id, work, until):
    """Kill `work` after each of its slices, and yield in between."""
    for _ in range(40):
        with killed_after(site.db, commits=1) as db:
            work(db, import_id)
        yield
        if until():
            return
    pytest.fail("It makes no progress")


def redone(rows, depth=1, value=150):
    return [row | {"depth": depth, "yield": value} for row in rows]


def test_an_import_that_is_killed_after_each_slice_is_finished_with_nothing_done_twice(team):
    site = team.site
    team.load(batch(5, named=True))
    import_id = accepted(team, redone(batch(10, named=True)))
    shown = []

    def all_edited():
        return team.column("depth") == ["1"] * 10

    for _ in in_lives_of_one_commit(site, import_id, finishing.finish, all_edited):
        shown.append(team.book.counts()[0])
    let_worker_notice(site)

    assert shown == [7, 9, 10, 10, 10, 10]
    assert stored(site, import_id).status is ImportStatus.FINISHED
    assert team.column("yield") == ["150"] * 10
    assert (len(site.rows(Revision.number)), len(site.rows(Label.id))) == (15, 15)
    assert team.load(redone(batch(10, named=True))) == {"unchanged": 10}


def test_cells_that_are_corrected_between_slices_stand_and_become_conflicts(team):
    team.load(batch(5, named=True))
    import_id = accepted(team, redone(batch(5, named=True)))
    with killed_after(team.site.db, commits=1) as db:
        finishing.finish(db, import_id)

    team.correct(2, ph=9)
    team.correct(3, depth=333)
    team.label(4, 44)
    finishing.finish(team.site.db, import_id)

    assert team.column("ph")[2] == "9"
    assert team.column("depth") == ["1", "1", "1", "333", "1"]
    assert team.column("yield") == ["150", "150", "150", "150", "44"]
    assert sorted(team.conflicts()) == [("depth", 1), ("yield", 150)]
    assert stored(team.site, import_id).messages[0] == RowsImported(updated=3, conflicts=2)


@pytest.mark.sqlite_only
def test_no_run_is_scheduled_or_frozen_on_half_an_import(team):
    import_id = accepted(team, batch(6))
    with killed_after(team.site.db, commits=1) as db:
        finishing.finish(db, import_id)

    with team.site.db.read() as tx:
        assert schedule.must_wait(tx, team.book.row())
    with reworks.read_when_done(team.site.db, team.book.row().id) as tx:
        assert tx.query(Record).filter_by(status="active").count() == 6


@pytest.mark.sqlite_only
def test_an_undo_waits_for_half_an_import_and_the_next_import_finishes_it(team):
    team.load(batch(2, named=True))
    accepted(team, batch(4, named=True))

    assert team.site.visitor("admin").submit("/imports/1/undo").status_code == 409
    assert "trains only once all are" in team.site.visitor("admin").read("/imports/2")
    counts = files.load(team.site, sheet(batch(5, named=True))).summary.counts

    assert counts == RowsImported(added=1, unchanged=4)


def test_a_command_that_is_killed_before_it_shows_anything_leaves_no_row_for_good(team):
    plan = files.plan(team.site, sheet(batch(6)))
    with killed_after(team.site.db, commits=4) as db:
        loading.load_now(db, None, plan)
    assert set(team.statuses()) == {"staged"}

    let_worker_notice(team.site)

    assert team.site.rows(Import.status) == [ImportStatus.FAILED]
    assert team.statuses() == []


@pytest.mark.sqlite_only
def test_an_import_that_is_stopped_by_an_undo_deletes_what_it_staged(team):
    team.load(batch(1, named=True))

    with pytest.raises(WrongState, match="came between"):
        files.load(team.site, sheet(batch(6, named=True)), progress=lambda done: team.undo())

    assert team.statuses() == ["withdrawn"]


def test_a_long_undo_outlasts_kills_and_keeps_what_people_do_meanwhile(team, monkeypatch):
    site = team.site
    monkeypatch.setattr(undoing, "ROWS_UNDONE_AT_ONCE", 5)
    team.load(batch(5, named=True))
    team.load(redone(batch(8, named=True)), file_is="copy")
    first_added = team.column("record_id")[5]
    team.undo()
    assert "Undoing" in site.visitor("admin").read("/imports/2")

    with killed_after(site.db, commits=1) as db:
        undoing.finish(db, 2)
    team.set_status_of(first_added, "active")
    team.correct(4, depth=444)
    with killed_after(site.db, commits=5) as db:
        undoing.finish(db, 2)
    jobs.do_ready(site.db, Lane.IMPORT)

    assert team.statuses() == ["active"] * 6 + ["withdrawn"] * 2
    assert team.column("depth")[:5] == ["37", "74", "111", "148", "444"]
    assert team.column("yield")[:5] == ["13", "26", "39", "52", "65"]
    outcome = ImportUndone(withdrawn=3, kept=0, reverted=4, results=5)
    assert str(outcome) in site.visitor("admin").read("/imports/2")


@pytest.mark.sqlite_only
def test_results_that_wait_are_stored_once_and_a_later_edit_of_one_stands(team):
    import_id = accepted(team, results(S1=10, S2=20, S3=30))
    with killed_after(team.site.db, commits=1) as db:
        finishing.finish(db, import_id)
    with team.site.db.write() as tx:
        waiting.add(tx, team.book.row(), [waiting.Result("S-3", "yield", 33, None, None)])

    let_worker_notice(team.site)

    assert len(team.site.rows(WaitingFact.id)) == 4
    team.load(batch(3, named=True))
    assert team.column("yield") == ["10", "20", "33"]


def test_settling_many_conflicts_outlasts_a_kill_and_spares_a_later_correction(team, monkeypatch):
    site = team.site
    monkeypatch.setattr(settling_all, "RECORDS_SETTLED_AT_ONCE", 2)
    team.load(batch(4, named=True))
    for position in range(4):
        team.correct(position, depth=400)
    team.load([row | {"depth": 1} for row in batch(4, named=True)])
    path = "/books/soil/records/imports/2/conflicts"

    assert "being chosen" in site.visitor("admin").submit(f"{path}/all", {"side": "file"}).text
    with killed_after(site.db, commits=1) as db:
        settling_all.finish(db, 2)
    team.correct(3, depth=333)
    jobs.do_ready(site.db, Lane.IMPORT)

    assert team.column("depth") == ["1", "1", "1", "333"]
    assert "meanwhile changed 1 record" in site.visitor("admin").read(path)


@pytest.mark.sqlite_only
def test_an_erasure_finishes_half_an_import_and_leaves_nothing_of_its_journal(site):
    team = Team(site, context=[*LAB["context"], {"key": "plot", "type": "subject"}])
    rows = [row | {"plot": "Ann"} for row in batch(3, named=True)]
    team.load([*rows[:2], rows[2] | {"plot": "Zebedee"}])
    accepted(team, [*rows[:2], rows[2] | {"plot": "Zebedee", "ph": 7.654321}])

    erase(team.book, "Zebedee")

    assert site.rows(Import.status) == [ImportStatus.FINISHED] * 2
    assert not any(b"7.654321" in data for data in site.rows(Piece.data))
    assert team.column("plot") == ["Ann", "Ann"]
