import pytest

from taskbook.services.insights.progress import overview
from tests.insights.progress.support import K, days_to_k, enter, outlook_of
from tests.insights.support import viewed

pytestmark = pytest.mark.sqlite_only

# 240 records a day.
STAFFING = {"terminals": 1, "idle_minutes": 5, "hours_a_day": 24, "days_a_week": 7}


def test_the_staffing_gives_the_date_until_there_is_a_pace(book, terminal):
    book.set_policy(plan=STAFFING | {"label_seconds": 1})
    outlook_of(book)
    assert viewed(book, overview.view).forecast.by_plan
    assert days_to_k(book) == pytest.approx(K / 240, rel=0.01)

    enter(terminal, a_day=5)
    outlook_of(book)

    assert not viewed(book, overview.view).forecast.by_plan


def test_the_staffing_does_not_hide_a_stall(book, terminal, admin):
    book.set_policy(plan=STAFFING)
    enter(terminal, a_day=10, since=20, until=9)

    reason = outlook_of(book).full.why_no_date

    assert viewed(book, overview.view).forecast.expected is None
    assert str(reason) in admin.read("/books/soil/progress")


def test_the_idle_times_are_the_busiest_terminals_unless_another_is_asked_for(book, terminal):
    slow = book.terminal("Slow")
    enter(terminal, a_day=5)
    enter(slow, a_day=2)
    outlook_of(book)

    assert viewed(book, overview.view).idler.id == terminal.id
    assert viewed(book, overview.view, slow.id).idler.id == slow.id
