"""Files of late results, which find their records by reference."""

from datetime import timedelta

import pytest

from taskbook import clock
from taskbook.errors import Invalid
from taskbook.messages.imports import (
    ColumnNotRead,
    ResultDealtWith,
    RowsImported,
    WaitingResultsMet,
)
from taskbook.services.labels import matching
from taskbook.tables import User, WaitingFact
from taskbook.worker import checks
from tests.support.files import exported_rows, load
from tests.support.site import new_record
from tests.transfer.support import batch, results, sheet


def verdict(book, record):
    return book.admin.record(record)["verdicts"].get("yield")


def test_results_find_their_records_and_the_rest_are_counted(site, book, terminal):
    long_ago = (clock.now() - timedelta(days=40)).isoformat()
    matched = new_record(reference="S-1")
    twin = new_record(reference="twin")
    terminal.submit(
        matched,
        twin,
        new_record(reference="twin"),
        new_record(reference="S-2", entered_at=long_ago),
    )

    messages = load(site, "sample;Yield\n s-1 ;41,5\nS-9;7\ntwin;1\n").messages

    assert messages == [RowsImported(updated=1, waiting=2)]
    assert verdict(book, matched) == {"value": 41.5, "source": "fact"}
    assert verdict(book, twin) is None
    assert sorted(site.rows(WaitingFact.reference)) == ["S-9", "twin"]
    page = site.visitor("admin").read("/books/soil/records/results")
    assert "1 matched 2 not yet due 1 overdue: older than 30 days 2 results unmatched" in page


def test_a_result_that_comes_first_waits_for_its_record(site, book, terminal):
    load(site, "reference,yield\nS-1,41.5\n")
    terminal.submit(record := new_record(reference="S-1"))

    checks.match_facts(site.db, book.row())

    assert verdict(book, record)["value"] == 41.5


def test_results_are_harmless_to_repeat_and_undoing_them_brings_back_the_experts_verdict(
    site, book, terminal
):
    terminal.submit(record := new_record(reference="S-1"))
    book.member("ann").label(record, 30)
    imports = [load(site, "reference,yield\nS-1,41.5\n") for _ in range(2)]
    assert len(book.admin.record(record)["labels"]) == 2

    for imported in imports:
        assert verdict(book, record) == {"value": 41.5, "source": "fact"}
        site.visitor("admin").submit(f"/imports/{imported.import_id}/undo")

    assert verdict(book, record) == {"value": 30, "source": "expert"}


def test_the_same_rows_with_their_results_filled_in_are_not_copied(site):
    load(site, "id,ph,yield\nA1,5,40\nA2,6,\n")

    assert load(site, "id,ph,yield\nA1,5,40\nA2,6,45\n").counts() == (2, 2)


@pytest.mark.parametrize(
    ("lines", "rows_named"), [("S-1,1\ns-1,2\n", "Rows 2 and 3 "), ("S-1,1\n,2\n", "Row 3 ")]
)
def test_a_result_that_contradicts_another_or_has_no_reference_is_refused(
    site, book, lines, rows_named
):
    with pytest.raises(Invalid, match=rows_named):
        load(site, f"reference,yield\n{lines}")

    assert site.rows(WaitingFact.reference) == []


@pytest.mark.parametrize(
    ("heading", "kinds"), [("barcode", {}), ("Bar code", {}), ("tube", {"tube": "reference"})]
)
def test_the_references_are_under_the_books_own_field_or_in_the_chosen_column(site, heading, kinds):
    book = site.create_book(context=[{"key": "barcode", "title": "Bar code", "type": "reference"}])
    book.admin.submit(record := new_record({"ph": 6, "barcode": "S-1"}))

    messages = load(site, f"lab,{heading},yield\nNorth,S-1,41.5\n", kinds=kinds).messages

    assert verdict(book, record)["value"] == 41.5
    assert messages == [RowsImported(updated=1), ColumnNotRead(column="lab")]


def test_a_target_that_comes_as_facts_skips_the_experts(book, terminal):
    terminal.submit(record := new_record(reference="S-1"))
    expert = book.visitor("ann")
    assert record["id"] in expert.get("/books/soil/label").text

    book.set_policy(fact_targets=["yield"])

    assert record["id"] not in expert.get("/books/soil/label").raise_for_status().text


@pytest.mark.parametrize("has_a_field", [True, False])
def test_a_results_file_that_also_has_a_parameter_matches_and_adds_no_record(site, has_a_field):
    book = site.create_book(context=[{"key": "sample", "type": "reference"}] if has_a_field else [])
    book.terminal().submit(record := new_record({"ph": 6, "kind": "clay"}, reference="S-1"))

    counts = load(site, "sample,ph,yield\nS-1,6,41.5\nS-9,7,50\n").summary.counts

    assert counts == RowsImported(updated=1, waiting=1)
    assert book.counts() == (1, 1)
    assert verdict(book, record)["value"] == 41.5


def test_results_with_one_parameter_of_many_wait_unless_the_user_says_they_are_new(team):
    file = "sample,ph,yield\nS-1,6,41.5\n"

    assert team.load(file) == {"waiting": 1}
    assert team.load(file, file_is="new") == {"added": 1}
    assert team.load(file + "S-2,7,50\n") == {"added": 1, "unchanged": 1}


