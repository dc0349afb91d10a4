"""Editing a cell of the table in place."""

import re

import pytest

from tests.support.site import words


@pytest.fixture
def record(book):
    [record] = book.fill([({"ph": 5, "kind": "clay"}, {"yield": 40})])
    return record


class Editor:
    """A cell's form, as it was when it was opened."""

    def __init__(self, site, record, key):
        self.admin, self.key = site.visitor("admin"), key
        self.path = f"/books/soil/records/{record['id']}/cell?key={key}"
        self.html = self.admin.get(self.path).raise_for_status().text

    def save(self, text):
        seen = re.search(r'name="seen" value="(\d+)"', self.html)[1]
        return self.admin.submit(self.path, {"seen": seen, f"value:{self.key}": text})


def test_a_value_is_corrected_alone_after_a_warning_that_its_votes_end(site, book, record):
    editor = Editor(site, record, "ph")
    assert "sends it back" in editor.html

    editor.save("6,5").raise_for_status()

    stored = book.admin.record(record)
    assert stored["values"] == {"ph": 6.5, "kind": "clay"}
    assert stored["verdicts"] == {}


def test_a_bad_value_is_refused_in_the_form_and_changes_nothing(site, book, record):
    reply = Editor(site, record, "ph").save("99")

    assert reply.status_code == 422
    assert "99 is outside 0 to 14" in reply.text
    assert book.admin.record(record)["values"]["ph"] == 5


def test_two_editors_keep_each_others_cells_and_the_same_cell_is_a_conflict(site, book, record):
    first, second, third = (Editor(site, record, key) for key in ("ph", "kind", "ph"))

    first.save("6")
    second.save("sand")

    assert "Someone else" in third.save("7").json()["notice"]
    assert book.admin.record(record)["values"] == {"ph": 6, "kind": "sand"}


def test_a_verdict_becomes_a_fact_and_emptying_it_brings_the_vote_back(site, book, record):
    stale = Editor(site, record, "yield")
    Editor(site, record, "yield").save("55")
    assert book.admin.record(record)["verdicts"]["yield"] == {"value": 55, "source": "fact"}

    assert "The cell now holds: 55" in stale.save("66").text
    Editor(site, record, "yield").save("")
    assert book.admin.record(record)["verdicts"]["yield"] == {"value": 40, "source": "expert"}

    assert "Only a fact" in Editor(site, record, "yield").save("").text


@pytest.mark.sqlite_only
def test_a_refusal_on_a_page_names_titles_and_no_key(site):
    ph = {"key": "soil_ph", "title": "Acidity", "type": "number", "max": 14}
    book = site.create_book(parameters=[ph])
    [record] = book.fill([({"soil_ph": 5}, {})])
    admin = site.visitor("admin")

    value = admin.submit(
        f"/books/soil/records/{record['id']}", {"replaces": 1, "value:soil_ph": 99}
    )
    setting = admin.submit("/books/soil/settings", rule_percent=200)

    assert "Acidity: 99 is above 14." in words(value)
    assert "Most verdicts by rules, %: It must be less than or equal to 100." in words(setting)


@pytest.mark.sqlite_only
def test_a_reference_that_another_record_has_is_saved_with_a_warning(site):
    book = site.create_book(context=[{"key": "sample", "type": "reference"}])
    record, _ = book.fill([({"ph": 5, "sample": sample}, {}) for sample in "AB"])

    assert "same reference" in Editor(site, record, "sample").save("B").json()["notice"]
