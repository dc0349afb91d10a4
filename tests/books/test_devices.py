"""A phone that is revoked, enrolled again, or signed in on, as the server sees it."""

import json
from datetime import timedelta
from urllib.parse import unquote

import pytest

from taskbook import clock
from taskbook.services.books import terminals
from taskbook.services.records import send_backs
from taskbook.tables import Record, Revision, Terminal
from taskbook.web.session import OPERATOR_COOKIE
from tests.books.test_terminals import code_on
from tests.labels.support import next_case
from tests.records.support import path_of
from tests.support.contacts import enrol
from tests.support.site import new_record
from tests.transfer.test_rescue import load, rescue_file


class Device:
    """A browser that is a terminal too, with one jar of cookies for both."""

    def __init__(self, book):
        self.book = book
        self.browser = book.site.visitor()
        self.token = None
        self.enrol()

    def enrol(self, shows_former_token=True):
        with self.book.site.db.write() as tx:
            code = terminals.add_with_invitation(tx, None, self.book.row(), "Phone").code
        body = {"code": code, "former_token": self.token if shows_former_token else None}
        reply = self.browser.post("/api/v1/books/soil/enrolments", json=body).json()
        self.id = reply["id"]
        self.token = reply["token"]
        self.api = self.book.site.api(self.token, self.book.path)

    def revoke(self):
        self.book.admin.call("DELETE", f"/terminals/{self.id}")

    def contact(self, **call):
        call = {"sent_at": clock.now().isoformat(), "waiting": 0} | call
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.browser.post("/api/v1/books/soil/contact", json=call, headers=headers).json()

    def sign_in(self, name):
        """Sign a new operator in, and return their proof."""
        self.book.member(name, "operator")
        self.browser.sign_in(name)
        return json.loads(unquote(self.browser.cookies[OPERATOR_COOKIE]))["proof"]

    def is_signed_in(self):
        return self.browser.get("/account").url.path == "/account"


@pytest.fixture
def device(book):
    return Device(book)


@pytest.fixture
def record(device):
    device.api.submit(entered := new_record({"ph": 6}))
    return entered


def test_a_record_sent_back_waits_wherever_someone_can_see_it(book, device, record):
    ann = book.visitor("ann")
    ann.submit(f"{path_of(record)}/send-back", comment="Really?")

    def counts():
        with book.site.db.read() as tx:
            return send_backs.counts_by_terminal(tx, book.row())

    for _ in range(2):
        device.revoke()
        assert counts() == {}
        assert next_case(ann) == record["id"]

        device.enrol()
        assert counts() == {device.id: 1}
        assert next_case(ann) is None
        assert [own["comment"] for own in device.contact()["records"]] == ["Really?"]

    assert device.api.correct(record, {"ph": 7})["status"] == "stored"
    assert next_case(ann) == record["id"]


@pytest.mark.sqlite_only
def test_a_device_that_enrols_anew_leaves_no_live_terminal_behind(site, device, record):
    device.enrol()

    assert site.rows(Terminal.revoked_at).count(None) == 1
    assert device.api.correct(record, {"ph": 7})["status"] == "stored"


@pytest.mark.sqlite_only
def test_a_device_that_cannot_prove_its_past_has_its_correction_reviewed(book, device, record):
    device.revoke()
    device.enrol(shows_former_token=False)

    assert device.api.correct(record, {"ph": 7})["status"] == "conflict"
    assert device.api.correct(record, {"ph": 8}, replaces=2)["status"] == "conflict"

    stored = book.admin.record(record)
    assert stored["values"] == {"ph": 6}
    assert stored["conflicts"] == [{"ph": 7}, {"ph": 8}]


@pytest.mark.sqlite_only
def test_revoking_ends_a_sign_in_newer_than_the_last_contact(book, device):
    device.contact(proof=device.sign_in("ann"))
    device.sign_in("bo")
    elsewhere = book.site.visitor("bo")

    device.revoke()

    assert not device.is_signed_in()
    assert elsewhere.get("/account").url.path == "/account"


@pytest.mark.sqlite_only
def test_a_browser_that_signed_out_with_no_network_is_not_let_in(device):
    device.sign_in("ann")
    assert device.is_signed_in()

    del device.browser.cookies[OPERATOR_COOKIE]

    assert not device.is_signed_in()


@pytest.mark.sqlite_only
def test_a_disabled_user_leaves_the_terminal_and_keeps_only_earlier_records(site, device):
    proof = device.sign_in("ann")
    before = new_record({"ph": 1}, proof=proof, entered_at=clock.now().isoformat())
    site.visitor("admin").submit("/users/disable", user="ann", disabled="true")
    after = new_record({"ph": 2}, proof=proof, entered_at=clock.now().isoformat())

    device.api.submit(before, after)
    device.api.correct(before, {"ph": 3}, proof=proof)
    device.contact(proof=proof)

    revisions = site.rows(Revision.values, Revision.user_id)
    assert [values["ph"] for values, user_id in revisions if user_id] == [1]
    assert OPERATOR_COOKIE not in device.browser.cookies


@pytest.mark.sqlite_only
def test_a_rescue_files_times_are_put_right_by_the_known_clock_error(site, device):
    behind = timedelta(days=3)
    device.contact(sent_at=(clock.now() - behind).isoformat())
    really_at = clock.now() - timedelta(hours=5)
    entry = new_record(entered_at=(really_at - behind).isoformat())

    load(site, rescue_file([entry], terminal=device.id))

    [entered_at] = site.rows(Record.entered_at)
    assert abs(entered_at - really_at) < timedelta(minutes=2)


@pytest.mark.sqlite_only
def test_reloading_an_invitation_shows_the_same_code_and_adds_no_terminal(site, book):
    admin = site.visitor("admin")
    shown = admin.submit("/books/soil/terminals", name="Shed")

    reloaded = admin.send(shown.request)

    assert shown.request.method == "GET"
    assert code_on(reloaded) == code_on(shown)
    assert site.rows(Terminal.name) == ["Shed"]


def test_a_displaced_phone_still_corrects_what_it_entered_and_nothing_later(book):
    old_phone = enrol(book)
    old_phone.submit(own := new_record())
    new_phone = enrol(book, old_phone.id)
    new_phone.submit(later := new_record())

    old_phone = enrol(book, former=enrol(book, former=old_phone))

    assert old_phone.correct(own, {"ph": 7})["status"] == "stored"
    assert new_phone.correct(own, {"ph": 8}, replaces=2)["status"] == "stored"
    correction = {"replaces": 1, "version": 1, "values": {"ph": 7}}
    assert old_phone.post(f"/records/{later['id']}/revisions", json=correction).status_code == 403
    assert enrol(book).post(f"/records/{own['id']}/revisions", json=correction).status_code == 403
