"""A record that the terminal has called saved arrives exactly once, whatever happens."""

import os
import shutil
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from taskbook import clock
from taskbook.server.tls.authority import for_lan
from taskbook.tables import Conflict, Record, Revision, SignIn, Terminal, User
from taskbook.web.pages.books import terminal_app
from tests.browser.support import Browsers, Phone, await_service_worker, press, sign_in
from tests.support.site import SOIL, Site, new_record

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
QUEUE = "async (body) => (await import('/static/terminal/store.js')).enqueue(body, undefined, [])"
OUTBOX = "async () => (await import('/static/terminal/store.js')).outbox()"
ALL_KEPT = """async () => {
  const result = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));
  const db = await result(indexedDB.open("taskbook"));
  const values = await result(db.transaction("values").objectStore("values").getAll());
  return JSON.stringify(values, (_, value) => (value instanceof Map ? [...value] : value));
}"""


@pytest.fixture
def phone(browsers, book):
    return browsers.phone(book)


def stored(site):
    """Return the pH of every revision that the server has."""
    return sorted(values["ph"] for values in site.rows(Revision.values))


def lose_replies(phone):
    """Let records reach the server, but no reply come back while `localStorage.lossy` is set."""
    phone.context.add_init_script(
        """const realFetch = fetch;
        window.fetch = async (...request) => {
          const reply = await realFetch(...request);
          if (!localStorage.lossy) return reply;
          localStorage.lossy++;
          throw new TypeError("The reply was lost.");
        };"""
    )
    phone.page.evaluate("localStorage.lossy = 1")
    phone.page.reload()


def keep_replies(phone):
    """Let replies through again, and check that some were lost."""
    lost = int(phone.page.evaluate("localStorage.lossy")) - 1
    phone.page.evaluate("delete localStorage.lossy")
    assert lost >= 3


def test_200_records_arrive_once_through_every_kind_of_trouble(site, book, browsers):
    phone = browsers.phone(book, site.url)
    await_service_worker(phone.page)
    phone.page.reload()
    troubles = {
        20: lambda: phone.context.set_offline(True),
        35: phone.page.reload,
        50: lambda: phone.context.set_offline(False),
        70: lambda: lose_replies(phone),
        85: phone.page.reload,
        100: lambda: keep_replies(phone),
        120: site.stop,
        135: phone.page.reload,
        150: site.start,
        171: phone.page.reload,
    }

    for number in range(200):
        if number in troubles:
            troubles[number]()
        phone.enter(number / 100)
        if number == 49:
            expect(phone.page.locator("#waiting")).to_contain_text("Offline · Waiting: 3")

    phone.shows_waiting(0)
    assert stored(site) == [number / 100 for number in range(200)]
    assert site.rows(Conflict.id) == []


def test_a_record_whose_replies_are_lost_is_stored_once(site, phone):
    lose_replies(phone)
    phone.enter(6.5)
    for _ in range(4):
        with phone.page.expect_response("**/records"):
            phone.page.get_by_role("button", name="Send now").click()
    phone.shows_waiting(1)

    keep_replies(phone)
    phone.reconnect()

    assert stored(site) == [6.5]


def test_two_tabs_that_send_one_id_lose_neither_value(site, phone, browsers):
    phone.cut_off()
    phone.enter(6.5)
    [entry] = phone.page.evaluate(OUTBOX)
    second = phone.context.new_page()
    second.goto(phone.page.url)
    second.evaluate(QUEUE, entry["body"] | {"values": {"ph": 7.1}})
    second.close()

    phone.reconnect()

    expect(phone.page.get_by_text("Both are kept")).to_be_visible()
    admin = browsers.signed_in(site, "admin")
    admin.get_by_role("link", name="Review 1 conflict").click()
    admin.get_by_role("link", name="conflict 1").click()
    expect(admin.locator(".notice")).to_contain_text("6.5 → 7.1")
    press(admin, "Keep both, as two records")
    assert stored(site) == [6.5, 7.1]


def test_storage_that_closes_under_the_form_is_reopened(site, phone):
    phone.page.get_by_label("ph", exact=True).fill("6.5")
    phone.page.evaluate(
        """() => {
          const real = IDBDatabase.prototype.transaction;
          IDBDatabase.prototype.transaction = function (...args) {
            IDBDatabase.prototype.transaction = real;
            this.close();
            return real.apply(this, args);
          };
        }"""
    )

    phone.save()

    phone.shows_sent(1)
    assert stored(site) == [6.5]


