from datetime import timedelta

import pytest
from sqlalchemy import update

from taskbook.messages.progress import LabellingIsBottleneck, Stalled, TooFewExperts
from taskbook.methods.rhythm import DAY
from taskbook.services.insights.progress import what_if
from taskbook.services.insights.progress.team import NO_CHANGE, TeamChange
from taskbook.services.insights.progress.what_if import Aim, Deadline, FewerParameters, Scenario
from taskbook.tables import Record, User
from tests.insights.progress.support import (
    K,
    days_ago,
    days_to_k,
    enter,
    label,
    outlook_of,
    steady_times,
)
from tests.insights.support import viewed
from tests.support.site import new_record

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def lagging(book, terminal):
    """A book with 200 records at 20 a day, of which one expert has settled 50 at 5 a day."""
    label(book, enter(terminal, a_day=20), a_day=5)
    outlook_of(book)
    return book


def in_days(book, days):
    return book.row().calendar.today() + timedelta(days)


def deadline_in(book, days):
    return viewed(book, what_if.view, NO_CHANGE, in_days(book, days)).deadline


def test_when_experts_lag_another_expert_helps_and_another_terminal_does_not(lagging):
    scenarios = viewed(lagging, what_if.view, NO_CHANGE, None).scenarios

    days = scenarios[Scenario.AS_IT_IS].seconds / DAY
    assert days == pytest.approx((K - 50) / 5, rel=0.05)
    assert scenarios[Scenario.TERMINAL_MORE].seconds / DAY == days
    assert scenarios[Scenario.EXPERT_MORE].seconds / DAY == pytest.approx(days / 2, rel=0.02)
    assert scenarios[Scenario.EXPERT_FEWER].why_no_date == TooFewExperts(experts=0, votes=1)


def test_a_near_date_takes_the_fewest_people_who_meet_it_or_fewer_parameters(lagging, admin):
    deadline = deadline_in(lagging, 10)

    view = viewed(lagging, what_if.view, NO_CHANGE, None)
    experts = deadline.more_people.experts
    assert deadline.more_people.terminals == 1
    assert view.date_of(view.aim.wait(TeamChange(1, experts))).date() <= in_days(lagging, 10)
    assert view.date_of(view.aim.wait(TeamChange(1, experts - 1))).date() > in_days(lagging, 10)
    assert deadline.fewer_parameters == FewerParameters(dropped=2, k=75)
    page = admin.read(f"/books/soil/progress/what-if?by={in_days(lagging, 10)}")
    assert f"1 more terminal and {experts} more experts" in page


def test_a_far_date_takes_nothing_and_today_is_too_late(lagging):
    assert deadline_in(lagging, 100) == Deadline(is_on_course=True)
    assert deadline_in(lagging, 0) == Deadline(has_passed=True)


def test_no_team_meets_a_date_that_is_nearer_than_the_results(book, terminal):
    label(book, enter(terminal, a_day=20), a_day=20, since=6, source="fact")
    outlook_of(book)

    assert deadline_in(book, 3).more_people is None
    assert deadline_in(book, 6).more_people.terminals > 0


def test_with_no_pace_and_no_staffing_there_is_nothing_to_work_from(book, admin):
    outlook_of(book)

    assert viewed(book, what_if.view, NO_CHANGE, None) is None
    assert "give the book's staffing" in admin.read("/books/soil/progress/what-if")


def test_the_boxes_are_kept_when_one_is_refused(lagging, admin):
    response = admin.get("/books/soil/progress/what-if?terminals=1,5&experts=−٢")

    assert response.status_code == 422
    assert 'value="−٢"' in response.text


def imported_backlog(book, terminal, count=500):
    """Return records that came at once, 30 days ago, and are no terminal's pace."""
    records = [new_record(entered_at=days_ago(30)) for _ in range(count)]
    terminal.submit(*records)
    with book.site.db.write() as tx:
        tx.execute(update(Record).values(timed=False, received_at=Record.entered_at))
    return records


def vote(expert, records, a_day, since=10, until=0, value=1):
    labels = [
        {"record": record["id"], "target": "yield", "value": value, "labelled_at": time}
        for record, time in zip(records, steady_times(a_day, since, until), strict=False)
    ]
    expert.call("POST", "/labels", {"labels": labels})


