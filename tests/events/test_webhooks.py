"""The resolver and the transport are mocks: nothing here opens a connection."""

import hashlib
import hmac
import json
from threading import Event

import pytest

from taskbook.messages.alerts import RunFailed
from taskbook.messages.deliveries import PrivateAddress, Rejected
from taskbook.messages.jobs import ProcessKilled
from taskbook.services.events import alerts, webhooks
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.tables import AlertDelivery, Book, Job, Webhook
from taskbook.worker.dispatch import Dispatcher
from tests.support import jobs
from tests.support.site import eventually

PUBLIC = "93.184.216.34"


@pytest.fixture
def raised(site, book):
    site.visitor("admin").submit("/books/soil/progress/webhook", url="https://hooks.test/in")
    with site.db.write() as tx:
        alerts.add(tx, book.row().id, RunFailed(run=1, cause=ProcessKilled()))


def test_an_alert_is_sent_once_signed_to_the_address_that_was_checked(site, raised):
    [request] = jobs.send_alerts(site.db, [PUBLIC])

    [secret] = site.rows(Webhook.secret)
    signed = request.headers["Taskbook-Timestamp"].encode() + b"." + request.content
    assert (
        request.headers["Taskbook-Signature"]
        == hmac.new(secret.encode(), signed, hashlib.sha256).hexdigest()
    )
    assert (request.url.host, request.headers["Host"]) == (PUBLIC, "hooks.test")
    body = json.loads(request.content)
    assert list(body) == ["id", "book", "kind", "text", "at"]
    assert (body["kind"], body["text"]) == ("run failed", f"Run 1 failed. {ProcessKilled()}")
    assert jobs.send_alerts(site.db, [PUBLIC]) == []


def test_a_redirect_is_a_failure_which_is_retried_a_few_times(site, raised):
    tries = []
    for _ in range(8):
        tries += jobs.send_alerts(site.db, [PUBLIC], 307)
        assert jobs.send_alerts(site.db, [PUBLIC]) == []
        jobs.skip_waits(site.db)

    assert len(tries) == 5
    assert site.rows(AlertDelivery.outcome, AlertDelivery.unsent) == [(Rejected(status=307), False)]


def test_removing_the_webhook_ends_its_retries(site, raised):
    jobs.send_alerts(site.db, [PUBLIC], 500)
    site.visitor("admin").submit("/books/soil/progress/webhook", url="")
    jobs.skip_waits(site.db)

    assert jobs.send_alerts(site.db, [PUBLIC]) == []
    assert site.rows(Job.kind) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.5",
        "169.254.0.7",
        "100.64.0.1",
        "::1",
        "fe80::1",
        "::ffff:10.0.0.5",
        "64:ff9b::10.0.0.5",
        "2002:a00:5::1",
    ],
)
def test_a_private_address_is_refused(site, raised, address):
    assert jobs.send_alerts(site.db, [PUBLIC, address]) == []
    assert site.rows(AlertDelivery.outcome) == [PrivateAddress()]


@pytest.mark.sqlite_only
def test_the_servers_operator_can_allow_private_addresses(site, raised):
    site.db.settings = site.db.settings.model_copy(update={"webhooks_private": True})

    assert len(jobs.send_alerts(site.db, ["10.0.0.5"])) == 1


@pytest.mark.sqlite_only
def test_saving_the_same_address_keeps_the_secret_and_the_retries(site, raised, alerting):
    jobs.send_alerts(site.db, [PUBLIC], 500)
    before = site.rows(Webhook.secret), site.rows(Job.failures, Job.ready_at)

    assert "Nothing has changed" in alerting.set_webhook("https://hooks.test/in")
    assert "must look like" in alerting.set_webhook("hooks")

    assert (site.rows(Webhook.secret), site.rows(Job.failures, Job.ready_at)) == before
    jobs.skip_waits(site.db)
    assert len(jobs.send_alerts(site.db, [PUBLIC])) == 1


def test_unsent_alerts_go_at_once_to_a_new_address_under_the_same_secret(site, raised, alerting):
    jobs.send_alerts(site.db, [PUBLIC], 404)
    secret = site.rows(Webhook.secret)

    assert "404" not in alerting.set_webhook("https://mended.test/in")

    [request] = jobs.send_alerts(site.db, [PUBLIC])
    assert request.headers["Host"] == "mended.test"
    assert site.rows(Webhook.secret) == secret


@pytest.mark.sqlite_only
def test_a_new_secret_signs_the_alerts_that_wait(site, raised, alerting):
    [old] = site.rows(Webhook.secret)

    alerting.press("secret")

    [new] = site.rows(Webhook.secret)
    [request] = jobs.send_alerts(site.db, [PUBLIC])
    signed = request.headers["Taskbook-Timestamp"].encode() + b"." + request.content
    assert new != old
    assert (
        request.headers["Taskbook-Signature"]
        == hmac.new(new.encode(), signed, "sha256").hexdigest()
    )


@pytest.mark.sqlite_only
def test_a_test_shows_the_receivers_answer_until_the_address_changes(site, alerting):
    assert "no address to send it to" in alerting.press("test", channel="webhook")
    alerting.set_webhook("https://hooks.test/in")
    alerting.press("test", channel="webhook")

    [request] = jobs.send_alerts(site.db, [PUBLIC], 403)

    assert json.loads(request.content)["kind"] == "test"
    assert "Not delivered: it answered 403." in alerting.page()
    assert site.rows(Job.kind) == []
    assert "No result yet." in alerting.set_webhook("https://other.test/in")


@pytest.mark.sqlite_only
def test_one_books_hung_webhook_does_not_hold_up_anothers(site, raised, alerting, monkeypatch):
    alerting.fail_runs(2, 3, 4, 5)
    with site.db.write() as tx:
        soil = tx.get_one(Book, alerting.book_id)
        columns = {name: getattr(soil, name) for name in Book.__mapper__.column_attrs.keys()}  # noqa: SIM118
        tx.add(Book(**columns | {"id": 99, "slug": "other"}))
        tx.flush()
        tx.add(Webhook(book_id=99, url="https://other.test/in", secret="s"))
        alerts.add(tx, 99, RunFailed(run=6, cause=ProcessKilled()))
    queue.add_due(site.db)
    posted, answers = [], Event()

    def hang(webhook, body, allow_private):
        posted.append(json.loads(body)["id"])
        answers.wait()

    monkeypatch.setattr(webhooks, "_post", hang)
    dispatcher = Dispatcher(site.db, Lane.WEBHOOK)
    try:
        dispatcher.tick()
        dispatcher.tick()
        eventually(lambda: len(posted) >= 2)
    finally:
        answers.set()
        dispatcher.stop()

    assert sorted(posted) == [1, 6]
