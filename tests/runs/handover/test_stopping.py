"""Whatever casts doubt on a model that has taken over gives the experts everything back."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from taskbook import clock
from taskbook.messages.takeover import (
    AuditFailed,
    AuditNeglected,
    NoModelServes,
    NothingSureEnough,
    ServingModelDecayed,
)
from taskbook.services.answers import monitor
from taskbook.tables import Handover, Run, Takeover
from tests.labels.support import import_fact
from tests.runs.handover.support import (
    PAGE,
    enter,
    kept_among,
    queued,
    status,
    stops,
    truth,
    turn_off,
    turn_on,
    work,
)
from tests.support.samples import train_here, wavy_rows
from tests.support.site import words

sqlite_only = pytest.mark.sqlite_only


def contradict(book, records):
    for record in records:
        book.member("ann").label(record, truth(record) + 20)
    work(book)


def test_a_failed_audit_returns_every_record_until_an_admin_turns_it_on_again(taken):
    records = enter(taken, 35)
    audit = queued(taken, records)
    others = kept_among(taken, records)
    contradict(taken, audit[:6])
    assert status(taken).kept == 28

    turn_off(taken)
    turn_on(taken)
    contradict(taken, audit[6:])
    work(taken)

    assert queued(taken, records) == others
    assert stops(taken) == [AuditFailed(errors=7, checked=7, accepted=0.1)]
    assert "wrong in 7 of 7" in taken.site.visitor("admin").read(PAGE)
    assert "since this page was opened" in words(turn_on(taken, failures=0))
    assert not taken.row().policy.take_over

    turn_on(taken)
    work(taken)
    assert kept_among(taken, records) == others
    assert status(taken).audited == 0


@sqlite_only
def test_the_page_follows_a_new_rate_before_the_worker_does(taken):
    enter(taken, 5)
    admin = taken.site.visitor("admin")

    admin.submit(f"{PAGE}/rate", accepted_percent="0.5")

    assert "Taking over is suspended" in admin.read(PAGE)
    assert "If you accept 2 wrong answers in 100, it can answer" in admin.read(PAGE)

    admin.submit(f"{PAGE}/rate", accepted_percent="20")

    assert "4 records must still be put through the model" in admin.read(PAGE)

    work(taken)

    assert "must still be put through" not in admin.read(PAGE)


@sqlite_only
def test_the_audit_follows_a_changed_vote_and_counts_facts_on_kept_records(taken):
    drawn, *others = enter(taken, 5)
    contradict(taken, [drawn])
    assert status(taken).errors == 1

    taken.member("ann").label(drawn, truth(drawn))
    assert (status(taken).audited, status(taken).errors) == (1, 0)

    import_fact(taken, others[0], truth(others[0]) + 20)
    assert (status(taken).audited, status(taken).errors) == (2, 1)

    taken.set_policy(agree_within={"yield": 0.001})
    assert status(taken).errors == 1


@sqlite_only
def test_it_is_suspended_while_no_case_is_sure_enough_and_resumes_by_itself(taken):
    records = enter(taken, 3)

    taken.set_policy(accepted_error=0.01)
    work(taken)
    work(taken)
    assert queued(taken, records) == records
    assert stops(taken) == [NothingSureEnough(run=1)]
    assert "nothing was changed" in words(turn_on(taken))

    taken.set_policy(accepted_error=0.1)
    work(taken)
    assert kept_among(taken, records) == records[1:]


@sqlite_only
def test_a_decayed_model_keeps_nothing(taken):
    records = enter(taken, 3)
    taken.fill([(case, {"yield": truth["yield"] + 9}) for case, truth in wavy_rows(40, seed=1)])

    monitor.refresh(taken.site.db, taken.row().id)
    work(taken)

    assert queued(taken, records) == records
    assert stops(taken) == [ServingModelDecayed(run=1)]


@sqlite_only
def test_a_deleted_model_keeps_nothing_and_a_new_one_routes_the_records_again(taken):
    records = enter(taken, 3)
    with taken.site.db.write() as tx:
        tx.execute(update(Run).values(model_deleted_at=clock.now()))

    work(taken)
    assert queued(taken, records) == records
    assert stops(taken) == [NoModelServes()]

    train_here(taken)
    work(taken)
    assert kept_among(taken, records) == records[1:]
    assert set(taken.site.rows(Handover.run)) == {2}


@sqlite_only
def test_an_audit_that_is_left_undone_suspends_it_until_the_experts_catch_up(taken):
    records = enter(taken, 50)
    audit = queued(taken, records)
    long_ago = clock.now() - timedelta(days=15)
    with taken.site.db.write() as tx:
        tx.execute(update(Takeover).values(on_since=long_ago))
        tx.execute(update(Handover).values(created_at=long_ago))

    work(taken)
    assert queued(taken, records) == records
    assert stops(taken) == [AuditNeglected(waiting=10, days=14)]

    taken.member("ann").label(audit[0], truth(audit[0]))
    work(taken)
    assert status(taken).kept == 40
