"""A series book: its windows, their facts, and its forecast."""

import csv
from datetime import date

import numpy as np
import pytest

from taskbook.methods import filters
from taskbook.model.report import LearnerName
from taskbook.services.datasets import datasets
from taskbook.training.strategies import strategy_for
from tests.support.samples import report_of, train_here
from tests.support.series import FIRST_DAY, change_series, forecasts, readings, series_book
from tests.support.site import Book

FIRST_SLOT = (FIRST_DAY - date(1970, 1, 1)).days


def frozen(book):
    with book.site.db.read() as tx:
        return datasets.freeze(tx, book.row())


def test_later_readings_are_the_facts_and_n_follows_the_window(site):
    steady = np.arange(30.0)
    with_a_gap = np.where(steady == 20, np.nan, steady)

    book = series_book(site, steady, with_a_gap, window=7, ahead=2, filter="none")

    assert book.counts() == (59, 22 + 20)
    assert book.admin.read("/accumulation")["n"] == 7
    assert "Nothing waits" in book.visitor("ann").read("/books/soil/label")

    change_series(book, overlap=False)

    assert book.counts() == (59, 4 + 3)
    assert len(frozen(book)) == 4 + 3


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", filters.FILTERS)
def test_no_filter_or_window_sees_the_future(site, name):
    level = np.random.default_rng(0).uniform(40, 60, 60)
    level[[30, 38]] = np.nan
    jumping_on_day_39 = np.concatenate([level[:39], level[39:] + 15])

    plain = frozen(series_book(site, level, slug="a", filter=name, ahead=3))
    jumping = frozen(series_book(site, jumping_on_day_39, slug="b", filter=name, ahead=3))

    before = plain.time < FIRST_SLOT + 39
    assert np.array_equal(plain.x[before], jumping.x[before])
    assert not np.array_equal(plain.y[before], jumping.y[before], equal_nan=True)
    [split] = strategy_for(plain).splits
    assert plain.time[split.train].max() + 3 <= plain.time[split.test].min()


@pytest.fixture
def weekly(site):
    """A trained book whose newest six weeks are all exactly alike."""
    week = np.array([5.0, 9, 2, 7, 7, 1, 4])
    noise = np.concatenate([np.random.default_rng(0).normal(0, 1, 70), np.zeros(42)])
    book = series_book(site, 20 + np.tile(week, 16) + noise, ahead=2)
    train_here(book)
    return book


@pytest.mark.sqlite_only
def test_a_forecast_falls_back_on_the_last_season_where_the_network_loses(weekly):
    [subject] = forecasts(weekly).subjects

    assert report_of(weekly, weekly.runs()[0]).winner == LearnerName.BASELINE
    assert [step.value for step in subject.ahead] == [25, 29]


@pytest.mark.sqlite_only
def test_a_series_model_answers_no_case(weekly):
    assert weekly.admin.post("/answers", json={"values": {}}).status_code == 409


@pytest.mark.sqlite_only
def test_a_model_does_not_forecast_under_other_settings(weekly):
    assert forecasts(weekly).run == 1

    change_series(weekly, filter="wavelet")

    assert forecasts(weekly).run is None
    assert forecasts(weekly).subjects[0].ahead == []


@pytest.mark.sqlite_only
def test_the_commands_import_train_and_forecast_a_series(db, taskbook, tmp_path):
    (tmp_path / "levels.csv").write_text(readings(np.arange(60.0) + 10))
    taskbook("import", "levels", "levels.csv", "--series", "level")
    taskbook("train", "levels")

    first, *_ = csv.DictReader(taskbook("series", "levels").stdout.splitlines())

    assert first["time"].startswith("2024-03-01")
    assert float(first["value"]) == pytest.approx(70, abs=0.1)


@pytest.mark.sqlite_only
def test_a_series_can_be_trained_before_any_worker_has_seen_it(site, taskbook, tmp_path):
    (tmp_path / "levels.csv").write_text(readings(np.arange(60.0) + 10))
    taskbook("import", "levels", "levels.csv", "--series", "level")

    run = Book(site, "levels").admin.call("POST", "/runs", {})

    assert run["records"] > 40
