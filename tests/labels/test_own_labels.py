"""My labels, and Undo."""

from uuid import uuid4

import pytest

from taskbook.services.labels import own_labels
from tests.labels.support import (
    QUEUE,
    add_open_records,
    case_on,
    form_on,
    judge,
    next_case,
    verdict_on,
    visit_of,
)
from tests.support.site import GRADE, SOIL, new_record


@pytest.fixture
def ann(book):
    return book.visitor("ann")


def test_undo_goes_back_step_by_step_and_a_repeat_takes_back_no_more(book, ann):
    first, second = add_open_records(book, 2)
    judge(ann, first["id"], "10")
    judge(ann, second["id"], "20")
    undo = form_on(judge(ann, second["id"], "30"), "/undo")

    ann.submit(*undo)
    shown = ann.submit(*undo)
    assert verdict_on(book, second) == 20

    shown = ann.submit(*form_on(shown, "/undo"))
    assert [verdict_on(book, first), verdict_on(book, second)] == [10, None]

    shown = ann.submit(*form_on(shown, "/undo"))
    assert verdict_on(book, first) is None
    assert case_on(shown) == first["id"]


@pytest.mark.sqlite_only
def test_undo_on_an_old_page_takes_back_nothing(book, ann):
    first, second = add_open_records(book, 2)
    old_page = judge(ann, first["id"], "10")
    judge(ann, second["id"], "20")

    assert ann.submit(*form_on(old_page, "/undo")).status_code == 409
    assert book.counts() == (2, 2)


@pytest.mark.sqlite_only
def test_undo_leaves_no_copy_of_the_label_in_force(book, ann):
    [record] = add_open_records(book)
    for _ in range(2):
        shown = judge(ann, record["id"], "10", submission=str(uuid4()))

    ann.submit(*form_on(shown, "/undo"))

    assert verdict_on(book, record) is None


@pytest.mark.sqlite_only
def test_nobody_takes_back_anothers_label(book, ann):
    [record] = add_open_records(book)
    path, boxes = form_on(judge(ann, record["id"], "10"), "/undo")

    assert book.visitor("bo").submit(path, label=boxes["label"]).status_code == 409
    assert verdict_on(book, record) == 10


def test_my_labels_are_the_current_ones_newest_first_a_page_at_a_time(site, book, ann, monkeypatch):
    monkeypatch.setattr(own_labels, "PAGE", 2)
    first, second, third = add_open_records(book, 3)
    for record, typed in ((first, "10"), (second, "20"), (third, "30"), (first, "11")):
        judge(ann, record["id"], typed)
    book.member("bo").label(second, 21)
    book.admin.correct(third, {"ph": 7})

    with site.db.read() as tx:
        pages = [own_labels.page(tx, visit_of(book, "ann"), number) for number in (1, 2)]

    listed = [[(row.label.value, row.stands) for row in page.rows] for page in pages]
    assert listed == [[(11, True), (30, False)], [(20, True)]]
    assert [page.has_more for page in pages] == [True, False]

    ann.submit(*form_on(ann.get(f"{QUEUE}/mine?page=2"), "/undo"))
    assert verdict_on(book, second) == 21


@pytest.mark.sqlite_only
def test_a_settled_target_can_be_changed_while_the_other_is_open(site):
    book = site.create_book(targets=[*SOIL["targets"], GRADE])
    [record] = add_open_records(book)
    book.member("ann").label(record, 40)
    ann = site.visitor("ann")
    change = f"{QUEUE}/{record['id']}?target=yield"
    assert change in ann.get(QUEUE).text

    path, boxes = form_on(ann.get(change), record["id"])
    ann.submit(path, boxes | {"value:yield": "50"})

    assert verdict_on(book, record) == 50
    assert next_case(ann) == record["id"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("cannot_tell", ["true", "false"])
def test_a_record_withdrawn_while_open_gives_way_to_the_next(site, book, ann, cannot_tell):
    first, second = add_open_records(book, 2)
    assert next_case(ann) == first["id"]
    withdrawal = {"status": "withdrawn", "record": first["id"]}
    site.visitor("admin").submit("/books/soil/records", withdrawal).raise_for_status()

    assert case_on(judge(ann, first["id"], "40", cannot_tell=cannot_tell)) == second["id"]


@pytest.mark.sqlite_only
def test_a_long_comment_on_a_record_withdrawn_meanwhile_is_given_back_whole(site, book, ann):
    [record] = add_open_records(book)
    site.visitor("admin").submit("/books/soil/records", status="withdrawn", record=record["id"])
    comment = "deep " * 300 + "end"

    assert comment in judge(ann, record["id"], "40", comment=comment).text


@pytest.mark.sqlite_only
def test_changing_a_label_starts_from_its_comment_and_whom_that_was_for(site):
    book = site.create_book(replies=True)
    book.terminal().submit(record := new_record())
    ann = book.visitor("ann")
    judge(ann, record["id"], "40", comment="Lime it", to_operator="true")

    form = ann.get(f"{QUEUE}/{record['id']}?mine=1").text

    assert f"{QUEUE}/filter" not in form
    assert ">Lime it</textarea>" in form
    assert 'name="to_operator" value="true" checked' in form


@pytest.mark.sqlite_only
def test_a_record_with_no_reference_is_titled_by_its_values(book, ann):
    book.admin.submit(record := new_record(subject="Plot 7"))

    page = ann.get(f"/books/soil/records/{record['id']}").text

    assert "<h1>Record “Plot 7, ph " in page