def test_a_later_results_file_corrects_an_earlier_one_which_then_changes_nothing(team):
    team.load(batch(4, named=True))
    team.load(results(S1=1, S2=2, S3=3))

    assert team.load(results(S1=101, S4=4)) == {"updated": 2}
    assert team.load(results(S1=1, S2=2, S3=3)) == {"unchanged": 3}

    assert team.column("yield") == ["101", "2", "3", "4"]


def test_a_result_emptied_in_its_file_is_taken_back(team):
    team.book.admin.submit(new_record({"ph": 6, "sample": "S-1"}))
    team.load(results(S1=1, S2=2))

    team.load(results(S1="", S2=""))
    team.book.admin.submit(new_record({"ph": 6, "sample": "S-2"}))
    checks.match_facts(team.site.db, team.book.row())

    assert team.column("yield") == ["", ""]


def test_a_result_that_comes_first_finds_a_record_in_another_case(team):
    team.load("sample,yield\ns-1,150\n")

    team.load([row | {"yield": ""} for row in batch(1, named=True)])

    assert team.verdict(0) == (150, "fact")


def test_a_result_follows_its_reference_when_that_is_corrected_and_its_file_agrees(team):
    team.book.admin.submit(new_record({"ph": 6, "sample": "S-1"}))
    team.load(results(S1=1, S2=2))

    team.correct(0, sample="S-2")

    assert team.load(results(S1=1, S2=2)) == {"unchanged": 1, "waiting": 1}
    assert team.column("yield") == ["2"]


def test_a_discarded_result_does_not_wait_again_but_loads_once_its_record_is_there(team):
    team.load(results(S1=1))
    with team.site.db.write() as tx:
        matching.discard_all(tx, tx.query(User).first(), team.book.row())

    assert team.load(results(S1=1)) == {"left_out": 1}
    assert team.reasons() == [(2, ResultDealtWith)]

    team.book.admin.submit(new_record({"ph": 6, "sample": "S-1"}))
    assert team.load(results(S1=1)) == {"updated": 1}


def test_a_result_widens_an_inferred_book(site):
    load(site, "sample_id,ph,yield\nS-1,5,110.5\nS-2,6,111.5\n")

    assert load(site, "sample_id,yield\nS-1,11.0\n").summary.counts == RowsImported(updated=1)


def test_more_results_than_one_statement_takes_load_before_and_after_their_records(team):
    rows = batch(24_000, named=True)
    records = [row | {"yield": ""} for row in rows]
    load(team.site, sheet(records[:12_000]))

    late = load(team.site, sheet([{key: row[key] for key in ("sample", "yield")} for row in rows]))

    assert late.summary.counts == RowsImported(updated=12_000, waiting=12_000)
    assert load(team.site, sheet(records)).counts() == (24_000, 24_000)


def test_a_result_that_came_first_outranks_its_records_own_value_and_the_import_says_so(team):
    team.load(results(S1=150, S2=26))

    team.load(batch(3, named=True))

    assert team.noted(WaitingResultsMet) == [WaitingResultsMet(results=2, rows=[2], count=1)]
    assert team.column("yield") == ["150", "26", "39"]


def test_a_new_result_that_restates_a_corrected_value_is_a_conflict(team):
    team.load(batch(2, named=True))
    team.label(0, 150)

    assert team.load(results(S1=13)) == {"conflicts": 1}


@pytest.mark.parametrize("mistyped", ["S4", "S44"])
def test_a_reference_corrected_in_a_results_file_moves_its_result_until_undone(team, mistyped):
    team.load([row | {"yield": ""} for row in batch(5, named=True)])
    team.load(results(S1=1, S2=2, **{mistyped: 3}, S5=5))
    before = team.column("yield")

    assert team.load(results(S1=1, S2=2, S3=3, S5=5)) == {"updated": 1, "unchanged": 3}

    assert team.column("yield") == ["1", "2", "3", "", "5"]
    assert "0 results unmatched" in team.site.visitor("admin").read("/books/soil/records/results")
    team.undo()
    assert team.column("yield") == before


@pytest.mark.parametrize("file", ["plot,yield\np-1,9.5\n", "plot,ph,yield\nP-1,5.5,9.5\n"])
def test_a_result_with_no_reference_finds_the_one_record_of_its_subject(site, file):
    load(site, "plot,ph,depth,yield\nP-1,5.5,1.5,110.5\nP-2,6.5,2.5,12.5\n")

    book = load(site, file)

    assert book.summary.counts == RowsImported(updated=1)
    assert [row["yield"] for row in exported_rows(book)] == ["9.5", "12.5"]


def test_a_result_for_a_subject_with_several_records_or_none_is_left_out(site):
    load(site, "plot_id,ph,yield\nP-1,5.5,110.5\nP-1,6.5,12.5\n")

    left_out = load(site, "plot_id,yield\nP-1,9.5\nP-2,8.5\n").summary.left_out

    assert [left.reason.records for left in left_out] == [2, 0]
