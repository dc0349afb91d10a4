"""The two pages of progress that need a trained model: how much is enough, and the stages."""

import pytest

from taskbook.services.insights.progress import enough, stages
from taskbook.services.runs import schedule
from tests.insights.progress.support import outlook_of
from tests.insights.support import viewed
from tests.support.samples import analyse_here, soil_rows, train_here

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def trained(site):
    """A book whose yields have noise of about 1."""
    book = site.create_book()
    book.fill(soil_rows(300))
    train_here(book)
    analyse_here(book)
    return book


def with_goal(book, admin, error):
    page = admin.submit("/books/soil/settings", goal_error=error, then="enough")
    assert 'id="chart-learning"' in page.text
    return viewed(book, enough.view)


def test_a_goal_above_the_noise_is_met(trained, admin):
    view = with_goal(trained, admin, 3)

    assert view.has_enough
    assert outlook_of(trained).goal.is_reached


def test_a_goal_below_the_noise_is_out_of_reach(trained, admin):
    view = with_goal(trained, admin, 0.2)

    assert view.needed.likely is None
    assert view.extrapolation.furthest.error > 0.2
    assert outlook_of(trained).goal is None


def test_a_goal_a_little_below_todays_error_takes_more_cycles(trained, admin):
    curve = viewed(trained, enough.view).extrapolation.curve

    view = with_goal(trained, admin, curve.likely(450))

    assert not view.has_enough
    after_the_cycles = 300 * schedule.GROWTH**view.cycles_left
    assert after_the_cycles / schedule.GROWTH < view.needed.likely <= after_the_cycles
    assert outlook_of(trained).goal.records == view.needed.likely
    assert f"{view.needed.likely:,}" in admin.read("/books/soil/progress/enough")


def test_the_stages_show_the_finished_cycle_and_the_one_under_way(trained, admin):
    outlook_of(trained)
    trained.admin.call("POST", "/runs", {})

    view = viewed(trained, stages.view)

    assert [cycle.run.records for cycle in view.cycles] == [300]
    assert view.under_way is not None
    assert 'id="chart-stages"' in admin.get("/books/soil/progress/stages").text
