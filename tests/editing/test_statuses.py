import re

from taskbook.messages.audit import Action
from tests.editing.support import view_of
from tests.records.support import TABLE, ids, listed, path_of
from tests.support.site import new_record


def test_a_status_survives_a_late_retry_and_shows_in_the_history(book, terminal, admin):
    terminal.submit(record := new_record())
    book.admin.label(record, 40)

    for status, counts in [("withdrawn", (0, 0)), ("excluded", (1, 0)), ("active", (1, 1))]:
        admin.submit(TABLE, record=record["id"], status=status)
        assert terminal.statuses(record) == ["repeated"]
        assert book.counts() == counts

    actions = [Action.RECORD_WITHDRAWN, Action.RECORD_EXCLUDED, Action.RECORD_RESTORED]
    assert [event.action for event in view_of(book, record).status_changes] == actions
    assert re.search(" by admin.*".join(actions), admin.read(path_of(record)).lower())


def test_withdrawing_from_a_filtered_table_comes_back_to_it(terminal, admin):
    terminal.submit(kept := new_record(), gone := new_record())

    page = admin.submit(f"{TABLE}?show=unsettled", record=gone["id"], status="withdrawn")

    assert dict(page.url.params) == {"show": "unsettled"}
    assert listed(admin) == ids(kept)
    assert listed(admin, show="withdrawn") == ids(gone)


def test_undoing_a_withdrawal_leaves_an_exclusion_as_it_was(terminal, admin):
    terminal.submit(excluded := new_record(), plain := new_record())
    admin.submit(TABLE, record=excluded["id"], status="excluded")

    for status in ("withdrawn", "withdrawn", "active"):
        admin.submit(TABLE, record=ids(excluded, plain), status=status)

    assert listed(admin, show="excluded") == ids(excluded)
    for status in ("active", "withdrawn", "active"):
        admin.submit(TABLE, record=excluded["id"], status=status)
        assert listed(admin, show="excluded") == []


def test_a_history_is_in_order_of_time(book, terminal, admin):
    terminal.submit(record := new_record())
    admin.submit(TABLE, record=record["id"], status="excluded")
    terminal.correct(record, {"ph": 7})

    assert re.search("Entered by.*excluded.* by.*Corrected by", admin.read(path_of(record)), re.I)
