"""Whatever keeps a series from being forecast is explained, and can be mended."""

import numpy as np
import pytest

from taskbook.messages.series import (
    DoubledSteps,
    NoDates,
    OtherModelServes,
    StrayDates,
    UndatedReadings,
)
from taskbook.methods import windows
from taskbook.services.books import books
from taskbook.services.jobs.registry import Lane
from taskbook.spec.series import Series
from tests.support import jobs
from tests.support.files import load
from tests.support.series import change_series, forecasts, readings, series_book, trained

LEVELS = np.random.default_rng(0).normal(20, 1, 60)
PAGE = "/books/soil/ask/series"


def page_for(site, name):
    site.visitor(name).get(PAGE)
    jobs.do_ready(site.db, Lane.ANALYSIS)
    return site.visitor(name).get(PAGE).text


@pytest.mark.parametrize("year", ["2204", "2025", "1924"])
def test_a_mistyped_year_is_left_out_and_named(site, year):
    book = load(site, readings(LEVELS).replace("2024-02-10", f"{year}-02-10"), series="level")

    found = forecasts(book)

    assert found.warnings == [StrayDates(count=1)]
    assert [stray.day for stray in found.strays] == [f"{year}-02-10"]
    assert found.missing == 1


@pytest.mark.sqlite_only
def test_a_year_mistyped_into_the_series_itself_is_pointed_out(site):
    file = readings(np.tile(LEVELS, 7)).replace("2025-01-02", "2024-01-02")
    book = load(site, file, series="level")

    assert forecasts(book).warnings == [DoubledSteps(count=1)]
    assert [stray.day for stray in forecasts(book).strays] == ["2024-01-02"]

    change_series(book, average=True)

    assert forecasts(book).warnings == []


def test_the_forecast_goes_on_past_a_mistyped_year_until_it_is_corrected(site):
    right = readings(LEVELS)
    book = trained(load(site, right.replace("2024-02-29", "2204-02-29"), series="level"))
    book.member("vera", "viewer")
    [stray] = forecasts(book).strays

    assert str(forecasts(book).subjects[0].ahead[0].time.date()) == "2024-02-29"
    assert str(stray.record) in page_for(site, "admin")
    assert str(stray.record) not in page_for(site, "vera")

    values = {"day": "2024-02-29", "patient": "P0", "level": 20}
    book.admin.correct({"id": stray.record}, values)

    assert forecasts(book).warnings == []
    assert str(forecasts(book).subjects[0].ahead[0].time.date()) == "2024-03-01"


@pytest.mark.parametrize(
    ("slots", "stray"),
    [
        ([*range(20), *range(400, 410)], []),
        ([*range(20), *range(5000, 5010)], list(range(5000, 5010))),
        ([0, 400, 800], []),
        (list(range(990, 1020)), []),
    ],
    ids=["begun again", "a batch in the future", "always sparse", "running into the future"],
)
def test_only_readings_that_cannot_belong_are_stray(slots, stray):
    slots = np.array(slots)

    assert slots[windows.strays(slots, far=300, fewest=8, today=1000)].tolist() == stray


@pytest.mark.sqlite_only
def test_a_pinned_model_for_other_settings_is_named_and_can_be_replaced(site, taskbook):
    book = trained(series_book(site, LEVELS))
    book.set_policy(pinned=True)
    change_series(book, ahead=2)

    pinned = {"serving": 1, "is_pinned": True}
    assert forecasts(book).why_none == OtherModelServes(**pinned, waiting=None, to_serve=1)

    trained(book)

    assert forecasts(book).why_none == OtherModelServes(**pinned, waiting=2, to_serve=2)
    assert "/training/2/serve" in page_for(site, "admin")

    taskbook("series", "soil", "--unpin")

    assert forecasts(book).run == 2


@pytest.mark.sqlite_only
def test_ask_explains_a_series_model_that_still_serves_after_the_book_has_stopped(site):
    book = trained(series_book(site, LEVELS))
    book.member("vera", "viewer")

    site.visitor("admin").submit(f"{PAGE}/stop")

    page = site.visitor("vera").get("/books/soil/ask")
    assert page.status_code == 200
    assert "stopped forecasting" in page.text


@pytest.fixture
def undated(site):
    return load(site, "\n".join(["level,yield", *(f"{level:.2f},{level:.1f}" for level in LEVELS)]))


@pytest.mark.sqlite_only
def test_a_book_with_no_dates_is_not_made_a_series(site, undated):
    refused = site.visitor("admin").submit(PAGE, {"parameter": "level"})

    assert refused.status_code == 409
    assert (undated.row().series, undated.row().version) == (None, 1)


def test_a_series_with_no_dates_says_so_and_can_go_back_to_its_targets(site, undated):
    series = Series(parameter="level", step="day")
    spec = undated.row().spec
    targets = [series.target_for(spec.parameters[0]), *spec.targets]
    declared = spec.model_copy(update={"targets": targets}).model_dump(mode="json")
    undated.admin.post("/versions", json=declared).raise_for_status()
    with site.db.write() as tx:
        books.store_policy(tx, None, undated.row(), {"series": series})

    assert forecasts(undated).why_none == NoDates()

    site.visitor("admin").submit(f"{PAGE}/stop")

    assert undated.row().spec.targets == spec.targets
    assert undated.counts() == (60, 60)


def test_an_imported_reading_with_no_date_is_not_taken_for_todays(site):
    book = load(site, readings(LEVELS).replace("2024-02-10", ""), series="level")

    assert forecasts(book).warnings == [UndatedReadings(count=1)]
