"""A real worker takes up all that an old server left undone."""

import hmac
import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from sqlalchemy import text

from tests.formats.comparing import missing_texts
from tests.support.commands import Command
from tests.support.site import eventually, new_record


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.headers, body))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver(owner):
    """A loopback server in the place of the webhook."""
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts = []
        # The page would also end the waits between retries.
        with owner.site.db.write() as tx:
            address = {"url": f"http://127.0.0.1:{server.server_port}/"}
            tx.execute(text("UPDATE webhooks SET url = :url"), address)
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module", autouse=True)
def worker(old_settings, owner, receiver, children_share_trainings):
    # Or else new runs would replace the models whose scores and forecasts are to be compared.
    for slug in ("kiln", "orchard", "lab", "well"):
        owner.api.call("PATCH", f"/books/{slug}/policy", {"pinned": True})
    taskbook = Command(old_settings, old_settings.data)
    # With no schedule, only a backup that was asked for is made.
    taskbook.environment |= {"TASKBOOK_WEBHOOKS_PRIVATE": "true", "TASKBOOK_BACKUP_HOURS": "0"}
    with taskbook.running_forked("worker"):
        yield


def assert_soon_shown(owner, pages):
    with suppress(AssertionError):  # The last line says what is missing.
        eventually(lambda: not missing_texts(owner.browser, pages))
    assert missing_texts(owner.browser, pages) == {}


def upload_page(expected, name):
    path = f"/imports/{expected['imports'][name]}"
    return {path: expected["afterwards"]["pages"][path]}


def await_queued_run(owner, expected):
    def ended():
        runs = owner.api.read("/books/kiln/runs")["runs"]
        [run] = (run for run in runs if run["id"] == expected["queued run"])
        return run if run["ended_at"] else None

    return eventually(ended)


def test_only_the_waiting_alerts_reach_the_webhook_with_the_same_bodies(receiver, expected):
    waiting = expected["afterwards"]["webhook bodies"]

    eventually(lambda: len(receiver.posts) >= len(waiting))

    assert [json.loads(body) for _, body in receiver.posts[: len(waiting)]] == waiting


def test_alerts_are_signed_with_the_stored_secret(receiver, expected):
    headers, body = eventually(lambda: receiver.posts)[0]

    signed = f"{headers['Taskbook-Timestamp']}.".encode() + body
    signature = hmac.new(expected["tokens"]["webhook"].encode(), signed, "sha256")
    assert headers["Taskbook-Signature"] == signature.hexdigest()


def test_the_upload_that_waited_is_read(owner, expected):
    assert_soon_shown(owner, upload_page(expected, "unread.csv"))


def test_the_unconfirmed_upload_can_be_confirmed(owner, expected):
    owner.confirm_import(expected["imports"]["unconfirmed.csv"])

    assert_soon_shown(owner, upload_page(expected, "unconfirmed.csv"))
    rows = owner.download("/books/lab/export?plain=true")
    assert set(expected["afterwards"]["lab"]) - set(rows) == set()


def test_the_result_that_waited_finds_a_new_record(owner, expected):
    lab, waiting = owner.site.api(owner.api.token, "/books/lab"), expected["waiting result"]
    record = new_record({"weighed": 89, "bench": "left"}, reference=waiting["reference"])

    assert lab.statuses(record) == ["stored"]

    verdicts = eventually(lambda: lab.record(record)["verdicts"])
    assert verdicts["mass"] == {"value": waiting["mass"], "source": "fact"}


def test_the_backup_that_was_asked_for_is_made(old_settings):
    assert eventually(lambda: list(old_settings.backup_folder.glob("*.zip")))


def test_agreement_forecasts_and_live_scores_come_to_the_same(owner, expected):
    assert_soon_shown(owner, expected["analyses"])


def test_the_queued_run_resumes_its_stored_network(owner, expected):
    run = await_queued_run(owner, expected)

    assert (run["status"], run["failure"]) == ("finished", None)


def test_no_old_alert_is_raised_again(owner, expected):
    await_queued_run(owner, expected)  # By then the worker has looked at every book.

    for path, alerts in expected["lasting alerts"].items():
        page = owner.browser.read(path)
        assert {alert: page.count(alert) for alert in alerts} == dict.fromkeys(alerts, 1)
