"""Who is emailed what, through a mail server on loopback."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.tables import AlertDelivery, AlertRecipient, Book, Job
from tests.support import jobs

PUBLIC = "93.184.216.34"  # Only a mock resolver gives it, and only to a mock transport.


@pytest.mark.sqlite_only
def test_an_alert_is_emailed_once_with_a_link_to_its_book(alerting, mailbox):
    alerting.configure({"public_url": "https://books.test/"})
    alerting.fail_runs(1, 1)

    alerting.send_mail()
    alerting.send_mail()

    [mail] = mailbox.mails
    assert "Run 1 failed." in mail["Subject"]
    assert f"https://books.test{alerting.path}" in mail.get_content()
    assert "ann@lab.test · The mail server accepted it." in alerting.page()


def test_a_bad_address_neither_stops_nor_repeats_the_others(site, alerting, mailbox):
    alerting.press("addresses", addresses="a-gone@lab.test; busy@lab.test\nzed@lab.test")
    mailbox.refusals = {"a-gone@lab.test": "550 No such user", "busy@lab.test": "451 Later"}
    alerting.fail_runs(1)

    alerting.send_mail()
    assert 'answered 451, "Later". It will be tried again.' in alerting.page()
    mailbox.refusals = {}
    alerting.send_mail()

    assert mailbox.recipients == ["ann@lab.test", "busy@lab.test", "zed@lab.test"]
    assert 'answered 550, "No such user".' in alerting.page()
    assert site.rows(Job.kind) == []


@pytest.mark.sqlite_only
def test_a_failing_webhook_does_not_repeat_the_mail(site, alerting, mailbox):
    alerting.set_webhook("https://hooks.test/in")
    alerting.fail_runs(1)

    posts = []
    for status in (500, 500, 200, 200):
        alerting.send_mail()
        posts += jobs.send_alerts(site.db, [PUBLIC], status)

    assert (len(posts), len(mailbox.mails)) == (3, 1)


def test_a_burst_comes_as_ten_mails_and_then_one_with_the_rest(site, alerting, mailbox):
    alerting.fail_runs(*range(1, 16))
    alerting.send_mail()
    assert len(mailbox.mails) == 10
    assert alerting.page().count("waits to go with others") == 5

    with site.db.write() as tx:
        tx.execute(update(AlertDelivery).values(due_at=clock.now() - timedelta(seconds=1)))
    alerting.send_mail()

    [rest] = mailbox.mails[10:]
    assert rest["Subject"].endswith(": 5 alerts")
    assert all(f"Run {run} failed" in rest.get_content() for run in range(11, 16))
    assert set(site.rows(AlertDelivery.unsent)) == {False}


@pytest.mark.sqlite_only
def test_a_removed_address_is_not_sent_what_waited_even_if_it_is_added_again(alerting, mailbox):
    mailbox.refusals = {"ann@lab.test": "451 Later"}
    alerting.fail_runs(1)
    alerting.send_mail()
    mailbox.refusals = {}

    alerting.press("addresses/remove", address="ann@lab.test")
    alerting.press("addresses", addresses="ann@lab.test")
    alerting.send_mail()

    assert mailbox.mails == []
    assert "the address was removed" in alerting.page()


@pytest.mark.sqlite_only
def test_a_title_stays_text_in_the_subject(site, alerting, mailbox):
    with site.db.write() as tx:
        tx.execute(update(Book).values(title="Почва\r\nBcc: x@y.test =?utf-8?q?=0AX:_1?="))
    alerting.fail_runs(1)

    alerting.send_mail()

    [mail] = mailbox.mails
    assert mail["Subject"].startswith("Почва Bcc: x@y.test = ?utf-8?q?=0AX:_1?=: Run 1")
    assert (mail["Bcc"], mail["X"]) == (None, None)
    assert "http" not in mail.get_content()  # The server does not know its address.


@pytest.mark.sqlite_only
def test_a_bad_list_is_refused_whole_and_a_repeat_adds_nothing(site, alerting, mailbox):
    too_many = " ".join(f"p{number}@lab.test" for number in range(20))

    assert '"bob" is not an email address' in alerting.press("addresses", addresses="c@d.test bob")
    assert "at most 20 addresses" in alerting.press("addresses", addresses=too_many)
    assert "too long" in alerting.press("addresses", addresses="a" * 20_000)
    assert "Already on the list" in alerting.press("addresses", addresses="ANN@lab.test")
    assert site.rows(AlertRecipient.address) == ["ann@lab.test"]


@pytest.mark.sqlite_only
def test_with_no_smtp_settings_the_page_and_each_alert_say_so(site, alerting):
    alerting.press("addresses", addresses="ann@lab.test")
    alerting.fail_runs(1)

    alerting.send_mail()

    assert "This server has no SMTP settings, so it sends no email." in alerting.page()
    assert "ann@lab.test · Not sent: this server has no SMTP settings." in alerting.page()
    assert "No test was sent" in alerting.press("test", channel="email")
    assert site.rows(Job.kind) == []


def test_a_test_says_what_happened_at_each_address_and_is_not_retried(site, alerting, mailbox):
    alerting.press("addresses", addresses="busy@lab.test")
    mailbox.refusals = {"busy@lab.test": "451 Later"}

    alerting.press("test", channel="email")
    assert "The test has no result yet" in alerting.press("test", channel="email")
    alerting.send_mail()

    assert mailbox.recipients == ["ann@lab.test"]
    assert "The mail server accepted it." in alerting.page()
    assert 'answered 451, "Later".' in alerting.page()
    assert site.rows(Job.kind) == []


@pytest.mark.sqlite_only
def test_tests_are_limited_and_do_not_use_up_the_room_for_alerts(alerting, mailbox):
    for _ in range(10):
        alerting.press("test", channel="email")
        alerting.send_mail()

    assert "the limit is 10 an hour" in alerting.press("test", channel="email")
    alerting.fail_runs(1)
    alerting.send_mail()
    assert len(mailbox.mails) == 11
