"""Each series in a book has its own scale, error and interval."""

import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from taskbook.methods import series_scales
from taskbook.model import onnx_export
from taskbook.model.dataset import Dataset
from taskbook.model.run_result import BundleRole
from taskbook.services.datasets import series_windows
from taskbook.services.datasets.readings import SlotRecord, Timeline
from taskbook.services.editing.series_setup import propose_filter
from taskbook.services.insights.series_forecaster import Forecaster
from taskbook.services.jobs.registry import Lane
from taskbook.spec import Spec
from taskbook.spec.series import Series
from taskbook.training import pipeline
from taskbook.training.held_out import HeldOut
from taskbook.training.strategies import strategy_for
from tests.support import jobs
from tests.support.series import forecasts, series_book, trained

SERIES = Series(parameter="level", step="day", period=7, window=8, ahead=3)
KNOWN, DAYS = 150, 350


def timeline(values, first_slot=0):
    records = {place: SlotRecord(place, {}) for place in range(len(values))}
    return Timeline("", first_slot, np.array(values, float), records, len(values))


def made_up():
    random = np.random.default_rng(0)
    days = np.arange(DAYS)
    return {
        "large": 5000 + 400 * np.sin(2 * np.pi * days / 7) + random.normal(0, 200, DAYS),
        "small": 0.5 + random.normal(0, 0.01, DAYS),
        "growing": 10 * 1.01**days * random.normal(1, 0.05, DAYS),
        "smooth trend": 100 + days + random.normal(0, 0.3, DAYS),
        "rare counts": random.poisson(0.4, DAYS),
        "constant": np.full(DAYS, 7.0),
    }


def windows_of(*readings):
    number = {"type": "number", "min": 0, "max": 10_000}
    spec = Spec(parameters=[number | {"key": "level"}], targets=[number | {"key": SERIES.target}])
    timelines = [timeline(values[:KNOWN]) for values in readings]
    data = series_windows.dataset(timelines, SERIES, SERIES.of_windows(spec))
    return Dataset.from_bytes(data.to_bytes())


@pytest.fixture(scope="module")
def result():
    return pipeline.train(windows_of(*made_up().values()), pipeline.TrainingConfig())


@pytest.fixture(scope="module")
def forecaster(result):
    bundles = result.bundles
    return Forecaster(SERIES, bundles[BundleRole.SERVING], bundles[BundleRole.SCORER].model)


def coverage(forecaster, values, history=DAYS):
    """Return the share of later readings inside their intervals, each made from `history` days."""
    held = []
    for day in range(KNOWN, DAYS - SERIES.ahead, SERIES.ahead):
        first = max(day - history, 0)
        outlook = forecaster.outlook(timeline(values[first:day], first))
        held.append(abs(outlook.values - values[day : day + SERIES.ahead]) <= outlook.margins)
    return np.mean(held)


@pytest.mark.parametrize("name", ["large", "small", "growing", "rare counts"])
def test_each_series_interval_holds_about_nine_times_in_ten(forecaster, name):
    assert 0.82 <= coverage(forecaster, made_up()[name]) <= 0.97


def test_a_series_that_the_model_follows_closely_gets_a_narrow_interval(forecaster):
    values = made_up()["smooth trend"]

    assert coverage(forecaster, values) >= 0.85
    assert forecaster.outlook(timeline(values)).margins.max() < 3  # It rises by 7 in a season.


def test_a_new_series_with_one_window_of_readings_has_an_honest_interval(forecaster):
    unlike_any = np.random.default_rng(1).normal(80, 6, DAYS)

    assert 0.82 <= coverage(forecaster, unlike_any, history=SERIES.window) <= 0.99


def test_a_constant_series_is_forecast_exactly(forecaster):
    outlook = forecaster.outlook(timeline(made_up()["constant"]))

    assert outlook.values.tolist() == [7, 7, 7]
    assert outlook.margins.tolist() == [0, 0, 0]


def test_a_change_of_unit_changes_only_the_unit_of_the_forecast(forecaster):
    grams = made_up()["large"]

    in_grams, in_kilos = (forecaster.outlook(timeline(grams / unit)) for unit in (1, 1000))

    assert in_grams.values == pytest.approx(1000 * in_kilos.values)
    assert in_grams.margins == pytest.approx(1000 * in_kilos.margins, rel=1e-4)


def test_an_error_comes_only_from_readings_that_the_twin_never_saw(forecaster):
    first_tested = int(forecaster.bundle.tested_from)
    values = made_up()["large"]

    assert forecaster.outlook(timeline(values[: first_tested + 1])).error is None
    assert forecaster.outlook(timeline(values[: first_tested + 6])).error.readings == 5


def test_a_runs_error_is_that_of_its_twins_forecasts_in_the_readings_units(result, forecaster):
    misses, naive_misses = [], []
    for name in made_up().keys() - {"constant"}:
        line = timeline(made_up()[name][:KNOWN])
        windows = series_windows.cut(line, SERIES)
        is_tested = windows.ends >= forecaster.bundle.tested_from
        tested = windows[is_tested & (windows.ends < KNOWN - SERIES.ahead)]
        scale = series_windows.scales(line, tested, SERIES)
        forecast = series_windows.predict(line, tested, SERIES, forecaster.twin, scale)
        misses += list((forecast - tested.future)[:, -1])
        naive_misses += list((tested.seasonal_naive(SERIES.period) - tested.future)[:, -1])

    score = result.report.scores[SERIES.target]

    assert score.error == pytest.approx(np.sqrt(np.mean(np.square(misses))))
    assert score.by_learner["baseline"] == pytest.approx(np.sqrt(np.mean(np.square(naive_misses))))
    assert max(result.report.diagnostics[SERIES.target].actual) > SERIES.largest_step


