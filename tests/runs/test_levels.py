"""E* is shown only where a run's curve supports it, and always beside the validation error."""

import numpy as np
import pytest

from taskbook.methods import convergence
from taskbook.services.insights.progress import stages
from taskbook.tables import Run
from taskbook.web.charts import progress as charts
from tests.insights.progress.support import outlook_of
from tests.insights.support import viewed
from tests.support.samples import train_here
from tests.support.site import GRADE

pytestmark = pytest.mark.sqlite_only

RUNS = "/books/soil/training"


@pytest.fixture
def noisy(site):
    """A trained book whose grades are mere chance."""
    random = np.random.default_rng(0)
    keys = ["a", "b", "c", "d"]
    parameters = [{"key": key, "type": "number", "min": 0, "max": 1} for key in keys]
    book = site.create_book(parameters=parameters, targets=[GRADE])
    cases = [dict(zip(keys, row, strict=True)) for row in random.random((80, 4)).tolist()]
    book.fill([(case, {"grade": str(random.choice(["poor", "good"]))}) for case in cases])
    train_here(book)
    outlook_of(book)
    return book


@pytest.fixture
def admin(site):
    return site.visitor("admin")


def curve_of(book):
    return book.admin.call("GET", "/runs")["runs"][0]["curve"]


def staircase_of(book):
    traces = charts.stages(viewed(book, stages.view))["stages"]["traces"]
    return {trace["name"]: trace["y"] for trace in traces}


def test_a_model_of_noise_shows_no_level(noisy, admin):
    curve = curve_of(noisy)

    assert curve["validation"] > 0.9
    assert (curve["level"], curve["doubt"]) == (None, "no_fall")
    assert "E*" not in admin.get(RUNS).text
    assert "Level L" not in staircase_of(noisy)
    [why] = viewed(noisy, stages.view).without_a_level
    assert why in admin.read(RUNS)
    assert why in admin.read("/books/soil/progress/stages")


def test_a_stored_curve_that_settles_shows_its_level_and_validation_error(site, noisy, admin):
    t = np.linspace(0, 6, 20)
    errors = convergence.ErrorCurve(1, 0.321, 1).at(t)
    with site.db.write() as tx:
        run = tx.query(Run).one()
        run.report = run.report | {
            "points": np.column_stack([t, errors, np.maximum(errors, 0.456)]).tolist(),
            "cycle_seconds": 1,
            "curve": vars(convergence.fit(t, errors)),
        }

    assert curve_of(noisy)["level"] == pytest.approx(0.321, abs=1e-4)
    assert staircase_of(noisy)["Level L"] == pytest.approx([0.321, 0.321], abs=1e-4)
    for page in (admin.read(RUNS), admin.read("/books/soil/progress/stages")):
        assert "0.321" in page
        assert "0.456" in page
