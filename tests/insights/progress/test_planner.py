import json

import pytest

from taskbook.messages.progress import HoursNotGiven, TooFewExperts
from taskbook.methods.rhythm import DAY, HOUR, WEEK
from taskbook.services.insights.progress import planner, what_if
from taskbook.services.insights.progress.team import NO_CHANGE
from taskbook.spec.staffing import Staffing
from tests.insights.progress.support import FOUR_PARAMETERS, PH, K, days_to_k, outlook_of
from tests.insights.support import viewed
from tests.support.site import SOIL, Book

# A record every six minutes, round the clock.
STAFFING = {"n": 4, "terminals": 1, "idle_minutes": 5, "hours_a_day": 24, "days_a_week": 7}
QUERY = "&".join(f"{name}={value}" for name, value in STAFFING.items())


def test_the_planner_gives_the_published_figures():
    view = planner.view(Staffing(**STAFFING, quorum=3, experts=4))

    assert view.provisional.records == 81
    assert view.provisional.working_hours == pytest.approx(8.1)
    assert view.full.records == K
    assert view.full.working_hours == pytest.approx(47.7)
    assert view.full.wait.seconds == pytest.approx(47.7 * HOUR)
    assert view.full.hours_for_each_expert == pytest.approx(K * 3 / 60 / 4)
    assert view.layer_sizes == [4, 36, 9, 1]


@pytest.mark.sqlite_only
def test_the_page_shows_the_figures(admin):
    assert f"{K} 47.7" in admin.read(f"/planner?{QUERY}")


@pytest.mark.sqlite_only
def test_a_new_book_starts_from_the_planners_staffing(site, admin):
    spec = json.dumps({"parameters": FOUR_PARAMETERS, "targets": SOIL["targets"]})

    admin.submit(f"/new-book?{QUERY}", title="Soil", slug="soil", spec=spec)

    assert Book(site, "soil").row().policy.plan == Staffing(**STAFFING)


def test_working_hours_become_calendar_time_though_a_record_takes_most_of_a_day():
    full = planner.view(Staffing(terminals=1, idle_minutes=420)).full

    assert full.working_hours == pytest.approx(3347, abs=1)
    assert full.wait.seconds == pytest.approx(full.working_hours / 40 * WEEK)


@pytest.mark.sqlite_only
def test_the_months_shown_are_those_of_the_calendar(admin):
    page = admin.read("/planner?terminals=1&idle_minutes=420")

    assert "3,347 19 months" in page


@pytest.mark.sqlite_only
def test_two_experts_get_no_date_under_a_quorum_of_three(admin):
    page = admin.read("/planner?experts=2&quorum=3&expert_hours_a_week=")

    assert "This team has no date" in page
    assert str(TooFewExperts(experts=2, votes=3)) in page


@pytest.mark.sqlite_only
@pytest.mark.parametrize(("hours", "days"), [(None, 3417 / (10 * 40 * 60 / 22 / 7)), (10, 398.65)])
def test_the_planner_and_the_book_made_from_it_give_one_date(site, admin, hours, days):
    plan = Staffing(n=8, terminals=10, label_seconds=600, expert_hours_a_week=hours)
    query = f"n=8&terminals=10&label_seconds=600&expert_hours_a_week={hours or ''}"
    parameters = [PH | {"key": key} for key in "abcdefgh"]
    spec = json.dumps({"parameters": parameters, "targets": SOIL["targets"]})
    admin.submit(f"/new-book?{query}", title="Soil", slug="soil", spec=spec)
    book = Book(site, "soil")

    forecast = outlook_of(book).full

    as_it_is = viewed(book, what_if.view, NO_CHANGE, None).aim.wait()
    assert planner.view(plan).full.wait.seconds / DAY == pytest.approx(days)
    assert days_to_k(book) == pytest.approx(days, abs=0.01)
    assert as_it_is.seconds / DAY == pytest.approx(days)
    assert (forecast.bottleneck == HoursNotGiven()) == (hours is None)
    for path in (f"/planner?{query}", "/books/soil/progress"):
        assert ("would have to label for" in admin.read(path)) == (hours is None)
    for path in (f"/planner?{query}", "/books/soil/progress", "/books/soil/progress/what-if"):
        assert str(forecast.bottleneck) in admin.read(path)


@pytest.mark.sqlite_only
def test_the_admin_gives_the_experts_hours_later_and_can_take_them_back(book, admin):
    path = "/books/soil/progress/staffing"
    assert "has no staffing" in admin.read(path)

    admin.submit(path, STAFFING | {"expert_hours_a_week": "0,5"})
    outlook_of(book)
    assert days_to_k(book) == pytest.approx(K / 30 * 7, abs=0.01)

    assert admin.submit(path, {"expert_hours_a_week": "169"}).status_code == 422
    assert book.row().policy.plan.expert_hours_a_week == 0.5

    admin.submit(f"{path}/remove")
    assert outlook_of(book).full.expected is None
