"""When a book trains, and what happens to a run that is killed or cancelled."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from taskbook.messages.alerts import RunFailed
from taskbook.messages.jobs import LeaseLapsed
from taskbook.services.jobs import leases
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Alert, Run, RunStatus, StoredDataset
from taskbook.worker import checks, scheduler, ticks
from tests.support import jobs
from tests.support.samples import analyse_here, serve_wavy_model, soil_rows
from tests.support.site import eventually, new_record


def tick(book):
    checks.start_due_run(book.site.db, book.row())


def sizes_that_train(book, up_to):
    for row in soil_rows(up_to):
        book.fill([row])
        tick(book)
        with book.site.db.write() as tx:
            tx.execute(update(Run).values(status=RunStatus.CANCELLED))
    return [(run["records"], run["provisional"]) for run in reversed(book.runs())]


def test_a_book_trains_at_both_milestones_and_at_each_quarter_of_growth(book):
    provisional = [(size, True) for size in (25, 32, 40, 50, 63)]

    assert sizes_that_train(book, 95) == [*provisional, (75, False), (94, False)]


@pytest.mark.sqlite_only
def test_a_book_can_wait_for_k(book):
    book.set_policy(train_from="full")

    assert sizes_that_train(book, 76) == [(75, False)]


def test_records_without_a_verdict_start_nothing(book, terminal):
    terminal.submit(*(new_record() for _ in range(100)))

    tick(book)

    assert book.runs() == []
    assert book.admin.post("/runs", json={}).status_code == 409


def test_schedulers_that_tick_together_start_one_run(book):
    book.fill(soil_rows(25))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tick, [book] * 4))

    assert len(book.runs()) == 1


def test_a_killed_run_is_retried_on_the_same_records_while_entry_goes_on(site, book, terminal):
    book.fill(soil_rows(40))
    with scheduler.running(site.db):
        eventually(lambda: site.rows(StoredDataset.run_id))
        [child] = multiprocessing.active_children()
        child.kill()
        book.fill(soil_rows(5, seed=1))
        eventually(lambda: book.runs()[0]["status"] == "finished")

    [run] = book.runs()
    assert run["records"] == 40
    assert site.rows(Run.attempt) == [2]
    assert run["held_out_error"] < 2
    assert 0 <= run["curve"]["e_star"] <= run["curve"]["e0"]


def test_a_run_whose_process_keeps_going_silent_fails_after_three_attempts(site, book):
    book.fill(soil_rows(10))
    book.admin.call("POST", "/runs", {})
    while jobs.claim_next(site.db, Lane.TRAINING):
        jobs.let_leases_lapse(site.db)
        with site.db.write() as tx:
            leases.reclaim_lapsed(tx, Lane.TRAINING)

    assert site.rows(Run.status, Run.attempt) == [(RunStatus.FAILED, 3)]
    assert site.rows(Alert.message) == [RunFailed(run=1, cause=LeaseLapsed(lane="training"))]


def test_cancelling_stops_the_process_and_the_earlier_model_keeps_serving(site, book, monkeypatch):
    # With no analyses, the only child process is the run's.
    monkeypatch.setattr(ticks, "OF_THE_SERVER", [])
    first = serve_wavy_model(book)
    analyse_here(book)
    second = book.admin.call("POST", "/runs", {})
    with scheduler.running(site.db):
        eventually(multiprocessing.active_children)
        book.admin.call("POST", f"/runs/{second['id']}/cancel")
        eventually(lambda: not multiprocessing.active_children())

    assert [run["status"] for run in book.runs()] == ["cancelled", "finished"]
    assert book.admin.read("/runs")["serving"] == first["id"]
