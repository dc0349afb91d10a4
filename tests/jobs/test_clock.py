"""Nothing waits for a time that a wrong clock left behind, and no job suffers by its setting."""

from datetime import datetime, timedelta

import pytest
from apscheduler.schedulers import base

from taskbook import clock
from taskbook.errors import Unavailable
from taskbook.messages import Verbatim
from taskbook.messages.alerts import MilestoneReached
from taskbook.services.admin import rewinding
from taskbook.services.books import terminals
from taskbook.services.events import alerts
from taskbook.services.insights.progress.report import Outlook
from taskbook.services.jobs import analyses, leases, queue, workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels.queue import CLAIM_LASTS
from taskbook.tables import Book, Claim, Job
from taskbook.worker import checks, scheduler
from tests.events.test_webhooks import PUBLIC
from tests.jobs.support import dispatcher_here, set_clock, work_until_done
from tests.support import jobs
from tests.support.site import eventually, new_record

AHEAD = timedelta(days=400)
RIGHT = timedelta()


@pytest.mark.parametrize("error", [AHEAD, -AHEAD], ids=["forward", "back"])
def test_ticks_go_on_when_the_clock_is_set(monkeypatch, error):
    class SchedulersClock(datetime):
        @classmethod
        def now(cls, zone):
            return clock.now()

    monkeypatch.setattr(base, "datetime", SchedulersClock)
    monkeypatch.setattr(scheduler, "SECONDS_BETWEEN_LOOKS_AT_THE_CLOCK", 0.02)
    times = []
    with scheduler.ticking([(lambda: times.append(clock.now()), 0.02)]):
        eventually(lambda: times)
        set_clock(monkeypatch, error)
        times.clear()

        eventually(lambda: len(times) > 2, seconds=30)


def test_a_job_queued_under_a_clock_that_was_ahead_starts_at_once(site, retitling, monkeypatch):
    set_clock(monkeypatch, AHEAD)
    with site.db.write() as tx:
        queue.start_afresh(tx, "retitle", 1)
    set_clock(monkeypatch, RIGHT)

    work_until_done(site, dispatcher_here(site.db))

    assert site.rows(Book.title) == ["Soil!"]


@pytest.mark.sqlite_only
def test_a_wait_for_a_retry_is_not_taken_for_a_wrong_clock(site, retitling, monkeypatch):
    monkeypatch.setattr(leases, "RESUME_AFTER", [timedelta(hours=1)])
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)
    with site.db.write() as tx:
        leases.interrupt(tx, lease, Unavailable("Down."))
    before = site.rows(Job.ready_at, Job.lease_token)

    dispatcher_here(site.db).tick()

    assert site.rows(Job.ready_at, Job.lease_token) == before


@pytest.mark.sqlite_only
def test_a_dead_workers_lease_lasts_no_longer_for_a_clock_set_back(site, retitling, monkeypatch):
    jobs.claim_next(site.db, Lane.ANALYSIS)
    set_clock(monkeypatch, -AHEAD)

    dispatcher_here(site.db).tick()

    assert site.rows(Job.lease_until)[0] <= clock.now() + leases.DURATION


@pytest.mark.sqlite_only
def test_a_clock_set_forward_takes_no_job_from_its_holder(site, retitling, monkeypatch):
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)
    other = dispatcher_here(site.db)
    set_clock(monkeypatch, AHEAD)

    other.tick()

    assert site.rows(Job.lease_token) == [lease.token]


@pytest.mark.sqlite_only
def test_a_forecast_and_a_workers_report_from_the_future_do_not_count(site, book, monkeypatch):
    set_clock(monkeypatch, AHEAD)
    checks.refresh_outlook(site.db, book.row())
    workers.report(site.db, Verbatim(text="here"), None)

    set_clock(monkeypatch, RIGHT)

    with site.db.read() as tx:
        assert analyses.is_stale(tx, book.row(), Outlook)
        assert workers.alive(tx) == []


def test_alerts_and_claims_from_the_future_are_pulled_back(site, book, terminal, monkeypatch):
    terminal.submit(new_record())
    site.visitor("admin").submit("/books/soil/progress/webhook", url="https://hooks.test/in")
    set_clock(monkeypatch, AHEAD)
    book.visitor("ann").read("/books/soil/label")
    with site.db.write() as tx:
        alerts.add(tx, 1, MilestoneReached(records=25, model="full"))
    set_clock(monkeypatch, RIGHT)

    rewinding.pull_back(site.db)

    assert len(jobs.send_alerts(site.db, [PUBLIC])) == 1
    assert site.rows(Claim.expires_at)[0] <= clock.now() + CLAIM_LASTS


def test_what_was_ended_under_a_clock_that_was_ahead_stays_ended(site, book, monkeypatch):
    admin = site.visitor("admin")
    cookies = dict(admin.cookies)
    with site.db.write() as tx:
        invitation = terminals.add_with_invitation(tx, None, book.row(), "North")
    set_clock(monkeypatch, timedelta(hours=5))
    admin.submit("/sign-out")
    with site.db.write() as tx:
        terminals.invite(tx, None, invitation.terminal)

    set_clock(monkeypatch, RIGHT)

    thief = site.visitor()
    thief.cookies.update(cookies)
    assert thief.get("/account").url.path == "/sign-in"
    with site.db.read() as tx:
        assert terminals.invitation_of(tx, book.row(), invitation.code) is None
