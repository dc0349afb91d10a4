import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from taskbook import clock
from taskbook.tables import Record
from tests.support.site import SOIL, new_record

PH, KIND = SOIL["parameters"]
JSON = {"Content-Type": "application/json"}


def test_a_record_sent_four_times_at_once_is_stored_once(book, terminal):
    record = new_record()

    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(status for [status] in pool.map(terminal.statuses, [record] * 4))

    assert statuses == ["repeated", "repeated", "repeated", "stored"]
    assert book.counts() == (1, 0)


def test_overlapping_batches_in_any_order_store_each_record_once(book, terminal):
    records = [new_record() for _ in range(1000)]

    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda batch: terminal.statuses(*batch), [records, records[::-1]] * 2)
        )

    assert sum(reply.count("stored") for reply in replies) == 1000
    assert book.counts() == (1000, 0)


def test_one_id_with_other_values_is_kept_as_a_conflict(book, terminal):
    record = new_record({"ph": 6.5})
    other = record | {"values": {"ph": 7.1}}

    assert terminal.statuses(record, other, other) == ["stored", "conflict", "conflict"]

    stored = book.admin.record(record)
    assert (stored["values"], stored["conflicts"]) == ({"ph": 6.5}, [{"ph": 7.1}])


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        ({"values": {"ph": 15}}, "ph"),
        ({"values": {"ph": True}}, "ph"),
        ({"values": {"ph": 10**400}}, "ph"),
        ({"values": {"ph": float("nan")}}, "ph"),
        ({"values": {"kind": "clay"}}, "ph"),
        ({"values": {"ph": 1, "kind": "\ud800"}}, "kind"),
        ({"values": {"ph": 1, "pH": 2}}, "pH"),
        ({"version": 9}, "version"),
        ({"id": "not a uuid"}, "id"),
        ({"subject": "a\0b"}, "subject"),
        ({"entered_at": "2025-01-01T10:00:00"}, "entered_at"),
        ({"entered_at": "0001-01-01T00:00:00+10:00"}, "entered_at"),
    ],
)
def test_a_refused_record_names_its_fault_and_stops_no_other(terminal, fault, key):
    body = json.dumps({"records": [new_record(), new_record() | fault, new_record()]})

    receipts = terminal.post("/records", content=body, headers=JSON).json()["receipts"]

    assert [receipt["status"] for receipt in receipts] == ["stored", "refused", "stored"]
    assert [error["key"] for error in receipts[1]["errors"]] == [key]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 422),
        (b"\xff\xfe{", 422),
        (b'{"records": NaN}', 422),
        (b"[" * 100_000, 422),
        (json.dumps({"records": [{"id": "a"}] * 5001}), 413),
        (b" " * (9 * 2**20), 413),
    ],
    ids=["cut short", "not UTF-8", "NaN", "nested", "too many", "too large"],
)
def test_a_bad_body_is_refused(terminal, body, status):
    assert terminal.post("/records", content=body, headers=JSON).status_code == status


def test_a_record_from_an_older_version_is_checked_against_that_version(book, terminal):
    book.publish(parameters=[PH, KIND, PH | {"key": "depth"}])

    assert terminal.statuses(new_record(), new_record(version=2)) == ["stored", "refused"]


@pytest.mark.parametrize("year", [1970, 2041])
def test_a_wrong_clock_is_corrected_by_the_time_of_sending(book, terminal, year):
    sent_at = clock.now().replace(year=year, day=15)
    record = new_record(entered_at=(sent_at - timedelta(hours=3)).isoformat())

    terminal.submit(record, sent_at=sent_at.isoformat())

    age = clock.now() - datetime.fromisoformat(book.admin.record(record)["entered_at"])
    assert timedelta(hours=3) <= age < timedelta(hours=3, minutes=1)


@pytest.mark.parametrize("year", [1970, 2041])
def test_an_impossible_time_is_kept_but_says_nothing_of_pace(site, terminal, year):
    terminal.submit(new_record(entered_at=f"{year}-01-01T12:00:00Z"))

    [(device_time, entered_at, timed)] = site.rows(
        Record.device_time, Record.entered_at, Record.timed
    )

    assert (device_time.year, timed) == (year, False)
    assert clock.now() - entered_at < timedelta(minutes=1)


def test_a_correction_is_a_new_revision_and_safe_to_repeat(book, terminal):
    record = new_record({"ph": 6.5})
    terminal.submit(record)

    statuses = [terminal.correct(record, {"ph": ph})["status"] for ph in (7, 7, 8)]

    stored = book.admin.record(record)
    assert statuses == ["stored", "repeated", "conflict"]
    assert (stored["revision"], stored["values"], stored["conflicts"]) == (
        2,
        {"ph": 7},
        [{"ph": 8}],
    )
    assert terminal.statuses(record) == ["repeated"]


def test_a_terminal_corrects_only_its_own_records(book, terminal):
    record = new_record()
    terminal.submit(record)
    correction = {"replaces": 1, "version": 1, "values": {"ph": 1}}

    assert (
        book.terminal("South")
        .post(f"/records/{record['id']}/revisions", json=correction)
        .status_code
        == 403
    )


def test_a_made_up_proof_credits_the_terminal(book, terminal):
    record = new_record(proof="admin")
    terminal.submit(record)

    assert book.admin.record(record)["entered_by"] == "North field"


def test_a_revoked_terminal_is_shut_out_and_its_records_stay(book, terminal):
    terminal.submit(new_record())

    book.admin.call("DELETE", f"/terminals/{terminal.id}")

    assert terminal.post("/records", json={"records": []}).status_code == 401
    assert book.counts() == (1, 0)
