"""Changing a field's kind keeps every value that fits, and every verdict."""

import pytest

from taskbook.services.editing import conversions
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import rules
from taskbook.spec.rules import Rule
from taskbook.tables import SavedView, User
from tests.support import jobs
from tests.support.files import exported_rows, load
from tests.support.site import SOIL, Book, new_record, words

KIND = "/books/soil/design/kind"
DEPTH = {"key": "depth", "title": "Depth", "type": "note"}


@pytest.fixture
def book(site):
    return site.create_book(context=[DEPTH, {"key": "sample", "type": "reference"}])


def change(site, field, kind):
    return site.visitor("admin").submit(f"{KIND}?field={field}&kind={kind}")


def depth_of(book, record):
    return book.admin.record(record)["values"].get("depth_number")


def test_text_becomes_numbers_with_a_preview_of_what_does_not_fit(site, book):
    depths = ["12", " 7,5", "deep", "deep"]
    records = book.fill([({"ph": 5, "depth": text}, {"yield": 40}) for text in depths])

    preview = site.visitor("admin").read(f"{KIND}?field=depth&kind=number")
    assert "2 records would get a value" in preview
    assert "“ deep ”, in 2 records" in preview
    change(site, "depth", "number").raise_for_status()

    assert [depth_of(book, record) for record in records] == [12, 7.5, None, None]
    assert book.admin.record(records[2])["values"]["depth"] == "deep"
    assert book.counts() == (4, 4)
    assert "changed already" in words(change(site, "depth", "number"))


def test_a_terminal_with_the_old_form_and_its_corrections_still_fill_the_field(
    site, book, terminal
):
    terminal.submit(early := new_record({"ph": 5, "depth": "3"}))
    change(site, "depth", "number")

    terminal.submit(late := new_record({"ph": 5, "depth": "4"}))
    conversions.catch_up(site.db, book.row())
    terminal.correct(early, {"ph": 5, "depth": "30"})

    assert [depth_of(book, early), depth_of(book, late)] == [30, 4]
    assert terminal.statuses(late) == ["repeated"]


def test_a_value_that_someone_has_emptied_is_not_filled_again(site, book):
    [record] = book.fill([({"ph": 5, "depth": "3"}, {})])
    change(site, "depth", "number")
    emptying = {"replaces": 2, "value:depth_number": ""}
    site.visitor("admin").submit(f"/books/soil/records/{record['id']}", emptying)

    conversions.catch_up(site.db, book.row())

    assert depth_of(book, record) is None


def test_the_same_file_imported_again_is_unchanged_and_fills_the_new_field(site, book):
    rows = "sample,ph,kind,depth,yield\nA,5,clay,10,40\nB,6,clay,20,50\n"
    load(site, rows)
    change(site, "depth", "number")

    summary = load(site, rows + "C,7,sand,30,60\n").summary.counts

    assert (summary.added, summary.updated, summary.unchanged) == (1, 0, 2)
    assert "1 record matches" in site.visitor("admin").read(
        "/books/soil/records?column=depth_number&value=30"
    )


def test_a_target_of_codes_becomes_a_choice_with_its_votes_and_facts(site, book):
    voted = book.fill([({"ph": 5}, {"yield": code}) for code in (10, 2, 10)])
    load(site, "sample,ph,yield\nA,6,1\n")

    change(site, "yield", "choice").raise_for_status()

    [target] = book.admin.read("")["targets"]
    assert [level["key"] for level in target["levels"]] == ["1", "2", "10"]
    assert book.admin.record(voted[0])["verdicts"]["yield_choice"] == {
        "value": "10",
        "source": "expert",
    }
    assert book.counts() == (4, 4)
    assert "0 records match" in site.visitor("admin").read("/books/soil/records?show=unsettled")


@pytest.mark.sqlite_only
def test_a_field_that_another_depends_on_is_refused_with_the_reason(site):
    ph, kind = SOIL["parameters"]
    site.create_book(parameters=[kind, ph | {"shown_if": {"key": "kind", "levels": ["clay"]}}])

    assert '"ph" must depend on levels' in words(change(site, "kind", "note"))


def test_changing_back_brings_back_what_did_not_fit_but_not_what_was_emptied(site, book):
    records = book.fill([({"ph": 5, "depth": text}, {}) for text in ("12", "about 70", "3")])
    change(site, "depth", "number")
    emptying = {"replaces": 2, "value:depth_number": ""}
    site.visitor("admin").submit(f"/books/soil/records/{records[2]['id']}", emptying)

    preview = site.visitor("admin").read(f"{KIND}?field=depth_number&kind=note")
    change(site, "depth_number", "note").raise_for_status()

    assert "2 records would get a value" in preview
    depths = [book.admin.record(record)["values"].get("depth_note") for record in records]
    assert depths == ["12", "about 70", None]


def test_a_target_that_is_changed_back_has_all_its_verdicts_again(site):
    book = site.create_book(targets=[{"key": "yield", "type": "choice", "levels": ["1", "high"]}])
    book.fill([({"ph": 5}, {"yield": level}) for level in ("1", "high")])
    load(site, "ph,kind,yield\n6,clay,high\n")
    before = exported_rows(book)

    change(site, "yield", "number").raise_for_status()
    assert book.counts() == (3, 1)
    change(site, "yield_number", "choice").raise_for_status()

    assert book.counts() == (3, 3)
    assert exported_rows(book) == before


@pytest.mark.sqlite_only
def test_a_change_that_would_keep_no_value_or_break_a_rule_is_refused(site, book):
    book.fill([({"ph": 5, "depth": "deep"}, {})])
    with site.db.write() as tx:
        rule = Rule(when="ph < 6", then="40")
        rules.save(tx, tx.get(User, 1), book.row(), book.row().spec.targets[0], [rule])

    assert "none of the values" in words(change(site, "depth", "number"))
    assert 'The rules for "yield" use this field' in words(change(site, "ph", "note"))
    assert book.row().version == 1


@pytest.mark.sqlite_only
def test_saved_views_and_copies_follow_the_new_field(site, book):
    book.fill([({"ph": 5, "depth": "3"}, {"yield": code}) for code in (1, 2)])
    admin = site.visitor("admin")
    admin.submit("/books/soil/records/views?column=depth&value=3&sort=value:depth", name="Three")
    change(site, "depth", "number")
    change(site, "yield", "choice")

    copying = {"title": "Next year", "slug": "next", "with_records": "on"}
    preview = admin.submit("/books/soil/settings/book/copy", copying)
    jobs.do_ready(site.db, Lane.IMPORT)
    admin.submit(preview.url.path, load="")
    jobs.do_ready(site.db, Lane.IMPORT)

    assert Book(site, "next").counts() == (2, 2)
    [view] = site.rows(SavedView.query)
    assert (view["column"], view["sort"]) == (["depth_number"], "value:depth_number")
