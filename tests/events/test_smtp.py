"""Connecting to the mail server, which is on loopback."""

import socket

import pytest
from pydantic import ValidationError

from taskbook.services.events import smtp
from taskbook.services.jobs import queue
from taskbook.services.jobs.registry import Lane
from taskbook.settings import Settings
from taskbook.tables import AlertDelivery
from taskbook.worker.dispatch import Dispatcher
from tests.support import jobs, mail

pytestmark = pytest.mark.sqlite_only


def page_after_a_test(alerting):
    alerting.press("addresses", addresses="ann@lab.test")
    alerting.press("test", channel="email")
    alerting.send_mail()
    return alerting.page()


@pytest.mark.parametrize(("security", "logins"), [("starttls", 1), ("tls", 1), ("none", 0)])
def test_mail_goes_by_each_kind_of_connection(alerting, tmp_path, security, logins):
    with mail.serving(tmp_path, security) as mailbox:
        alerting.configure(mailbox.settings)
        assert "accepted it" in page_after_a_test(alerting)

    assert (len(mailbox.mails), len(mailbox.logins)) == (1, logins)


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(
    ("certified", "changes"), [("other.test", {}), ("127.0.0.1", {"smtp_ca_file": None})]
)
def test_an_unverified_server_is_told_nothing(alerting, tmp_path, security, certified, changes):
    with mail.serving(tmp_path, security, certified) as mailbox:
        alerting.configure(mailbox.settings, **changes)
        assert "certificate could not be verified" in page_after_a_test(alerting)

    assert (mailbox.mails, mailbox.logins) == ([], [])


def test_a_server_without_starttls_is_told_nothing(alerting, tmp_path):
    login = {"smtp_user": mail.USER, "smtp_password": mail.PASSWORD}
    with mail.serving(tmp_path, "none") as mailbox:
        alerting.configure(mailbox.settings | login, smtp_security="starttls")
        assert "STARTTLS extension not supported" in page_after_a_test(alerting)

    assert (mailbox.mails, mailbox.logins) == ([], [])


def test_a_refused_password_is_neither_shown_nor_stored(site, alerting, mailbox, caplog):
    alerting.configure({"smtp_password": "wrong-81"})

    page = page_after_a_test(alerting)

    assert "refused the login" in page
    logged = [record.getMessage() for record in caplog.records if record.name != "mail.log"]
    stored = site.rows(AlertDelivery.outcome)
    assert "wrong-81" not in f"{page} {logged} {stored!r} {site.db.settings!r}"


def test_an_accepted_mail_is_not_repeated_if_the_server_then_hangs_up(alerting, mailbox):
    mailbox.hangs_up_at_quit = True
    alerting.fail_runs(1)

    alerting.send_mail()
    alerting.send_mail()

    assert len(mailbox.mails) == 1


def test_a_silent_server_is_given_up_on(alerting, mailbox, monkeypatch):
    monkeypatch.setattr(smtp, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        alerting.configure({"smtp_port": silent.getsockname()[1]})

        assert "timed out" in page_after_a_test(alerting)


def test_the_webhook_is_posted_to_while_the_mail_server_hangs(site, alerting, mailbox):
    alerting.set_webhook("https://hooks.test/in")
    alerting.fail_runs(1)
    queue.add_due(site.db)
    mailing = Dispatcher(site.db, Lane.EMAIL)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        alerting.configure({"smtp_port": silent.getsockname()[1]})
        mailing.tick()
        with silent.accept()[0]:
            posts = jobs.send_alerts(site.db, ["93.184.216.34"])  # Resolver and transport: mocks.
            assert "ann@lab.test · Waiting to be sent." in alerting.page()
    mailing.stop()

    assert len(posts) == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"smtp_host": "mail.test"}, "address that mail comes from"),
        ({"smtp_from": "a@b.test\nBcc: c@d.test"}, "address that mail comes from"),
        ({"smtp_user": "u"}, "together with"),
        ({"smtp_password": "hunter2"}, "together with"),
        ({"smtp_user": "u", "smtp_password": "hunter2", "smtp_security": "none"}, "unencrypted"),
        ({"smtp_user": "u", "smtp_password": "hunter2é"}, "only ASCII"),
    ],
)
def test_unsafe_or_incomplete_settings_are_refused(given, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        Settings(**given)

    assert "hunter2" not in str(refusal.value)
