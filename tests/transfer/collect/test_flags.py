import csv
import io
import re

import pytest

from taskbook.tables import Flag
from tests.transfer.collect.support import FIELDS, FLAGGED, RUST, Phone
from tests.transfer.support import Team

sqlite_only = pytest.mark.sqlite_only
FAULTY = "<ph>99</ph><pests>aphid slug</pests><plants><height>tall</height></plants><odd>kept</odd>"


def status_of(book, form):
    return book.admin.record(form)["status"]


def seen_by(admin, form):
    return re.search(r'/accept".*?name="seen" value="(\w+)"', admin.get(form.page).text, re.S)[1]


def accept(admin, form, seen=None):
    return admin.submit(f"{form.page}/accept", seen=seen or seen_by(admin, form))


def test_a_faulty_form_is_kept_shown_and_exported_but_is_not_usable(site, book, phone, admin):
    form = phone.enter(FAULTY, status=202)
    book.admin.label(form, 40)

    assert phone.send(form) == 202
    assert book.counts() == (1, 0)
    assert sorted(site.rows(Flag.key)) == ["height", "odd", "pests", "ph"]
    assert FLAGGED in admin.get("/").text
    [row] = csv.DictReader(io.StringIO(book.admin.get("/export").content.decode("utf-8-sig")))
    assert (row["record_status"], float(row["ph"])) == ("flagged", 99)
    for sent in ("99", "slug", "tall", "kept"):
        assert sent in row["record_flags"]
        assert sent in admin.read(FLAGGED)
    assert admin.get(f"{form.page}/sent.xml").content == form.xml
    for path in (
        "",
        "/records",
        "/records?show=flagged",
        f"/label/{form['id']}",
        "/export?format=xlsx",
    ):
        admin.get(book.path + path).raise_for_status()

    accept(admin, form)

    assert phone.send(form) == 201
    assert book.counts() == (1, 1)


@sqlite_only
def test_a_record_counts_once_its_last_fault_is_corrected(book, phone, admin):
    form = phone.enter("<ph>sour</ph><pests>slug</pests>", status=202)

    book.admin.correct(form, {"pests": ["mite"]})
    assert status_of(book, form) == "flagged"

    admin.submit(form.page, {"replaces": "2", "value:ph": "6.5"}).raise_for_status()
    assert status_of(book, form) == "active"


@sqlite_only
def test_restoring_a_record_accepts_no_flag(book, phone, admin):
    form = phone.enter("<ph/>", status=202)

    for status in ("active", "withdrawn", "active"):
        admin.submit("/books/soil/records", status=status, record=form["id"])

    assert status_of(book, form) == "flagged"


@sqlite_only
def test_an_edit_mends_a_flag_or_brings_one_but_not_one_that_was_accepted(book, phone, admin):
    form = phone.enter("<ph>sour</ph>", status=202)
    old_page = seen_by(admin, form)
    mended = phone.enter("<ph>6</ph>", edits=form)
    spoilt = phone.enter("<ph>99</ph>", edits=mended, status=202)
    assert accept(admin, form, old_page).status_code == 409
    accept(admin, form)

    phone.enter("<ph>99</ph><remark>truly</remark>", edits=spoilt)

    assert book.admin.record(form)["values"] == {"ph": 99, "remark": "truly"}


@sqlite_only
def test_accepting_one_answer_that_breaks_a_constraint_accepts_no_other(site):
    book = site.create_book(parameters=[FIELDS["parameters"][0] | {"constraint": ". < 9"}])
    phone, admin = Phone(book), site.visitor("admin")
    form = phone.enter("<ph>10</ph>", status=202)
    edited = phone.enter("<ph>11</ph>", edits=form, status=202)
    assert site.rows(Flag.code) == ["constraint"]
    accept(admin, form)

    phone.enter("<ph>12</ph>", edits=edited, status=202)
    assert status_of(book, form) == "flagged"

    accept(admin, form)
    phone.enter("<ph>13</ph>", instance=form.instance, status=202)
    admin.submit(f"{form.page}/conflicts/1", choice="replace").raise_for_status()
    assert status_of(book, form) == "flagged"


@sqlite_only
def test_a_faulty_edit_that_waits_in_a_conflict_undoes_no_acceptance(book, phone, admin):
    form = phone.enter("<ph>99</ph>", status=202)
    accept(admin, form)
    book.admin.correct(form, {"ph": 99, "remark": "checked"})

    phone.enter("<ph>98</ph>", edits=form, status=202)
    assert book.admin.record(form)["values"]["ph"] == 99
    assert status_of(book, form) == "active"


@sqlite_only
def test_a_damaged_photo_flags_its_record_until_it_comes_whole(site, phone):
    form = phone.enter("<ph>6</ph><leaf>a.jpg</leaf>")

    damaged = [phone.send(form, {"a.jpg": RUST[:200]}) for _ in range(2)]

    assert damaged == [202, 202]
    assert site.rows(Flag.code) == ["damaged_photo"]
    assert phone.send(form, {"a.jpg": RUST}) == 201


@sqlite_only
@pytest.mark.parametrize("choice", ["replace", "both"])
def test_choosing_a_conflicts_faulty_values_flags_them(site, phone, admin, choice):
    form = phone.enter("<ph>6</ph>")
    phone.enter("<ph>99</ph>", instance=form.instance, status=202)

    admin.submit(f"{form.page}/conflicts/1", choice=choice).raise_for_status()

    assert site.rows(Flag.code) == ["out_of_range"]


@sqlite_only
def test_a_record_from_collect_cannot_be_sent_back(phone, admin):
    form = phone.enter("<ph>6</ph>")

    assert admin.submit(f"{form.page}/send-back", comment="Look again").status_code == 409


@sqlite_only
def test_an_export_with_a_flagged_record_comes_back_and_changes_nothing(site):
    team = Team(site, **FIELDS)
    phone = Phone(team.book)
    phone.enter("<ph>6</ph>")
    phone.enter(FAULTY, status=202)
    before = team.export()

    team.load(before)

    assert team.export() == before
