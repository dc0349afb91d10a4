"""Every kind of job is claimed, fenced and retried in the same way."""

import time
from concurrent.futures import ThreadPoolExecutor

from taskbook import clock
from taskbook.errors import Invalid
from taskbook.messages import Verbatim
from taskbook.messages.jobs import DaskWorkerLost, LeaseLapsed
from taskbook.services.jobs import leases, queue
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Analysis, Book, Import, ImportStatus, Job
from taskbook.worker.dispatch import Dispatcher
from tests.jobs.support import ask_again
from tests.support import jobs
from tests.support.site import eventually

CSV = b"ph,kind,yield\n5.5,clay,43\n7.25,sand,44.5\n"


def reclaim(db, lane):
    jobs.let_leases_lapse(db)
    with db.write() as tx:
        leases.reclaim_lapsed(tx, lane)


def test_of_workers_that_claim_a_job_together_one_gets_it(site, retitling):
    with ThreadPoolExecutor(4) as pool:
        claimed = list(pool.map(lambda _: jobs.claim_next(site.db, Lane.ANALYSIS), range(4)))

    assert len(list(filter(None, claimed))) == 1


def test_a_job_asked_for_twice_while_it_waits_runs_once(site, retitling):
    ask_again(site)

    jobs.do_ready(site.db, Lane.ANALYSIS)

    assert site.rows(Book.title) == ["Soil!"]
    assert site.rows(Job.kind) == []


def test_a_job_asked_for_while_it_runs_runs_again(site, retitling):
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)
    ask_again(site)
    leases.perform(site.db, lease)

    jobs.do_ready(site.db, Lane.ANALYSIS)

    assert site.rows(Book.title) == ["Soil!!"]


def test_a_process_presumed_dead_commits_nothing_after_its_successor(site, retitling):
    def be_overtaken():
        retitling.first = lambda: None
        reclaim(site.db, Lane.ANALYSIS)
        jobs.do_ready(site.db, Lane.ANALYSIS)

    retitling.first = be_overtaken

    leases.perform(site.db, jobs.claim_next(site.db, Lane.ANALYSIS))

    assert site.rows(Book.title) == ["Soil!"]


def test_a_cancelled_job_commits_nothing_even_if_it_is_asked_for_anew(site, retitling):
    def be_cancelled():
        with site.db.write() as tx:
            queue.cancel(tx, "retitle", 1)
        ask_again(site)
        assert jobs.claim_next(site.db, Lane.ANALYSIS)

    retitling.first = be_cancelled

    leases.perform(site.db, jobs.claim_next(site.db, Lane.ANALYSIS))

    assert site.rows(Book.title) == ["Soil"]


def test_a_second_process_under_one_lease_does_no_work(site, retitling):
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)
    retitling.first = lambda: leases.perform(site.db, lease)
    leases.perform(site.db, lease)
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)

    leases.perform(site.db, lease)

    assert site.rows(Book.title) == ["Soil"]
    assert retitling.failures == [DaskWorkerLost()]


def test_a_refusal_is_not_retried(site, retitling):
    def refuse():
        raise Invalid("No.")

    retitling.first = refuse

    leases.perform(site.db, jobs.claim_next(site.db, Lane.ANALYSIS))

    assert retitling.failures == [Verbatim(text="No.")]
    assert site.rows(Job.kind) == []


def test_a_job_handed_back_by_stopping_workers_never_runs_out_of_tries(site, retitling):
    for _ in range(5):
        lease = jobs.claim_next(site.db, Lane.ANALYSIS)
        with site.db.write() as tx:
            leases.hand_back(tx, lease)

    jobs.do_ready(site.db, Lane.ANALYSIS)

    assert site.rows(Book.title) == ["Soil!"]


def test_a_renewal_that_waits_behind_a_long_write_counts_from_when_it_gets_through(site, retitling):
    lease = jobs.claim_next(site.db, Lane.ANALYSIS)

    def renew():
        with site.db.write() as tx:
            leases.renew(tx, lease)

    with ThreadPoolExecutor(1) as pool, site.db.write() as tx:
        leases.renew(tx, lease)
        renewal = pool.submit(renew)
        time.sleep(0.3)
        write_ended = clock.now()
    renewal.result()

    assert site.rows(Job.lease_until)[0] >= write_ended + leases.DURATION


def upload(site):
    site.visitor("admin").submit("/books/soil/records/imports", files={"file": ("a.csv", CSV)})


def test_an_import_whose_worker_vanished_is_taken_up_by_another(site, book):
    upload(site)
    jobs.claim_next(site.db, Lane.IMPORT)
    other = Dispatcher(site.db, Lane.IMPORT)
    try:
        other.tick()
        assert site.rows(Import.status) == [ImportStatus.READING]

        jobs.let_leases_lapse(site.db)
        eventually(lambda: other.tick() or not site.rows(Job.kind))
    finally:
        other.stop()

    assert site.rows(Import.status) == [ImportStatus.PREVIEWED]


def test_an_import_that_kills_every_worker_fails_in_the_end(site, book):
    upload(site)
    tries = 0
    while jobs.claim_next(site.db, Lane.IMPORT):
        tries += 1
        reclaim(site.db, Lane.IMPORT)
        jobs.skip_waits(site.db)

    assert tries == 3
    assert site.rows(Import.status, Import.messages) == [
        (ImportStatus.FAILED, [LeaseLapsed(lane="import")])
    ]


def test_an_analysis_that_fails_keeps_its_last_result_and_says_why(site, book):
    jobs.do(site.db, "health", 1)
    with site.db.write() as tx:
        queue.add(tx, "health", 1)
        leases.fail(tx, leases.claim(tx, "health", 1), Verbatim(text="No room."), may_retry=False)

    assert site.rows(Analysis.document) != [None]
    assert "No room." in site.visitor("admin").read("/books/soil/records/health")
