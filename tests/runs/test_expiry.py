"""Old models and datasets make room, and nothing that is left leads to them."""

import re

import pytest
from sqlalchemy import update

from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import expiry, overview
from taskbook.tables import LargeValue, Run, StoredBundle, StoredDataset
from tests.admin.erasure.support import SUBJECT, YIELD, enter, enter_others, patients_book
from tests.support import jobs
from tests.support.erasing import erase, found_in
from tests.support.samples import train_here

TRAINING = "/books/soil/training"


@pytest.fixture
def book(site, monkeypatch):
    monkeypatch.setattr(expiry, "RECENT_MODELS", 1)
    book = patients_book(site)
    enter_others(book)
    return book


def train(book, times):
    for _ in range(times):
        train_here(book)


def with_models(site):
    return sorted(set(site.rows(StoredBundle.run_id)))


def test_an_old_run_keeps_its_report_and_no_link_leads_to_what_it_lost(site, book, monkeypatch):
    train(book, times=3)

    assert with_models(site) == sorted(site.rows(StoredDataset.run_id)) == [2, 3]
    assert len(site.rows(LargeValue.id)) == 2
    newest, _, oldest = book.runs()
    assert (newest["model_deleted_for"], oldest["model_deleted_for"]) == (None, "age")
    assert oldest["held_out_error"] == newest["held_out_error"]
    assert "to make room" in book.admin.post("/runs/1/serve").text
    assert [run["id"] for run in book.admin.read("/runs?limit=1&before=3")["runs"]] == [2]

    monkeypatch.setattr(overview, "RUNS_A_PAGE", 2)
    admin = site.visitor("admin")
    assert "dataset were deleted, to make room" in admin.read(f"{TRAINING}?run=1")
    assert "It made room" in admin.read(f"{TRAINING}/model?run=1")
    for path in (TRAINING, f"{TRAINING}/compare"):
        [older] = re.findall(r'href="([^"]+)">Older runs', admin.get(path).text)
        page = admin.get(older.replace("&amp;", "&")).text
        assert "Run 1" in page
        for link in set(re.findall(rf'href="({TRAINING}[^"]*(?:run=1|/1/)[^"]*)"', page)):
            admin.get(link.replace("&amp;", "&")).raise_for_status()


@pytest.mark.sqlite_only
def test_the_pinned_model_and_the_one_to_resume_from_stay(site, book):
    train_here(book)
    book.admin.call("POST", "/runs/1/serve?pinned=true")
    train_here(book, recipe="kolmogorov")

    train(book, times=2)

    assert with_models(site) == [1, 2, 4]


def test_models_of_an_earlier_release_stay_until_an_admin_agrees(site, book):
    train(book, times=2)
    with site.db.write() as tx:
        tx.execute(update(Run).values(spared=True))
    train_here(book)
    admin = site.visitor("admin")
    assert with_models(site) == [1, 2, 3]
    assert re.search(r"1 older run .* frees [\d.]+ kB", admin.read(TRAINING))

    for _ in range(2):
        admin.submit(f"{TRAINING}/old-models/delete").raise_for_status()
        jobs.do_ready(site.db, Lane.ANALYSIS)

    assert with_models(site) == [2, 3]
    assert 'id="spared"' not in admin.get(TRAINING).text


@pytest.mark.sqlite_only
def test_an_erasure_reaches_an_expired_runs_report_and_the_run_that_resumed_it(site, book):
    record = enter(book, verdict=YIELD)
    train_here(book, recipe="kolmogorov")
    site.visitor("admin").submit("/books/soil/records", status="excluded", record=record["id"])
    train_here(book, recipe="kolmogorov", resume=True)
    train(book, times=2)
    assert 1 not in site.rows(StoredDataset.run_id)

    erase(book, SUBJECT)

    assert sorted(site.rows(Run.id, Run.erasure_id)) == [(1, 1), (2, 1), (3, None), (4, None)]
    assert with_models(site) == [3, 4]
    assert dict(site.rows(Run.id, Run.report))[1]["diagnostics"] == {}
    assert not found_in(site.db, YIELD)