def test_a_jump_in_a_quiet_series_counts_in_full_in_the_error():
    values = made_up()["small"]
    values[KNOWN - 1] = 900
    data = windows_of(values)

    shown = strategy_for(data).in_own_units(HeldOut(data, np.zeros_like(data.y)))

    assert data.y.max() == SERIES.largest_step
    assert shown.losses(data.heads[0]).max() == pytest.approx(899.5**2, rel=1e-3)


def test_the_onnx_file_gives_the_forecast_by_the_manuals_recipe(forecaster):
    readings = made_up()["large"]
    session = onnxruntime.InferenceSession(onnx_export.export(forecaster.bundle))
    scale = series_scales.usual_changes(readings, period=7)[-1]
    inputs = {f"day −{lag}": [(readings[-1 - lag] - readings[-1]) / scale] for lag in range(1, 8)}
    inputs["season of the window"] = [str((DAYS - 1) % 7 + 1)]

    [[change]] = session.run(["day +1"], {key: np.array(value) for key, value in inputs.items()})

    tomorrow = forecaster.outlook(timeline(readings)).values[0]
    assert readings[-7] + scale * change == pytest.approx(tomorrow, rel=1e-5)


def test_a_model_of_unscaled_windows_keeps_its_one_width(forecaster):
    rule = forecaster.bundle.split_rule.model_copy(update={"scaled_windows": False})
    unscaled = replace(forecaster, bundle=replace(forecaster.bundle, split_rule=rule))

    large, small = (unscaled.outlook(timeline(made_up()[name])) for name in ("large", "small"))

    assert large.margins.tolist() == small.margins.tolist()


def test_no_scale_depends_on_a_later_reading():
    values = made_up()["large"]
    values[[3, 20, 21]] = np.nan

    whole = series_scales.usual_changes(values, period=7)

    for days in (1, 2, 7, 8, 22, 60):
        assert series_scales.usual_changes(values[:days], 7) == pytest.approx(whole[:days])


@pytest.mark.sqlite_only
def test_a_constant_series_is_forecast_with_no_claim_of_an_interval(site):
    book = trained(series_book(site, np.full(60, 4.0)))
    [subject] = forecasts(book).subjects

    assert subject.why_no_interval.code == "series_never_changed"
    assert book.admin.read("/series")["subjects"][0]["warning"] == str(subject.why_no_interval)
    assert {(step.low, step.value, step.high) for step in subject.ahead} == {(4, 4, 4)}
    site.visitor("admin").get("/books/soil/ask/series")
    jobs.do_ready(site.db, Lane.ANALYSIS)
    assert "2024-03-01 4.00 2024-03-02" in site.visitor("admin").read("/books/soil/ask/series")
    assert "90% interval" not in site.visitor("admin").get("/books/soil/ask/series").text


def test_a_constant_series_has_no_say_in_the_choice_of_filter():
    noisy, constant = timeline(made_up()["small"]), timeline(made_up()["constant"])

    assert propose_filter([constant, noisy], SERIES) == propose_filter([noisy], SERIES)


def test_everyone_sees_each_forecast_and_error_but_only_readers_see_readings(site, taskbook):
    random = np.random.default_rng(0)
    cars, vans = random.normal(1600, 150, 90), random.normal(9, 2, 90)
    vans[-20] = 12.345
    book = trained(series_book(site, cars, vans, [5.0, 6.0]))
    site.visitor("admin").get("/books/soil/ask/series")
    jobs.do_ready(site.db, Lane.ANALYSIS)

    document = book.terminal().read("/series")

    of_cars, of_vans, of_newcomer = document["subjects"]
    assert 100 < of_cars["error"]["model"] < 250
    assert 1 < of_vans["error"]["model"] < 4
    assert 50 < book.admin.read("/runs")["runs"][0]["held_out_error"] < 250
    assert of_vans["warning"] is None
    assert all(0 < step["low"] < 9 < step["high"] < 18 for step in of_vans["ahead"])
    assert (of_newcomer["ahead"], bool(of_newcomer["reason"])) == ([], True)
    assert book.admin.read("/series?subject=p1")["subjects"] == [of_vans]
    # The command's BLAS may have more threads, which add single-precision terms in another order.
    printed = taskbook("series", "soil", "--json").stdout
    assert json.loads(printed, parse_float=lambda text: pytest.approx(float(text))) == document
    assert "12.345" in site.visitor("admin").get("/books/soil/ask/series?subject=P1").text
    for role in ("viewer", "operator"):
        assert book.member(role, role).read("/series") == document
        browser = site.visitor(role)
        for path in ("ask", "ask/file"):
            assert browser.get(f"/books/soil/{path}").url.path == "/books/soil/ask/series"
        page = browser.get("/books/soil/ask/series?subject=P1").text
        assert of_vans["ahead"][0]["time"][:10] in page
        assert "12.345" not in page