def days_by_scenario(book):
    outlook_of(book)
    scenarios = viewed(book, what_if.view, NO_CHANGE, None).scenarios
    return {scenario: wait.seconds / DAY for scenario, wait in scenarios.items()}


def test_a_backlog_sets_the_date_though_labelling_outruns_entry(book, terminal, admin):
    records = imported_backlog(book, terminal)
    enter(terminal, a_day=10)
    vote(book.member("ann"), records[::2], a_day=9)
    vote(book.member("bob"), records[1::2], a_day=9)

    days = days_by_scenario(book)

    assert days[Scenario.AS_IT_IS] == pytest.approx((K - 180) / 18, rel=0.03)
    assert days[Scenario.AS_IT_IS] == pytest.approx(days_to_k(book), abs=0.01)
    assert days[Scenario.EXPERT_MORE] == pytest.approx((K - 180) / 27, rel=0.03)
    page = admin.read("/books/soil/progress/what-if")
    assert str(LabellingIsBottleneck(waiting=420)) in page
    assert "keep up" not in page
    assert "0 seconds after entry" not in admin.read("/books/soil/progress")


def test_stalled_labelling_is_never_on_course(book, terminal, admin):
    vote(book.member("ann"), imported_backlog(book, terminal), a_day=5, since=25, until=15)
    enter(terminal, a_day=10)

    reason = outlook_of(book).full.why_no_date

    assert isinstance(reason, Stalled)
    assert not deadline_in(book, 1000).is_on_course
    page = admin.read(f"/books/soil/progress/what-if?by={in_days(book, 1000)}")
    assert f"{reason} The book is not on course" in page


def test_two_voters_under_a_quorum_of_three_have_no_date_until_a_third_joins(book, terminal):
    book.set_policy(quorum=3)
    records = enter(terminal, a_day=10)
    vote(book.member("ann"), records, a_day=4)
    vote(book.member("bob"), records, a_day=4)

    assert outlook_of(book).full.why_no_date == TooFewExperts(experts=2, votes=3)
    assert deadline_in(book, 1000).more_people == TeamChange(experts=1)


def test_the_slower_seat_sets_the_pace_and_disputes_are_not_usable(book, terminal):
    book.set_policy(quorum=2)
    records = enter(terminal, a_day=20)
    vote(book.member("ann"), records, a_day=15)
    slow = book.member("bob")
    vote(slow, records[:40], a_day=5, until=2)
    vote(slow, records[40:], a_day=5, since=2, value=90)

    days = days_by_scenario(book)

    assert days[Scenario.AS_IT_IS] == pytest.approx((K - 40) / (5 * 0.8), rel=0.05)


def test_facts_that_never_come_are_not_waited_for(book, terminal, admin):
    records = enter(terminal, a_day=20)
    label(book, records[::2], a_day=10, since=8, source="fact")

    days = days_by_scenario(book)

    assert days[Scenario.AS_IT_IS] == pytest.approx((K - 80) / 10, rel=0.05)
    assert days[Scenario.TERMINAL_MORE] == pytest.approx(2 + (K - 100) / 20, rel=0.05)
    assert Scenario.EXPERT_MORE not in days
    assert "never get one" in admin.read("/books/soil/progress")


def test_rare_votes_are_not_taken_to_keep_up(book, terminal):
    vote(book.member("ann"), enter(terminal, a_day=2, since=80), a_day=0.25, since=80)

    assert days_by_scenario(book)[Scenario.AS_IT_IS] == pytest.approx((K - 20) * 4, rel=0.1)


def test_an_expert_who_has_stopped_or_lost_the_role_no_longer_counts(book, terminal):
    records = enter(terminal, a_day=30)
    vote(book.member("ann"), records[::3], a_day=5)
    vote(book.member("bob"), records[1::3], a_day=5, until=5)
    vote(book.member("cy"), records[2::3], a_day=5)
    with book.site.db.write() as tx:
        tx.execute(update(User).filter_by(name="cy").values(disabled=True))

    assert days_by_scenario(book)[Scenario.AS_IT_IS] == pytest.approx((K - 125) / 5, rel=0.05)


def test_a_goals_records_take_the_place_of_k_and_hold_only_for_todays_parameters(lagging):
    aim = Aim(outlook_of(lagging).flow, n=4, goal_records=150)

    assert aim.wait().seconds / DAY == pytest.approx(100 / 5, rel=0.05)
    assert not aim.allows(TeamChange(parameters=-1))
