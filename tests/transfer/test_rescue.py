import json

import pytest

from taskbook.errors import Invalid
from taskbook.services.accounts import users
from taskbook.services.books import access
from taskbook.services.books.access import Right
from taskbook.services.transfer import rescue
from taskbook.tables import Record
from tests.records.support import PH, PHOTO
from tests.support.site import new_record


def rescue_file(entries, **changes):
    return json.dumps({"format": 1, "book": "soil", "entries": entries} | changes).encode()


def load(site, file):
    with site.db.read() as tx:
        visit = access.visit(tx, users.named(tx, "admin"), "soil", Right.MANAGE)
    return rescue.load(site.db, visit, file)


def test_entries_are_stored_as_their_terminals_and_a_refused_one_stops_no_other(
    site, book, terminal
):
    good = new_record()
    out_of_range = new_record({"ph": 99})
    correction = good | {"replaces": 1, "values": {"ph": 7}}
    of_no_record = new_record(replaces=1)
    file = rescue_file([of_no_record, correction, out_of_range, good], terminal=terminal.id)

    report = load(site, file)

    assert report.counts == {"stored": 2, "refused": 2}
    assert [entry.record for entry in report.refused] == [out_of_range["id"], of_no_record["id"]]
    assert book.admin.record(good)["values"] == {"ph": 7}
    assert site.rows(Record.terminal_id) == [terminal.id]


@pytest.mark.sqlite_only
def test_the_page_lists_the_entries_that_were_refused(site, book):
    out_of_range = new_record({"ph": 99})
    upload = {"file": ("rescue.json", rescue_file([out_of_range]))}

    page = site.visitor("admin").submit("/books/soil/terminals/rescue", files=upload)

    assert out_of_range["id"] in page.text


@pytest.mark.sqlite_only
def test_the_page_links_to_a_record_that_was_taken_without_its_photo(site):
    site.create_book(parameters=[PH], context=[PHOTO])
    record = new_record({"ph": 6, "photo": "data:image/jpeg;base64,/9j/AAAA"})
    upload = {"file": ("rescue.json", rescue_file([record]))}

    page = site.visitor("admin").submit("/books/soil/terminals/rescue", files=upload)

    assert f'/records/{record["id"]}"' in page.text


@pytest.mark.sqlite_only
@pytest.mark.parametrize("changes", [{"book": "other"}, {"format": 2}], ids=str)
def test_a_file_of_another_book_or_format_loads_nothing(site, book, changes):
    with pytest.raises(Invalid):
        load(site, rescue_file([new_record()], **changes))

    assert site.rows(Record.id) == []
