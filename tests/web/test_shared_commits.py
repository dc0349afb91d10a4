from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from taskbook import clock
from taskbook.db import engines
from taskbook.errors import Unavailable
from taskbook.services.records import intake
from taskbook.services.transfer import sync
from taskbook.tables import Record, Terminal
from tests.support.site import eventually, new_record


def test_waiting_posts_share_a_commit_and_one_that_fails_takes_no_other_with_it(
    site, book, monkeypatch
):
    in_both_books = new_record()
    records_by_sender = {
        book.terminal(): new_record(),
        book.terminal(): in_both_books,
        site.create_book(slug="other").terminal(): in_both_books,
        book.terminal(): new_record(subject="trouble"),
    }
    group_sizes = []
    all_queued = Event()
    really_submit = intake.submit

    def submit_late_and_fail_on_a_subject(tx, deliveries):
        group_sizes.append(len(deliveries))
        all_queued.wait()
        receipts = really_submit(tx, deliveries)
        if any(delivery.batch.records[0].subject for delivery in deliveries):
            raise RuntimeError
        return receipts

    monkeypatch.setattr(intake, "submit", submit_late_and_fail_on_a_subject)
    commits = site.app.state.intake
    posts = []
    with ThreadPoolExecutor(len(records_by_sender)) as pool:
        for sender, record in records_by_sender.items():
            posts.append(pool.submit(sender.post, "/records", json={"records": [record]}))
            eventually(lambda: group_sizes and len(commits._waiting) == len(posts) - 1)
        all_queued.set()

    assert group_sizes[:2] == [1, 3]
    assert [post.result().status_code for post in posts] == [200, 200, 200, 500]
    assert site.rows(Record.subject) == [None] * 3


def call(**more):
    return {"sent_at": clock.now().isoformat(), "waiting": 0, "known_versions": [1]} | more


def test_contacts_that_share_a_commit_each_get_their_own_news(site, book, monkeypatch):
    other = site.create_book(slug="other", title="Other", replies=True)
    terminals = [book.terminal("A"), other.terminal("B"), book.terminal("C"), other.terminal("D")]
    sent = [[new_record() for _ in range(count)] for count in (1, 2, 21, 3)]
    for terminal, records in zip(terminals, sent, strict=True):
        terminal.submit(*records)
    group_sizes = []
    all_queued = Event()
    really_note = sync.note_contacts

    def note_late(tx, contacts):
        group_sizes.append(len(contacts))
        all_queued.wait()
        really_note(tx, contacts)

    monkeypatch.setattr(sync, "note_contacts", note_late)
    waiting = site.app.state.contacts._waiting
    calls = []
    with ThreadPoolExecutor(len(terminals)) as pool:
        for number, terminal in enumerate(terminals):
            calls.append(pool.submit(terminal.call, "POST", "/contact", call(waiting=number)))
            eventually(lambda: group_sizes and len(waiting) == len(calls) - 1)
        all_queued.set()
    heard = [called.result() for called in calls]

    def ids(records):
        return [record["id"] for record in records]

    assert group_sizes == [1, 3]
    assert [news["title"] for news in heard] == ["Soil", "Other", "Soil", "Other"]
    assert [ids(news["records"]) for news in heard] == [ids(own)[::-1][:20] for own in sent]
    assert set(ids(heard[1]["history"]["records"])) == set(ids(sent[1]))
    assert set(ids(heard[3]["history"]["records"])) == set(ids(sent[3]))
    assert dict(site.rows(Terminal.name, Terminal.waiting)) == {"A": 0, "B": 1, "C": 2, "D": 3}


@pytest.mark.sqlite_only
def test_on_a_full_disk_a_contact_gets_its_news_but_a_sign_out_is_not_acknowledged(
    site, terminal, monkeypatch
):
    def find_no_room(tx, contacts):
        raise Unavailable(engines.FULL)

    monkeypatch.setattr(sync, "note_contacts", find_no_room)

    assert terminal.call("POST", "/contact", call())["title"] == "Soil"
    assert terminal.post("/contact", json=call(signed_out=["proof"])).status_code == 503
