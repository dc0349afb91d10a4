"""A model serves as soon as it is scored, and the slow analyses are added to its report later."""

import json
from unittest import mock

import pytest

from taskbook.errors import Invalid
from taskbook.messages import Verbatim
from taskbook.model.recipe import Recipe
from taskbook.services.jobs import leases
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import follow_ups, runs
from taskbook.tables import Job
from taskbook.training import follow_up
from taskbook.worker import child, executors
from taskbook.worker.dispatch import Dispatcher
from tests.admin.erasure.support import SUBJECT, YIELD, enter, enter_others, patients_book
from tests.support import jobs
from tests.support.erasing import erase
from tests.support.samples import analyse_here, report_of, soil_rows, train_here

sqlite_only = pytest.mark.sqlite_only


@pytest.fixture
def run(book):
    """A run that has just finished, on enough records for a learning curve."""
    book.fill(soil_rows(50))
    return train_here(book)


def waiting(site):
    return site.rows(Job.item_id, Job.kind).count((1, follow_ups.JOB))


def test_a_model_serves_before_its_learning_curve_is_measured(site, book, run):
    admin = site.visitor("admin")
    assert book.admin.read("/runs")["serving"] == run["id"]
    assert run["to_follow"] == ["learning_curve"]
    assert run["progress"]["stage"] == "analyses_wait"
    pages = [f"/books/soil/{path}" for path in ("training", "progress/enough")]
    assert all('id="to-follow"' in admin.get(page).text for page in pages)
    before = report_of(book, run)

    analyse_here(book)

    after = report_of(book, run)
    assert after.learning.points[-1] == before.curve_end
    assert after == before.model_copy(update={"learning": after.learning, "to_follow": []})
    assert book.runs()[0]["progress"] is None
    assert not any('id="to-follow"' in admin.get(page).text for page in pages)


@sqlite_only
def test_analyses_that_were_killed_are_done_again_and_then_no_more(site, book, run):
    jobs.claim_next(site.db, Lane.FOLLOW_UP)
    jobs.let_leases_lapse(site.db)
    with site.db.write() as tx:
        leases.reclaim_lapsed(tx, Lane.FOLLOW_UP)
    jobs.skip_waits(site.db)

    with mock.patch.object(follow_up, "analyse", wraps=follow_up.analyse) as analyse:
        analyse_here(book)
        jobs.do(site.db, follow_ups.JOB, run["id"])

    assert report_of(book, run).learning
    assert analyse.call_count == 1


@sqlite_only
def test_analyses_that_fail_leave_the_model_serving(site, book, run):
    with mock.patch.object(follow_up, "analyse", side_effect=Invalid("No.")):
        analyse_here(book)

    assert book.runs()[0].items() >= {"status": "finished", "to_follow": []}.items()
    assert book.admin.read("/runs")["serving"] == run["id"]
    assert report_of(book, run).follow_up_failure == Verbatim(text="No.")
    assert 'id="follow-up-failure"' in site.visitor("admin").get("/books/soil/training").text


def test_only_the_newest_of_the_runs_that_wait_is_analysed(site, book, run):
    train_here(book)

    assert [listed["to_follow"] for listed in book.runs()] == [["learning_curve"], []]
    assert not waiting(site)


@sqlite_only
def test_the_command_takes_over_a_queued_run_and_leaves_its_analyses_to_a_worker(
    site, book, taskbook
):
    book.fill(soil_rows(50))
    book.admin.call("POST", "/runs", {})

    printed = taskbook("train", "soil", "--json")

    assert json.loads(printed.stdout)["to_follow"] == ["learning_curve"]
    assert [run["status"] for run in book.runs()] == ["finished"]
    assert "Run 1: " in printed.stderr
    assert waiting(site)


@sqlite_only
def test_a_run_is_no_repeat_if_its_recipe_or_its_records_differ(site, book, run):
    def would_repeat(**recipe):
        with site.db.read() as tx:
            return runs.would_repeat(tx, runs.get(tx, book.row(), run["id"]), Recipe(**recipe))

    assert would_repeat()
    assert not would_repeat(recipe="thorough")
    book.fill(soil_rows(1, seed=1))
    assert not would_repeat()


def test_analyses_under_way_store_nothing_once_their_subject_is_erased(site):
    book = patients_book(site)
    enter_others(book, 49)
    enter(book, verdict=YIELD)
    run = train_here(book)
    really_analyse = follow_up.analyse

    def erase_meanwhile(data, recipe, bundle, report, on_progress):
        erase(book, SUBJECT)
        return really_analyse(data, recipe, bundle, report)

    with mock.patch.object(follow_up, "analyse", side_effect=erase_meanwhile) as analyse:
        analyse_here(book)

    assert analyse.called
    assert report_of(book, run).learning is None
    assert report_of(book, run).to_follow == []


class Processes:
    """Stands in for the worker's processes, and notes the kinds of job that each was given."""

    def __init__(self, monkeypatch):
        self.started = []
        self.killed = []
        monkeypatch.setattr(child, "new_pool", self._start)
        monkeypatch.setattr(child, "kill", self.killed.append)
        monkeypatch.setattr(executors, "MOST_RUNS_AT_ONCE", 1)

    def _start(self, settings):
        pool = mock.Mock()
        pool.submit.side_effect = lambda *_: mock.Mock(**{"done.return_value": False})
        self.started.append(pool)
        return pool

    def leases_of(self, position):
        return [call.args[-1] for call in self.started[position].submit.call_args_list]


@sqlite_only
def test_analyses_give_way_to_the_next_run(site, book, run, monkeypatch):
    processes = Processes(monkeypatch)
    dispatcher = Dispatcher(site.db, Lane.TRAINING, Lane.FOLLOW_UP)
    dispatcher.tick()
    assert processes.leases_of(0)[0].kind == follow_ups.JOB

    book.admin.call("POST", "/runs", {})
    dispatcher.tick()

    assert processes.killed == processes.started[:1]
    assert book.runs()[0]["status"] == "running"
    assert waiting(site)


@sqlite_only
def test_a_process_is_kept_only_for_a_job_that_follows_at_once(site, monkeypatch):
    processes = Processes(monkeypatch)
    executor = executors.FreshProcesses(site.db.settings)

    for kind in ("run", follow_ups.JOB):
        lease = leases.Lease(kind, item_id=1, token=kind, requests=1)
        executor.submit(lease)
        executor.release(lease, ended_well=True)
    executor.tidy()

    assert [lease.kind for lease in processes.leases_of(0)] == ["run", follow_ups.JOB]
    assert processes.killed == processes.started