def test_full_storage_says_not_saved_and_keeps_the_values(site, phone):
    phone.page.evaluate(
        """() => {
          window.realAdd = IDBObjectStore.prototype.add;
          IDBObjectStore.prototype.add = () => { throw new DOMException("", "QuotaExceededError") };
        }"""
    )
    phone.page.get_by_label("ph", exact=True).fill("6.5")
    phone.page.locator("button.save").click()

    expect(phone.page.get_by_role("alert")).to_contain_text("Not saved")
    expect(phone.page.get_by_label("ph", exact=True)).to_have_value("6.5")
    phone.page.evaluate("() => { IDBObjectStore.prototype.add = realAdd; }")
    phone.save()
    phone.shows_sent(1)
    assert stored(site) == [6.5]


@pytest.mark.parametrize(
    "body",
    ["<h1>Welcome to the hotel</h1>", "{}", '{"receipts": [{"id": "x", "status": "stored"}]}'],
)
def test_a_200_without_the_receipt_clears_nothing(site, phone, body):
    phone.context.route("**/api/**", lambda route: route.fulfill(status=200, body=body))

    phone.enter(6.5)

    expect(phone.page.locator("#waiting")).to_have_text("Offline · Waiting: 1")
    phone.reconnect()
    assert stored(site) == [6.5]


def test_a_record_saved_under_an_old_version_is_accepted(site, book, phone):
    phone.cut_off()
    phone.enter(6.5)
    book.publish(parameters=[PH, KIND, PH | {"key": "depth"}])

    phone.reconnect()

    expect(phone.page.get_by_label("depth")).to_be_visible()
    assert site.rows(Revision.version) == [1]


def test_a_refused_record_blocks_nothing_and_can_be_repaired(site, phone):
    phone.cut_off()
    phone.page.evaluate(QUEUE, new_record({"ph": 65}))
    phone.enter(5)
    phone.reconnect(left=1)
    assert stored(site) == [5]

    expect(phone.page.locator("#returned")).to_contain_text("must be from 0 to 14")
    phone.page.get_by_role("button", name="Repair").click()
    phone.enter(6.5)

    phone.shows_waiting(0)
    assert stored(site) == [5, 6.5]


@pytest.mark.parametrize(("year", "flag"), [(1970, "years behind"), (2041, "years ahead")])
def test_a_wrong_clock_is_flagged_and_does_no_harm(site, phone, browsers, year, flag):
    phone.page.clock.set_system_time(datetime(year, 1, 2, tzinfo=UTC))

    phone.enter(6.5)

    phone.shows_sent(1)
    [(device_time, entered_at)] = site.rows(Record.device_time, Record.entered_at)
    assert device_time.year == year
    assert abs(clock.now() - entered_at) < timedelta(minutes=2)
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/terminals")
    expect(admin.get_by_role("row", name="North field")).to_contain_text(flag)


def authors(site):
    """Return the name that each record is credited to, by its pH."""
    names = dict(site.rows(User.id, User.name))
    return {
        values["ph"]: names.get(user_id)
        for values, user_id in site.rows(Revision.values, Revision.user_id)
    }


def sign_in_on(phone, book, name):
    book.member(name, "operator")
    phone.page.get_by_role("link", name="Sign in").click()
    sign_in(phone.page, name)


def test_records_are_credited_to_whoever_saved_them(site, book, phone):
    sign_in_on(phone, book, "ann")
    phone.cut_off()
    phone.enter(1)
    phone.page.get_by_role("button", name="Sign out").click()
    phone.enter(2)
    sign_in_on(phone, book, "bo")
    phone.enter(3)

    phone.reconnect()

    assert authors(site) == {1: "ann", 2: None, 3: "bo"}


def test_the_outbox_outlives_an_expired_sign_in(site, book, phone):
    sign_in_on(phone, book, "ann")
    phone.cut_off()
    phone.enter(1)
    with site.db.write() as tx:
        tx.execute(update(SignIn).values(expires_at=clock.now()))
    phone.context.clear_cookies()
    phone.page.reload()

    phone.shows_waiting(1)
    phone.reconnect()

    assert authors(site) == {1: "ann"}


