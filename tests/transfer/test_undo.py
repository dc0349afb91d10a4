"""Undo leaves the book as if the file had never come, whatever has happened since."""

import pytest

from taskbook.messages.imports import ImportUndone, VerdictsReopened
from taskbook.services.transfer.imports import undoing
from taskbook.tables import User, WaitingFact
from tests.support import files
from tests.support.site import new_record
from tests.transfer.support import batch, edited, results

named_or_not = pytest.mark.parametrize("named", [True, False], ids=["named", "unnamed"])


@named_or_not
def test_undo_takes_back_added_rows_updated_cells_and_facts(team, named):
    team.load(batch(5, named=named))
    before = files.exported(team.book)
    team.load(edited(edited(edited(batch(7, named=named), 0, depth=1), 1, y=150), 2, y=""))

    with team.site.db.read() as tx:
        user = tx.query(User).first()
    outcome = undoing.undo(team.site.db, user, team.import_ids[-1])

    assert files.exported(team.book) == before
    assert outcome == ImportUndone(withdrawn=2, kept=0, reverted=1, results=2)
    path = f"/books/soil/records/{team.column('record_id')[0]}"
    assert "Put back by admin" in team.site.visitor("admin").read(path)


@named_or_not
def test_an_undone_file_can_be_imported_again(team, named):
    team.load(batch(5, named=named))
    second = edited(batch(7, named=named), 0, depth=1, y=150)
    team.load(second)
    after, ids = files.exported(team.book), team.column("record_id")
    team.undo()

    assert team.load(second) == {"added": 2, "updated": 1, "unchanged": 4}

    assert files.exported(team.book) == after
    assert team.column("record_id") == ids


def test_undo_spares_a_correction_made_since(team):
    team.load(batch(3, named=True))
    team.load(edited(batch(3, named=True), 0, ph=9, depth=1, y=150))
    team.correct(0, depth=2)
    team.label(0, 160)

    team.undo()

    assert (team.column("ph")[0], team.column("depth")[0]) == ("4.0001", "2")
    assert team.verdict(0)[0] == 160


def test_undo_brings_back_the_verdict_that_an_update_reopened(team):
    rows = [row | {"yield": ""} for row in batch(3, named=True)]
    team.load(rows)
    team.label(0, 40)
    team.load(edited(rows, 0, ph=9))
    assert team.verdict(0) is None
    assert team.noted(VerdictsReopened) == [VerdictsReopened(records=1)]

    team.undo()

    assert team.verdict(0) == (40, "expert")


def test_undoing_an_older_results_file_keeps_what_a_newer_one_gave_too(team):
    team.book.admin.submit(*(new_record({"ph": 6, "sample": f"S-{n}"}) for n in (1, 2, 3)))
    team.load(results(S1=10, S2=20, S8=80, S9=90))
    team.load(results(S1=10, S3=30, S9=90))

    team.undo(0)

    assert sorted(zip(team.column("sample"), team.column("yield"), strict=True)) == [
        ("S-1", "10"),
        ("S-2", ""),
        ("S-3", "30"),
    ]
    assert team.site.rows(WaitingFact.reference) == ["S-9"]
    team.undo(1)
    assert team.column("yield") == [""] * 3
    assert team.site.rows(WaitingFact.reference) == []


def test_undoing_a_newer_results_file_brings_back_the_older_ones_values(team):
    team.load(results(S1=10, S2=20))
    team.book.admin.submit(new_record({"ph": 6, "sample": "S-1"}))
    team.load(results(S1=11, S2=21))

    team.undo()

    assert team.column("yield") == ["10"]
    assert team.site.rows(WaitingFact.reference, WaitingFact.value) == [("S-2", 20)]


@named_or_not
def test_withdrawn_and_excluded_records_come_back_as_they_were(team, named):
    rows = batch(4, named=named)
    team.load(rows)
    team.set_status(1, "excluded")
    team.correct(2, depth=1)
    team.set_status(0, "withdrawn")

    for _ in range(2):
        team.undo()
        assert team.book.counts() == (0, 0)
        assert team.load(rows) == {"added": 3, "left_out": 1}

    assert team.statuses() == ["withdrawn", "excluded", "active", "active"]
    assert team.column("depth")[1] == "1"


def test_records_that_a_later_copy_has_stay_until_that_is_undone_too(team):
    team.load(batch(5))
    team.load(batch(6, first=2))

    team.undo(0)
    assert team.column("ph") == [str(row["ph"]) for row in batch(6, first=2)]
    assert team.book.counts() == (6, 6)

    team.undo(1)
    assert team.book.counts() == (0, 0)


@pytest.mark.parametrize(("third", "between"), [(1, "1"), (2, "2")])
def test_updates_can_be_undone_out_of_order(team, third, between):
    rows = batch(3, named=True)
    team.load(rows)
    team.load(edited(rows, 0, depth=1, y=1))
    team.load(edited(rows, 0, depth=third, y=third))

    team.undo(1)
    assert (team.column("depth")[0], team.column("yield")[0]) == (between, between)

    team.undo(2)
    assert (team.column("depth")[0], team.column("yield")[0]) == ("37", "13")


def test_the_right_file_after_an_undone_one_leaves_nothing_of_the_wrong_one(team):
    team.load(batch(3, named=True))
    team.undo()

    assert team.load("sample,ph,kind\nS-1,9,clay\nS-2,8,clay\n") == {"added": 2}

    assert files.exported_rows(team.book) == [
        {"ph": ph, "depth": "", "kind": "clay", "yield": ""} for ph in "98"
    ]


def test_a_result_waits_again_when_its_record_is_undone(team):
    team.load(results(S1=150))
    team.load([row | {"yield": ""} for row in batch(2, named=True)])
    assert team.verdict(0) == (150, "fact")

    team.undo()

    assert team.site.rows(WaitingFact.reference, WaitingFact.value) == [("S-1", 150)]


def test_undo_closes_the_imports_conflicts(team):
    team.load(batch(3, named=True))
    team.correct(0, depth=1)
    team.load(edited(batch(3, named=True), 0, depth=2))

    team.undo()

    assert team.conflicts() == []


def test_undo_takes_back_the_levels_that_the_file_added(site):
    files.load(site, "ph,kind,yield\n5,clay,40.5\n6,sand,45.5\n")
    book = files.load(site, "ph,kind,yield\n7,caly,50.5\n")

    site.visitor("admin").submit(f"/imports/{book.import_id}/undo")

    assert list(book.row().spec.entered["kind"].options) == ["clay", "sand"]
    assert files.load(site, "ph,kind,yield\n7,caly,50.5\n").counts() == (3, 3)
