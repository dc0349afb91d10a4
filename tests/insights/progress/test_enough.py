"""The two pages of progress that need a trained model: how much is enough, and the stages."""

from datetime import datetime, timedelta

import pytest

from taskbook import clock
from taskbook.services.insights.progress import enough, stages
from taskbook.services.runs import schedule
from tests.insights.progress.support import outlook_of
from tests.insights.support import viewed
from tests.support.samples import analyse_here, soil_rows, train_here

pytestmark = pytest.mark.sqlite_only

ENOUGH = "/books/soil/progress/enough"


@pytest.fixture
def trained(site):
    """A book whose yields have noise of about 1."""
    book = site.create_book()
    book.fill(soil_rows(300))
    train_here(book)
    analyse_here(book)
    return book


def with_goal(book, admin, amount):
    page = admin.submit(ENOUGH, {"kind": "within", "target": "yield", "amount": amount})
    assert 'id="chart-learning"' in page.text
    return viewed(book, enough.view)


def test_a_goal_well_above_the_noise_is_met(trained, admin):
    view = with_goal(trained, admin, 3)

    # Nine in ten of a normal noise of 1 are within 1.645.
    assert view.judged.today == pytest.approx(1.645, rel=0.15)
    assert "Your goal is met Your goal: yield within 3, 9 times in 10." in admin.read(
        "/books/soil/progress"
    )
    assert outlook_of(trained).goal.is_reached


def test_a_goal_that_is_met_by_less_than_the_noise_is_only_probably_met(trained, admin):
    today = viewed(trained, enough.view).shown.today

    with_goal(trained, admin, round(1.01 * today, 4))

    assert "Your goal is probably met" in admin.read("/books/soil/progress")


def test_a_goal_below_the_noise_is_out_of_reach_and_the_headline_says_what_might_help(
    trained, admin
):
    with_goal(trained, admin, 0.2)

    page = admin.read("/books/soil/progress")
    assert "More records will not reach your goal" in page
    assert "add it as a parameter" in page
    assert outlook_of(trained).goal is None


def test_a_goal_a_little_below_todays_error_takes_more_cycles(trained, admin):
    band = viewed(trained, enough.view).shown.band

    view = with_goal(trained, admin, round(band.likely(3000), 4))

    after_the_cycles = 300 * schedule.GROWTH**view.cycles_left
    assert after_the_cycles / schedule.GROWTH < view.needed.likely <= after_the_cycles
    assert outlook_of(trained).goal.records == view.needed.likely
    assert f"about {round(view.needed.likely, -2):,} usable records in all" in admin.read(ENOUGH)
    assert (
        f"{round(view.needed.likely - 300, -2):,} more usable records to your goal"
        in admin.read("/books/soil/progress")
    )


def test_the_headline_what_if_and_the_api_give_a_goal_one_date(trained, admin):
    assert trained.admin.read("/goal") == {"standing": None, "records": None, "forecast": None}
    band = viewed(trained, enough.view).shown.band
    to_go = with_goal(trained, admin, round(band.likely(3000), 4)).records_to_go
    # At 100 votes an hour, these hours settle the records in ten weeks.
    trained.set_policy(
        plan={"terminals": 500, "expert_hours_a_week": to_go / 1000, "label_seconds": 36}
    )

    outlook_of(trained)

    goal = trained.admin.read("/goal")
    date = datetime.fromisoformat(goal["forecast"]["p50"])
    assert (goal["standing"], goal["records"]) == ("ahead", 300 + to_go)
    assert (date - clock.now()) / timedelta(weeks=1) == pytest.approx(10, abs=0.01)
    page = admin.read("/books/soil/progress")
    assert "By the plan, about 2 months to your goal" in page
    assert f"{goal['records']:,} records – {date:%d %b %Y}" in page
    assert '"Your goal"' in admin.get("/books/soil/progress").text.partition('id="chart-growth"')[2]
    what_if = admin.read("/books/soil/progress/what-if")
    assert f"As things are {goal['records']:,} 2 months, on {date:%d %b %Y}" in what_if

    with_goal(trained, admin, 3)
    assert trained.admin.read("/goal") == {"standing": "met", "records": None, "forecast": None}


def test_a_goal_that_a_program_sets_as_an_error_is_judged_until_another_replaces_it(trained, admin):
    trained.admin.call("PATCH", "/policy", {"goal_error": 3})
    assert "Your goal is met Your goal: a typical error of 3" in admin.read(ENOUGH)

    with_goal(trained, admin, 0.2)
    assert trained.row().policy.goal_error is None

    admin.submit(ENOUGH, {"kind": "none"})
    assert viewed(trained, enough.view).goal is None


def test_the_stages_show_the_finished_cycle_and_the_one_under_way(trained, admin):
    outlook_of(trained)
    trained.admin.call("POST", "/runs", {})

    view = viewed(trained, stages.view)

    assert [cycle.run.records for cycle in view.cycles] == [300]
    assert view.under_way is not None
    assert 'id="chart-stages"' in admin.get("/books/soil/progress/stages").text
