from concurrent.futures import ThreadPoolExecutor

import pytest

from taskbook.errors import WrongState
from taskbook.messages.imports import ColumnMissing, FieldWidened, RowsImported
from taskbook.messages.layout import HeaderBelowTitle
from taskbook.services.datasets import datasets
from taskbook.services.events import changes
from taskbook.sheets.table import BadCell
from taskbook.tables import Import, Record, Source, Verdict
from taskbook.worker import checks
from tests.support import jobs
from tests.support.files import exported, exported_rows, load
from tests.support.site import new_record


def soil(count):
    """Return a file of so many different rows. A longer one starts with a shorter one."""
    return "ph,kind,yield\n" + "".join(
        f"{4 + row / 10_000},clay,{row % 90}\n" for row in range(count)
    )


def undo(book):
    return book.site.visitor("admin").submit(f"/imports/{book.import_id}/undo")


def count_changes(book):
    with book.site.db.read() as tx:
        return changes.count(tx, book.row().id)


def test_the_same_file_adds_nothing_and_a_longer_one_only_its_new_rows(site):
    with_twins = soil(30) + "5,clay,40\n" * 2

    assert load(site, with_twins).counts() == (32, 32)
    assert load(site, with_twins).counts() == (32, 32)
    book = load(site, with_twins + "5,clay,40\n" * 20)

    assert book.counts() == (52, 52)
    assert book.summary.counts == RowsImported(added=20, unchanged=32)


def test_an_inferred_book_widens_to_take_a_later_file(site):
    load(site, soil(30))

    book = load(site, "ph,kind,yield\n99,peat,20\n")

    widened = [note.key for note in book.messages if isinstance(note, FieldWidened)]
    assert widened == ["ph", "kind"]
    assert book.admin.read("")["version"] == 2
    assert exported_rows(book)[-1] == {"ph": "99", "kind": "peat", "yield": "20"}


def test_what_an_import_assumed_is_stored_as_codes(site, book):
    load(site, "Soil survey\n\nph,yield\n5,40\n")

    assert site.rows(Import.messages) == [
        [RowsImported(added=1), HeaderBelowTitle(row=3), ColumnMissing(key="kind")]
    ]


@pytest.mark.parametrize(
    ("line", "column", "code"),
    [
        ("15,clay,1", "ph", "out_of_range"),
        ("5,peat,1", "kind", "not_level"),
        (",clay,1", "ph", "required"),
    ],
)
def test_a_designed_book_refuses_a_bad_cell_and_stores_nothing(site, book, line, column, code):
    with pytest.raises(BadCell) as refused:
        load(site, soil(3) + line)

    assert (refused.value.row, refused.value.column, refused.value.code) == (5, column, code)
    assert site.rows(Record.id) == []


def test_an_import_is_unseen_until_whole_and_terminals_go_on(site, book, terminal):
    counts_meanwhile = []

    def enter_a_record(rows_done):
        assert terminal.statuses(new_record()) == ["stored"]
        counts_meanwhile.append(book.counts())

    load(site, soil(60_001), progress=enter_a_record)

    assert len(counts_meanwhile) > 2
    assert counts_meanwhile == [(posts + 1, 0) for posts in range(len(counts_meanwhile))]
    assert book.counts() == (60_001 + len(counts_meanwhile), 60_001)


def test_an_analysis_made_while_rows_are_hidden_is_out_of_date_once_they_show(site, book):
    while_hidden = []

    load(site, soil(5), progress=lambda rows_done: while_hidden.append(count_changes(book)))

    assert count_changes(book) > while_hidden[-1]


def test_an_import_that_dies_leaves_no_trace_and_can_be_done_again(site, book):
    def die(rows_done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(site, soil(50), progress=die)
    assert book.counts() == (0, 0)

    assert load(site, soil(50)).counts() == (50, 50)
    assert len(site.rows(Record.id)) == 50


def test_one_file_imported_twice_at_once_is_stored_once(site, book):
    def rows_added(_):
        try:
            return load(site, soil(3000)).summary.counts.added
        except WrongState:  # The other import took over.
            return 0

    with ThreadPoolExecutor(2) as pool:
        added = sorted(pool.map(rows_added, range(2)))

    assert added == [0, 3000]
    assert book.counts() == (3000, 3000)


def test_an_import_can_be_undone_once_and_then_redone(site):
    load(site, soil(10))
    book = load(site, soil(25))

    undo(book)

    assert book.counts() == (10, 10)
    assert undo(book).status_code == 409
    changes_while_undone = count_changes(book)
    assert load(site, soil(25)).counts() == (25, 25)
    assert count_changes(book) > changes_while_undone


def test_imported_rows_do_not_count_toward_how_fast_records_arrive(site):
    book = load(site, soil(50))

    checks.refresh_outlook(site.db, book.row())

    assert book.admin.read("/accumulation")["forecast"]["p50"] is None


def test_codes_stay_three_values_through_import_export_and_training(site):
    book = load(site, "plot,yield\n" + "007,1\n07,2\n7,3\n" * 2)

    with site.db.read() as tx:
        data = datasets.freeze(tx, book.row())

    assert [row["plot"] for row in exported_rows(book)] == ["007", "07", "7"] * 2
    assert data.x[:, 0].tolist() == [0, 1, 2] * 2


def test_a_result_that_equals_a_rules_guess_is_a_fact_but_the_exported_guess_is_not(site):
    book = site.create_book(context=[{"key": "sample", "type": "reference"}])
    load(site, "sample,ph,yield\nS-1,6,\n")
    book.set_policy(rules={"yield": [{"then": "40"}]})
    jobs.do(site.db, "rules", book.row().id)

    load(site, exported(book, plain=False))
    assert site.rows(Verdict.value, Verdict.source) == [(40, Source.RULE)]

    load(site, "sample,ph,yield\nS-1,6,40\n")
    assert site.rows(Verdict.value, Verdict.source) == [(40, Source.FACT)]
