"""Pages name the rows of a list that is too long to be a field's levels."""

import pytest

from taskbook.services.books import form_files
from tests.support.site import new_record

pytestmark = pytest.mark.sqlite_only

LISTED = {"levels": [], "source": {"name": "villages"}, "required": False}
CONTEXT = [
    {"key": "village", "type": "choice"} | LISTED,
    {"key": "markets", "type": "multi"} | LISTED,
    {"key": "trips", "type": "repeat", "fields": [{"key": "to", "type": "choice"} | LISTED]},
]
ROWS = "v1,Oakham\nv2,Elmley\nv3,Ashby\nv4,Ashby\nv5,Yewdale\n"


def attach(book, rows):
    filler = "".join(f"f{number},Farm {number}\n" for number in range(2000))
    with book.site.db.write() as tx:
        digest = form_files.store(tx, book.row(), f"name,label\n{rows}{filler}".encode())
    book.publish(context=CONTEXT, attachments={"villages.csv": digest})


@pytest.fixture
def record(book):
    attach(book, ROWS)
    values = {"ph": 6, "village": "v1", "markets": ["v2", "v3"], "trips": [{"to": "v5"}]}
    record = new_record(values, version=2)
    assert book.admin.statuses(record) == ["stored"]
    return record


def test_the_record_the_table_and_the_label_page_show_names(site, book, record):
    admin = site.visitor("admin")
    of_record = admin.read(f"/books/soil/records/{record['id']}")
    to_label = book.visitor("ann").read("/books/soil/label")

    for page in (of_record, to_label, admin.read("/books/soil/records")):
        assert "Oakham" in page
        assert "Elmley, Ashby (v3)" in page
        assert "v1" not in page
    assert "to Yewdale" in of_record


@pytest.mark.parametrize(
    ("column", "value", "is_found"),
    [("village", "oakham", True), ("village", "v1", True), ("markets", "Ashby (v4)", False)],
)
def test_the_table_is_filtered_by_a_name_or_a_code(site, record, column, value, is_found):
    page = site.visitor("admin").get(f"/books/soil/records?column={column}&value={value}")

    assert (record["id"] in page.raise_for_status().text) == is_found


def test_a_new_file_renames_a_row_and_one_that_it_lacks_shows_its_code(site, book, record):
    attach(book, "v1,Great Oakham\nv3,Ashby\n")

    page = site.visitor("admin").read(f"/books/soil/records/{record['id']}")

    assert "Great Oakham" in page
    assert "v2, Ashby" in page
