from unittest import mock

import pytest
from sqlalchemy import update

from taskbook.errors import Invalid
from taskbook.messages.alerts import ErasureWaits
from taskbook.messages.schedule import SubjectErased
from taskbook.services.admin.erasure import remains, scrubbing
from taskbook.services.answers import monitor
from taskbook.services.datasets import later_readings
from taskbook.services.jobs import leases
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import attempts, retiring, schedule, serving
from taskbook.tables import Alert, Analysis, Erasure, Run, StoredBundle, StoredHeldAnswers
from taskbook.training import pipeline
from taskbook.worker import housekeeping
from tests.admin.erasure.support import SUBJECT, YIELD, do_training, enter, enter_others
from tests.support import jobs
from tests.support.erasing import erase, found_in, preview
from tests.support.files import load
from tests.support.samples import train_here
from tests.support.sharing import train_once


@pytest.fixture
def trained(book):
    """A book whose run 1 serves, and learnt from the subject."""
    enter_others(book)
    enter(book, verdict=YIELD)
    train_here(book)
    return book


def with_models(site):
    return sorted(set(site.rows(StoredBundle.run_id)))


def serving_id(book):
    return book.admin.read("/runs")["serving"]


def waits(site):
    return [alert for alert in site.rows(Alert.message) if isinstance(alert, ErasureWaits)]


def press(book, button):
    return book.site.visitor("admin").submit(f"/books/soil/records/erasure/{button}")


def test_the_book_trains_at_once_and_the_old_model_serves_until_then(site, trained):
    erase(trained, SUBJECT)

    assert sorted(site.rows(Run.id, Run.reason))[-1] == (2, SubjectErased())
    assert serving_id(trained) == 1
    assert 'id="held-model"' in site.visitor("admin").get("/books/soil/records/erasure").text

    do_training(site)

    assert serving_id(trained) == 2
    assert with_models(site) == [2]
    assert 'id="held-model"' not in site.visitor("admin").get("/books/soil/records/erasure").text


def test_the_new_run_is_not_judged_by_a_model_that_learnt_from_the_subject(site, trained):
    with site.db.write() as tx:
        data = tx.get_one(StoredBundle, (1, "serving")).data
        tx.merge(StoredBundle(run_id=1, role="scorer", data=data))  # As a larger book has.
    erase(trained, SUBJECT)

    with mock.patch.object(attempts, "_finish"), mock.patch.object(pipeline, "train") as train:
        jobs.do_ready(site.db, Lane.TRAINING)

    assert train.call_args.args[1].rival is None


def test_a_model_that_never_saw_the_subject_stays_and_one_that_does_not_serve_goes(site, book):
    enter_others(book)
    train_here(book)
    enter(book, verdict=YIELD)
    train_here(book)
    book.admin.call("POST", "/runs/1/serve")

    erase(book, SUBJECT)

    assert with_models(site) == [1]
    assert serving_id(book) == 1


def test_a_run_resumed_from_the_subjects_weights_goes_too(site, book):
    enter_others(book)
    record = enter(book, verdict=YIELD)
    train_here(book, recipe="kolmogorov")
    site.visitor("admin").submit("/books/soil/records", status="excluded", record=record["id"])
    train_here(book, recipe="kolmogorov", resume=True)

    erase(book, SUBJECT)

    assert site.rows(Run.erasure_id).count(1) == 2
    recipe = book.runs()[0]["recipe"]
    assert (recipe["recipe"], recipe["resume"]) == ("kolmogorov", False)


def test_a_series_loses_the_subjects_windows_and_its_forecast(site):
    lines = [
        f"{plot},2026-01-{day:02},{base + day % 3}"
        for plot, base in ((SUBJECT, YIELD), ("North", 10.5))
        for day in range(1, 32)
    ]
    kinds = {"plot": "subject"}
    book = load(site, "\n".join(["plot,day,level", *lines]), "wells", series="level", kinds=kinds)
    later_readings.state_facts(site.db, book.row().id)
    train_here(book)
    site.visitor("admin").get("/books/wells/ask/series").raise_for_status()
    jobs.do_ready(site.db, Lane.ANALYSIS)
    assert any(SUBJECT in (document or "") for document in site.rows(Analysis.document))

    erase(book, SUBJECT)
    do_training(site)
    scrubbing.scrub(site.db)

    assert with_models(site) == [2]
    assert not found_in(site.db, SUBJECT, YIELD)


def test_a_pinned_model_waits_until_one_press_releases_it(site, trained):
    trained.set_policy(pinned=True)
    erase(trained, SUBJECT)
    do_training(site)
    assert serving_id(trained) == 1
    assert waits(site) == [ErasureWaits(run=1, pinned=True)]

    press(trained, "release").raise_for_status()

    assert serving_id(trained) == 2
    assert with_models(site) == [2]
    assert press(trained, "release").status_code == 409