def test_signing_out_on_the_terminal_ends_the_sign_in(book, phone):
    sign_in_on(phone, book, "ann")

    with phone.page.expect_response(
        lambda reply: '"signed_out":["' in (reply.request.post_data or "")
    ):
        phone.page.get_by_role("button", name="Sign out").click()

    phone.page.goto("/books/soil")
    expect(phone.page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_outbox_and_the_draft_outlive_an_app_update(site, book, browsers, monkeypatch):
    phone = browsers.phone(book, site.url)
    await_service_worker(phone.page)
    phone.cut_off()
    phone.enter(1)
    phone.page.get_by_label("ph", exact=True).fill("2,")
    updated = terminal_app._service_worker_script().replace('VERSION = "', 'VERSION = "next ')
    monkeypatch.setattr(terminal_app, "_service_worker_script", lambda: updated)

    phone.page.evaluate(
        """async () => {
          await (await navigator.serviceWorker.ready).update();
          const isNext = (name) => name.startsWith("next");
          while (!(await caches.keys()).every(isNext)) await new Promise(requestAnimationFrame);
        }"""
    )
    phone.page.reload()

    expect(phone.page.get_by_label("ph", exact=True)).to_have_value("2,")
    phone.shows_waiting(1)
    phone.reconnect()
    assert stored(site) == [1]


def test_a_revoked_phones_records_reach_the_book_by_a_rescue_file(site, book, phone, browsers):
    sign_in_on(phone, book, "ann")
    phone.enter(1)
    phone.shows_sent(1)
    phone.cut_off()
    phone.enter(2)
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/terminals")
    admin.on("dialog", lambda dialog: dialog.accept())
    press(admin, "Revoke")
    phone.reconnect(left=1)
    expect(phone.page.get_by_text("has been revoked")).to_be_visible()

    with phone.page.expect_download() as download:
        phone.page.get_by_role("button", name="Save a rescue file").click()
    for counts in (["1", "0", "0", "0"], ["0", "1", "0", "0"]):
        admin.goto("/books/soil/terminals")
        admin.get_by_label("Rescue file").set_input_files(download.value.path())
        press(admin, "Load")
        expect(admin.locator(".stat b")).to_have_text(counts)

    assert authors(site) == {1: "ann", 2: "ann"}
    assert set(site.rows(Record.terminal_id)) == set(site.rows(Terminal.id))
    phone.page.goto("/books/soil")
    expect(phone.page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_revoked_phone_keeps_only_what_the_server_lacks(site, book, phone):
    phone.enter(1.2345)
    phone.shows_sent(1)
    phone.cut_off()
    phone.enter(2.3456)
    phone.page.locator("#recent li", has_text="1.2345").get_by_role("button").click()
    expect(phone.page.get_by_label("ph", exact=True)).to_have_value("1.2345")
    [terminal_id] = site.rows(Terminal.id)

    book.admin.call("DELETE", f"/terminals/{terminal_id}")
    phone.reconnect(left=1)

    expect(phone.page.get_by_text("has been revoked")).to_be_visible()
    phone.shows_sent(0)
    expect(phone.page.get_by_label("ph", exact=True)).to_have_value("")
    assert "1.2345" not in phone.page.evaluate(ALL_KEPT)
    assert [entry["body"]["values"] for entry in phone.page.evaluate(OUTBOX)] == [{"ph": 2.3456}]


def test_plain_http_says_what_it_cannot_do(phone):
    assert phone.page.evaluate("isSecureContext") is False
    expect(phone.page.get_by_text("This is plain HTTP")).to_be_visible()


def test_https_on_a_lan_opens_with_the_server_gone(site, book, launch, tmp_path):
    certutil = shutil.which("certutil") or pytest.skip("NSS's certutil was not found")
    certificate = for_lan(tmp_path / "tls", ["terminal.test"])
    # Chromium trusts the authority as a phone would: by having it installed.
    trusted = tmp_path / "home" / ".pki" / "nssdb"
    trusted.mkdir(parents=True)
    subprocess.run([certutil, "-d", trusted, "-N", "--empty-password"], check=True)
    subprocess.run(
        [certutil, "-d", trusted, "-A", "-n", "lan", "-t", "C,,"],
        input=certificate.authority,
        check=True,
    )
    environment = os.environ | {"HOME": str(tmp_path / "home")}

    with closing(Site(site.db, certificate)) as secure, launch(env=environment) as chromium:
        phone = Browsers(chromium).phone(book, f"https://terminal.test:{secure.port}")
        await_service_worker(phone.page)
        manifest = phone.context.new_cdp_session(phone.page).send("Page.getAppManifest")
        secure.stop()
        address = phone.page.url
        phone.page.close()
        phone = Phone(phone.context.new_page())
        phone.page.goto(address)
        phone.enter(6.5)
        phone.shows_waiting(1)
        secure.start()
        phone.shows_waiting(0)

    assert manifest["errors"] == []
    assert manifest["manifest"]["display"] == "kStandalone"
    assert stored(site) == [6.5]
