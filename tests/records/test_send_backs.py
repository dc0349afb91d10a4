import pytest

from taskbook import clock
from taskbook.tables import SendBack
from tests.labels.support import form_on
from tests.records.support import TABLE, path_of
from tests.support.contacts import Listener
from tests.support.site import new_record


@pytest.fixture
def record(terminal):
    terminal.submit(entered := new_record())
    return entered


def test_sending_a_record_back_again_replaces_the_comment(site, admin, record):
    admin.submit(f"{path_of(record)}/send-back", comment="Is it clay?")
    page = admin.submit(f"{path_of(record)}/send-back", comment="Measure it again")

    assert site.rows(SendBack.comment) == ["Measure it again"]
    assert page.url.path == path_of(record)
    assert "Measure it again" in page.text


def test_a_record_cannot_go_back_to_a_revoked_terminal(site, book, admin, terminal, record):
    book.admin.call("DELETE", f"/terminals/{terminal.id}")

    assert admin.submit(f"{path_of(record)}/send-back", comment="Why?").status_code == 409
    assert "send-back" not in admin.get(path_of(record)).text
    assert site.rows(SendBack.comment) == []


@pytest.mark.sqlite_only
def test_a_withdrawn_record_cannot_go_back_as_its_terminal_would_not_show_it(site, admin, record):
    admin.submit(TABLE, status="withdrawn", record=record["id"])

    assert admin.submit(f"{path_of(record)}/send-back", comment="Why?").status_code == 409
    assert "send-back" not in admin.get(path_of(record)).text
    assert site.rows(SendBack.comment) == []


def request_on(terminal):
    """Return the send-back that a terminal is shown on its only record, as (comment, name)."""
    [listed] = Listener(terminal).contact()["records"]
    return listed["comment"], listed["request"]


def test_only_a_correction_made_in_view_of_the_comment_answers_it(admin, terminal, record):
    admin.submit(f"{path_of(record)}/send-back", comment="Is it clay?")
    _, first = request_on(terminal)
    admin.submit(f"{path_of(record)}/send-back", comment="Measure it again")

    terminal.correct(record, {"ph": 7}, answers="")
    terminal.correct(record, {"ph": 8}, replaces=2, answers=first)
    terminal.correct(record, {"ph": 8}, replaces=3, answers=first)
    comment, second = request_on(terminal)
    assert comment == "Measure it again"

    terminal.correct(record, {"ph": 9}, replaces=3, answers=second)
    assert request_on(terminal) == (None, None)


@pytest.mark.sqlite_only
def test_an_older_terminals_correction_answers_only_what_came_before_it(admin, terminal, record):
    before = clock.now().isoformat()
    admin.submit(f"{path_of(record)}/send-back", comment="Is it clay?")

    terminal.correct(record, {"ph": 7}, entered_at=before)

    assert request_on(terminal)[0] == "Is it clay?"


@pytest.mark.sqlite_only
def test_a_record_corrected_since_its_page_was_shown_is_not_sent_back(
    site, admin, terminal, record
):
    path, boxes = form_on(admin.get(path_of(record)), "send-back")
    terminal.correct(record, {"ph": 7})

    assert admin.submit(path, boxes, comment="6.5 is too low").status_code == 409
    assert site.rows(SendBack.comment) == []


@pytest.mark.sqlite_only
def test_an_admins_correction_answers_only_a_comment_that_its_page_showed(admin, terminal, record):
    old_page = form_on(admin.get(path_of(record)), record["id"])
    admin.submit(f"{path_of(record)}/send-back", comment="Is it clay?")

    admin.submit(*old_page, **{"value:ph": "7"}).raise_for_status()
    assert request_on(terminal)[0] == "Is it clay?"

    admin.submit(*form_on(admin.get(path_of(record)), record["id"]), **{"value:kind": "clay"})
    assert request_on(terminal)[0] is None
