"""An outage of the database is no fault of a job's, unless the job brings it about."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from taskbook.db import engines
from taskbook.errors import Unavailable
from taskbook.services.jobs import leases
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Book, Job
from tests.jobs.support import dispatcher_here, work_until_done
from tests.support import jobs


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr(leases, "RESUME_AFTER", [timedelta()] * len(leases.RESUME_AFTER))


@contextmanager
def shut(postgres, db):
    """Refuse connections to this test's database alone, which is quicker than a restart."""
    name = db.settings.database_url.rpartition("/")[2]
    db.close()
    postgres._execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    yield
    postgres._execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def meeting_outages(count):
    outages = [Unavailable(engines.FULL) for _ in range(count)]

    def meet_one():
        if outages:
            raise outages.pop()

    return meet_one


def test_a_job_outlasts_more_outages_than_it_has_tries(site, retitling, no_waits):
    retitling.first = meeting_outages(4)

    work_until_done(site, dispatcher_here(site.db))

    assert site.rows(Book.title) == ["Soil!"]
    assert retitling.failures == []


@pytest.mark.sqlite_only
def test_a_job_that_fills_the_disk_each_time_fails_in_the_end_and_says_so(
    site, retitling, no_waits
):
    retitling.first = meeting_outages(100)

    work_until_done(site, dispatcher_here(site.db))

    [cause] = retitling.failures
    assert (
        str(cause)
        == f"The database failed under it 13 times, so it may be the cause. {engines.FULL}"
    )


@pytest.mark.postgresql_only
def test_a_lease_that_ran_out_while_the_database_was_down_stays_with_its_holder(
    site, retitling, postgres
):
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)
    jobs.let_leases_lapse(site.db)
    other = dispatcher_here(site.db)
    with shut(postgres, site.db), pytest.raises(Unavailable):
        other.tick()

    other.tick()

    assert site.rows(Job.lease_token, Job.failures) == [(lease.token, 0)]
