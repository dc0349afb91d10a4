"""Records of a form with logic, repeats and files, as they are sent, shown and corrected."""

import base64

import pytest

from tests.support import erasing, photos
from tests.support.plots import PLOTS, SENT, STORED
from tests.support.site import new_record


@pytest.fixture
def book(site):
    return site.create_book(**PLOTS)


def enter(book, **more):
    record = new_record(SENT | more)
    assert book.admin.statuses(record) == ["stored"]
    return record


def values_of(book, record):
    return book.admin.record(record)["values"]


def page_of(record):
    return f"/books/soil/records/{record['id']}"


def sound(data):
    return {"name": "song ü.ogg", "data": base64.b64encode(data).decode()}


@pytest.mark.sqlite_only
def test_a_photo_in_a_row_and_a_file_are_stored_once_and_can_be_opened(book, admin):
    plants = [{"height": 1, "leaf": photos.data_url("rust")}]
    record = enter(book, plants=plants, sound=sound(b"tweet"))

    digest = values_of(book, record)["plants"][0]["leaf"]
    assert book.admin.statuses(record) == ["repeated"]
    assert f"/photos/{digest}" in admin.get(page_of(record)).text
    assert admin.get(f"{page_of(record)}/photos/{digest}").status_code == 200
    assert admin.get(f"{page_of(record)}/file?name=song ü.ogg").content == b"tweet"


@pytest.mark.sqlite_only
def test_another_file_under_the_same_name_replaces_nothing(book, admin):
    record = enter(book, sound=sound(b"tweet"))

    book.admin.correct(record, STORED | {"sound": sound(b"croak")})

    names = ["song ü.ogg", values_of(book, record)["sound"]]
    files = [admin.get(f"{page_of(record)}/file", params={"name": name}) for name in names]
    assert [file.content for file in files] == [b"tweet", b"croak"]


@pytest.mark.sqlite_only
def test_two_corrections_of_one_calculations_sources_merge_without_a_conflict(book):
    record = enter(book)

    book.admin.correct(record, STORED | {"seen": 20})
    book.member("bo", "admin").correct(record, STORED | {"plants": [{"height": 5}]})

    assert book.admin.record(record)["conflicts"] == []
    assert values_of(book, record)["both"] == 25


@pytest.mark.sqlite_only
def test_two_corrections_that_together_break_a_constraint_are_kept_for_review(book):
    record = enter(book)

    book.admin.correct(record, STORED | {"seen": 3})
    book.member("bo", "admin").correct(record, STORED | {"sick": 5})

    assert len(book.admin.record(record)["conflicts"]) == 1
    assert values_of(book, record)["sick"] == 2


@pytest.mark.sqlite_only
def test_the_page_corrects_ticks_and_rows_and_clears_what_is_skipped(book, admin):
    record = enter(book)
    boxes = {"value:pests": ["", "mite", "leaf rust"], "value:seen": "0", "clear_skipped": "true"}
    rows = {"remove_rows": "plants[1]", "value:height[2]": "4", "value:height[3]": "5"}

    admin.submit(page_of(record), {"replaces": "1", **boxes, **rows})

    assert values_of(book, record) == {
        "pests": ["mite", "leaf rust"],
        "seen": 0,
        "plants": [{"height": 4, "double": 8}, {"height": 5, "double": 10}],
        "total": 9,
        "both": 9,
    }
    assert admin.get(page_of(record)).status_code == 200


def test_the_table_finds_the_records_that_have_a_level(book, admin):
    records = [enter(book, pests=ticks) for ticks in (["aphid", "mite"], ["aphid"], [])]

    table = admin.get("/books/soil/records?column=pests&value=mite").text

    assert [record["id"] in table for record in records] == [True, False, False]


@pytest.mark.sqlite_only
def test_erasure_reaches_files_and_the_rows_of_other_records(site, book):
    enter(book, plot="Ana Ruiz", sound=sound(b"a private recording"))
    other = enter(book, plot="Other", plants=[{"height": 1, "remark": "by Ana Ruiz"}])

    erasing.erase(book, "Ana Ruiz")

    assert values_of(book, other)["plants"][0]["remark"] == "by [erased]"
    assert b"a private recording" not in erasing.stored_bytes(site.db)


@pytest.mark.sqlite_only
def test_erasure_renames_a_multi_selects_level_that_only_the_subject_had(site):
    helpers = {"key": "helpers", "type": "multi", "levels": ["Ana Ruiz", "Bo"]}
    book = site.create_book(**PLOTS | {"context": [*PLOTS["context"], helpers]})
    enter(book, plot="Ana Ruiz", helpers=["Ana Ruiz"])

    erasing.erase(book, "Ana Ruiz")

    assert "Ana Ruiz" not in str(book.admin.read(""))