def test_unpinning_through_the_policy_releases_it_too(site, trained):
    trained.set_policy(pinned=True)
    erase(trained, SUBJECT)
    do_training(site)

    trained.set_policy(pinned=False)
    housekeeping.retire_models(site.db, trained.row())

    assert with_models(site) == [2]


def test_if_training_fails_the_admin_is_told_and_can_delete_the_model(site, trained):
    erase(trained, SUBJECT)
    with mock.patch.object(pipeline, "train", side_effect=Invalid("It diverged.")):
        jobs.do_ready(site.db, Lane.TRAINING)
    housekeeping.retire_models(site.db, trained.row())
    assert serving_id(trained) == 1
    assert waits(site) == [ErasureWaits(run=1, pinned=False)]

    press(trained, "release").raise_for_status()

    assert serving_id(trained) is None
    assert with_models(site) == []


def test_with_too_few_records_left_the_model_goes_and_the_schedule_starts_over(site, book):
    book.fill([({"ph": n / 4, "patient": SUBJECT}, {"yield": n}) for n in range(24)])
    train_here(book)

    erase(book, SUBJECT)

    assert with_models(site) == []
    assert book.admin.post("/answers", json={"values": {"ph": 5}}).status_code == 409
    with site.db.read() as tx:
        assert schedule.next_automatic(tx, book.row()).usable < 24


def test_a_second_erasure_starts_the_replacement_again(site, trained):
    erase(trained, SUBJECT)
    erase(trained, "P0")
    do_training(site)

    assert [run["status"] for run in trained.runs()] == ["finished", "cancelled", "finished"]
    assert trained.runs()[0]["records"] == 23
    assert with_models(site) == [3]


def test_an_unknown_subject_is_refused_and_the_run_under_way_goes_on(book):
    enter_others(book)
    book.admin.call("POST", "/runs", {})

    assert preview(book, "Nobody").status_code == 404

    assert book.runs()[0]["status"] == "queued"


def test_a_run_that_is_training_as_the_subject_goes_stores_nothing(site, book):
    enter_others(book)
    enter(book, verdict=YIELD)
    book.admin.call("POST", "/runs", {})
    lease = jobs.claim_next(site.db, Lane.TRAINING)

    def erase_meanwhile(data, config, _):
        erase(book, SUBJECT)
        return train_once(data, config)

    with mock.patch.object(pipeline, "train", erase_meanwhile):
        leases.perform(site.db, lease)

    assert [run["status"] for run in book.runs()] == ["queued", "cancelled"]
    assert with_models(site) == []


def test_every_page_about_a_deleted_model_opens_and_it_cannot_serve_again(site, trained):
    trained.set_policy(offline_answers=True)
    enter(trained, "Ann", 6.5)  # The monitor would score it by the model of its time.
    erase(trained, SUBJECT)
    do_training(site)
    monitor.refresh(site.db, 1)
    admin = site.visitor("admin")

    for page in ("?run=1", "/model?run=1", "/1/card", "/compare"):
        assert "deleted" in admin.read(f"/books/soil/training{page}"), page
    for page in ("", "/ask", "/training/1/dataset", "/training/recipes", "/progress/stages"):
        assert admin.get(f"/books/soil{page}").status_code == 200, page
    assert admin.get("/books/soil/training/1/model.onnx").status_code == 409
    assert trained.admin.post("/runs/1/serve").status_code == 409
    assert trained.runs()[1]["model_deleted_at"]
    assert site.rows(StoredHeldAnswers.run_id) == [2]
    assert admin.get("/books/soil/progress/takeover").status_code == 200
    assert trained.terminal().get("/model").headers["Taskbook-Run"] == "2"


def test_a_deleted_model_leaves_memory(site, trained):
    trained.admin.call("POST", "/answers", {"values": {"ph": 5}})
    [key] = site.rows(Run.id, Run.created_at)
    assert tuple(key) in serving._bundles
    erase(trained, SUBJECT)
    do_training(site)

    housekeeping.retire_models(site.db, trained.row())
    housekeeping.forget_deleted_models(site.db)

    assert tuple(key) not in serving._bundles


def test_models_left_by_the_first_releases_erasure_are_listed_until_one_press(site, trained):
    with mock.patch.object(retiring, "begin"):
        erase(trained, SUBJECT)
    with site.db.write() as tx:
        tx.execute(update(Erasure).values(models_traced=False))
    train_here(trained)
    with site.db.read() as tx:
        assert [run.id for run in remains.of_book(tx, trained.row()).untraced_runs] == [1]

    press(trained, "earlier").raise_for_status()

    assert with_models(site) == [2]
    with site.db.read() as tx:
        assert remains.of_book(tx, trained.row()).untraced_runs == []
