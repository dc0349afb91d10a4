"""Merged names are one subject everywhere, until the merge is undone."""

import pytest

from taskbook.services.datasets import readings
from taskbook.services.labels import rules
from taskbook.services.records import subjects
from taskbook.services.subjects import doubles
from taskbook.services.subjects.register import Entry, KnownSubject
from taskbook.services.transfer.imports import subjects as of_results
from taskbook.spec.series import Series
from taskbook.tables import Listing
from tests.subjects.support import EVERYTHING, FIELDS, LIST, SUBJECTS, Copy, Plots
from tests.support import erasing
from tests.support.site import words
from tests.transfer.support import Team


def test_a_merge_holds_for_later_records_and_lists_and_is_undone_exactly(site, plots):
    plots.load()
    plots.book.admin.label(plots.visit("P1"), 41.5)
    plots.visit("P-1")
    assert "P1" in plots.admin.read(f"{SUBJECTS}/doubles")

    plots.do("merge", name="P1", into="P-1")
    merged = plots.do("merge", name="P-1", into="P-2")
    plots.visit("p1")
    plots.load()

    assert "41.5" in words(merged)
    assert plots.counts() == {"P-2": 3, "P-3": 0}
    assert plots.subject("P1").values == {"kind": "sand", "area": 2.5}
    with site.db.read() as tx:
        book = plots.book.row()
        assert set(subjects.first_spellings(tx, book).values()) == {"P-2"}
        [timeline] = readings.load(tx, book, Series(parameter="ph", step="day"))
        assert timeline.reading_count == 3
        assert len(of_results.find(tx, book, ["P1"])["P1"]) == 3

    plots.do("unmerge", name="P-1")

    assert plots.counts() == {"P-1": 3, "P-2": 0, "P-3": 0}
    assert plots.subject("P-2").values == {"kind": "sand"}


@pytest.mark.sqlite_only
def test_opposite_or_repeated_merges_make_no_circle(plots):
    plots.load()

    for name, into in [("P-1", "P-2"), ("P-1", "P-2"), ("P-2", "P-1")]:
        plots.do("merge", name=name, into=into)

    assert plots.post("merge", name="P-1", into="P-3").status_code == 409
    assert plots.post("merge", name="P-3", into="P-33").status_code == 404
    assert plots.counts() == {"P-2": 0, "P-3": 0}


def test_erasing_takes_every_merged_name_and_an_old_list_brings_none_back(site, plots):
    old_list = LIST + "Zebra-9,Quagga meadow,clay,1\nZebra 9b,,,\n"
    plots.load(old_list)
    plots.visit("Zebra-9")
    plots.visit("Zebra 9b")
    plots.do("merge", name="Zebra 9b", into="Zebra-9")
    plots.share(display_names="on")
    plots.book.terminal().call("POST", "/contact/subjects", {})
    plots.upload(old_list)

    erasing.erase(plots.book, "zebra 9b")

    assert erasing.found_in(site.db, "Zebra", "Quagga") == set()
    assert "row 5, 6" in words(plots.upload(old_list))
    plots.load(old_list)
    assert plots.counts() == {"P-1": 0, "P-2": 0, "P-3": 0}


@pytest.mark.sqlite_only
def test_a_subject_with_no_record_is_erased_and_its_name_can_be_used_again_by_hand(plots):
    plots.load()
    erasing.erase(plots.book, "P-2")
    assert "P-2" not in plots.counts()
    plots.visit("P-2")
    plots.do("from-records")
    assert plots.subject("P-2").listing == "unlisted"

    plots.do("new", name="P-2")
    plots.load()

    assert plots.subject("P-2").values == {"kind": "sand"}


@pytest.mark.sqlite_only
def test_a_subjects_page_hides_a_verdict_from_an_expert_who_is_still_to_vote(plots):
    record = plots.visit("P-1")
    plots.book.set_policy(rules={"yield": [{"when": "", "then": "41.5"}]})
    rules.apply(plots.book.site.db, plots.book.row().id)
    plots.book.member("bo").label(record, None)
    path = f"/books/soil/records/{record['id']}/subject"

    assert "41.5" not in plots.book.visitor("ann").read(path)
    assert "41.5" in plots.book.site.visitor("bo").read(path)
    assert path in plots.admin.get(f"/books/soil/records/{record['id']}").text


@pytest.mark.parametrize(
    ("listed", "typed", "likeness"),
    [
        ("P-007", "p7", "marks"),
        ("José Díaz", "Jose Diaz", "marks"),
        ("Ana Diaz", "Diaz, Ana", "display_name"),
        ("North field 3", "Nroth field 3", "spelling"),
        ("North field 3", "North fild 3", "spelling"),
        ("Plot 11", "Plot 12", None),
        ("Plot A1", "Plot B1", None),
        ("1-11", "11-1", None),
    ],
)
def test_slips_are_suggested_and_neighbours_are_not(listed, typed, likeness):
    kept = KnownSubject(Entry.unlisted(listed)._replace(listing=Listing.LISTED))

    found = doubles.suggest([(KnownSubject(Entry.unlisted(typed)), 5), (kept, 0)])

    expected = [(listed, likeness)] if likeness else []
    assert [(pair.kept[0].name, pair.likeness) for pair in found] == expected


def test_an_export_has_a_doubles_own_name_and_comes_back_unchanged(site):
    team = Team(site, **FIELDS)
    plots = Plots(team.book)
    plots.load()
    plots.book.admin.label(plots.visit("P1"), 41.5)
    plots.visit("P-1", ph=7)
    before = team.export()

    plots.do("merge", name="P1", into="P-1")
    merged = team.export()

    assert [row["plot"] for row in merged] == ["P1", "P-1"]
    assert merged == before
    assert team.load(merged) == {"unchanged": 2}
    assert plots.counts() == {"P-1": 2, "P-2": 0, "P-3": 0}

    plots.do("unmerge", name="P1")

    assert team.load(merged) == {"unchanged": 2}
    assert team.export() == before
    assert plots.counts() == {"P1": 1, "P-1": 1, "P-2": 0, "P-3": 0}


def test_undoing_a_merge_twice_parts_the_subjects_on_phones_too(plots):
    plots.load()
    plots.share(**EVERYTHING)
    plots.visit("P-1", ph=5)
    plots.visit("P-2", ph=7)
    copy = Copy(plots.book.terminal())
    before = copy.synced()
    plots.do("merge", name="P-1", into="P-2")
    assert copy.synced().keys() == {"P-2", "P-3"}

    for _ in range(2):
        plots.do("unmerge", name="P-1")

        assert copy.synced() == before
