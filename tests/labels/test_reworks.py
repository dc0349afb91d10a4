"""A change reaches a large book's records in slices, and ends as if it had been instant."""

from contextlib import suppress
from itertools import count
from random import Random

import pytest

from taskbook.services.jobs import queue, slicing
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import matching, reworks
from taskbook.services.runs import schedule
from taskbook.tables import Label, Record, Rework, Verdict, WaitingFact
from tests.labels.support import EXPERTS, add_open_records, send_results, verdict_on
from tests.support import jobs
from tests.support.samples import soil_rows, train_here
from tests.support.site import GRADE, SOIL, new_record


class KilledError(Exception):
    pass


@pytest.fixture
def large(monkeypatch):
    """Have every book count as large: a request leaves all to the job, which starts with one."""
    monkeypatch.setattr(reworks, "FEW_RECORDS", 0)
    monkeypatch.setattr(reworks, "SECONDS_AWAITED", -1)
    monkeypatch.setattr(slicing, "FIRST_SIZE", 1)


def work_until_killed(book):
    """Commit one slice, and die just before committing the next."""
    calls = count(1)

    def die_in_the_second_write(tx):
        if next(calls) == 4:  # A guard is called first and last in each.
            raise KilledError

    with suppress(KilledError):
        reworks.finish(book.site.db.with_guard(die_in_the_second_write), book.row().id)


def let_the_worker_finish(site):
    queue.add_due(site.db)
    jobs.do_ready(site.db, Lane.ANALYSIS)
    assert not site.rows(Rework.id)


def set_rule(book, value):
    book.set_policy(rules={"yield": [{"when": "", "then": str(value)}] if value else []})


def test_pages_say_how_far_a_change_has_come_and_the_worker_goes_on_after_a_kill(site, large):
    book = site.create_book(quorum=2)
    records = add_open_records(book, 3)
    for record in records:
        book.member("ann").label(record, 5)
    ann = book.visitor("ann")

    book.set_policy(quorum=1)
    work_until_killed(book)

    assert [verdict_on(book, record) for record in records].count(5) == 1
    assert "training waits. Everything else goes on. 1 of 3" in ann.read("/books/soil/records")

    let_the_worker_finish(site)

    assert [verdict_on(book, record) for record in records] == [5, 5, 5]
    assert "training waits" not in ann.read("/books/soil/records")
    assert "has been applied to the whole book" in ann.read("/books/soil/rework")


def undo(book, name, record):
    own = [label["id"] for label in book.admin.record(record)["labels"] if label["by"] == name]
    if own:
        book.member(name).delete(f"/records/{record['id']}/labels/{max(own)}").raise_for_status()


def tell_a_story(book, seed, between_steps):
    """Vote, undo and change the settings at random. Return the records."""
    random = Random(seed)
    records = add_open_records(book, 3)
    for _ in range(30):
        record = random.choice(records)
        name = random.choice(EXPERTS)
        match random.choice(["vote", "vote", "vote", "undo", "settings", "settings"]):
            case "vote":
                book.member(name).label(record, random.choice([5, 5, 5, 90, None]))
            case "undo":
                undo(book, name, record)
            case "settings":
                book.set_policy(
                    quorum=random.choice([1, 2, 3, 3]), stop_at_agreement=random.random() < 0.5
                )
        if random.random() < 0.15:
            between_steps(book)
    return records


def outcome(book, records):
    disputed = str(book.admin.read("/disputes"))
    return [(verdict_on(book, record), record["id"] in disputed) for record in records]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("seed", [1, 2])
def test_votes_undos_and_more_changes_half_way_end_as_in_a_small_book(site, request, seed):
    small = site.create_book(slug="small", quorum=3)
    expected = outcome(small, tell_a_story(small, seed, between_steps=lambda book: None))

    request.getfixturevalue("large")
    book = site.create_book(quorum=3)
    records = tell_a_story(book, seed, between_steps=work_until_killed)
    let_the_worker_finish(site)

    assert outcome(book, records) == expected


def test_a_quorum_that_is_lowered_and_raised_again_half_way_settles_only_earlier_votes(site, large):
    book = site.create_book(quorum=3)
    first, second, voted_on_again, voted_on_later = records = add_open_records(book, 4)
    for record in (first, second, voted_on_again):
        book.member("ann").label(record, 5)

    book.set_policy(quorum=1)
    work_until_killed(book)
    book.set_policy(quorum=3)
    book.member("bo").label(voted_on_again, 5)
    book.member("bo").label(voted_on_later, 5)
    let_the_worker_finish(site)

    assert [verdict_on(book, record) for record in records] == [5, 5, 5, None]


def test_rules_that_are_edited_half_way_leave_one_label_of_the_last_on_each_record(
    site, book, large
):
    *_, voted_on = records = add_open_records(book, 4)
    set_rule(book, 1)
    work_until_killed(book)
    set_rule(book, 2)
    work_until_killed(book)
    set_rule(book, 3)
    book.member("ann").label(voted_on, 50)
    let_the_worker_finish(site)

    assert [verdict_on(book, record) for record in records] == [3, 3, 3, 50]
    assert site.rows(Label.retracted).count(False) == 4

    set_rule(book, None)
    let_the_worker_finish(site)

    assert [verdict_on(book, record) for record in records] == [None, None, None, 50]


def test_a_small_book_has_its_rules_labels_when_the_request_returns(site, book, monkeypatch):
    monkeypatch.setattr(reworks, "SECONDS_AWAITED", -1)  # However slow the machine is.
    monkeypatch.setattr(slicing, "FIRST_SIZE", 150)
    add_open_records(book, 200)

    set_rule(book, 7)

    assert site.rows(Verdict.value) == [7] * 200


@pytest.mark.sqlite_only
def test_no_run_is_due_half_way_and_one_asked_for_learns_from_the_whole_change(site, book, large):
    book.fill(soil_rows(32))
    add_open_records(book, 3)
    set_rule(book, 40)
    let_the_worker_finish(site)
    set_rule(book, None)
    work_until_killed(book)

    with site.db.read() as tx:
        assert schedule.must_wait(tx, book.row())

    train_here(book)

    assert len(site.rows(Verdict.record_id)) == 32


def test_a_new_target_opens_every_record_and_dropping_it_half_way_settles_them(site, book, large):
    book.fill(soil_rows(3))
    book.publish(targets=[*SOIL["targets"], GRADE])
    work_until_killed(book)

    assert sorted(site.rows(Record.settled)) == [False, True, True]

    book.publish(targets=SOIL["targets"])
    let_the_worker_finish(site)

    assert site.rows(Record.settled) == [True] * 3


def test_results_that_come_while_the_rest_are_discarded_stay_and_are_matched(site, book, large):
    send_results(book, {"A": 1, "B": 2, "C": 3})
    book.visitor("boss", "admin").submit("/books/soil/records/results/discard")
    work_until_killed(book)
    send_results(book, {"D": 4, "E": 5})
    let_the_worker_finish(site)

    assert sorted(site.rows(WaitingFact.reference)) == ["D", "E"]

    records = [new_record(reference=reference) for reference in "CDE"]
    book.admin.submit(*records)
    matching.match_if_due(site.db, book.row())
    work_until_killed(book)
    let_the_worker_finish(site)

    assert [verdict_on(book, record) for record in records] == [None, 4, 5]
