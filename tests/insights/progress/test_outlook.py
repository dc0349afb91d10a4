from datetime import timedelta

import pytest

from taskbook import clock
from taskbook.messages.alerts import BacklogGrowing, MilestoneReached, TerminalSilent
from taskbook.messages.progress import (
    Activity,
    EntryIsBottleneck,
    LabellingIsBottleneck,
    NoVerdictsYet,
    ResultsAreBottleneck,
    Stalled,
    TooLittleHistory,
)
from taskbook.services.insights.progress import outlook, overview, track_record
from taskbook.services.insights.progress.report import TerminalState
from taskbook.tables import Alert, Analysis
from tests.insights.progress.support import K, api_forecast, days_to_k, enter, label, outlook_of
from tests.insights.support import viewed


def alerts_of(site, kind):
    return [message for message in site.rows(Alert.message) if isinstance(message, kind)]


def test_when_experts_keep_up_entry_sets_the_date(site, book, terminal, admin):
    label(book, enter(terminal, a_day=20), a_day=20)

    bottleneck = outlook_of(book).full.bottleneck

    assert days_to_k(book) == pytest.approx((K - 200) / 20, rel=0.03)
    assert isinstance(bottleneck, EntryIsBottleneck)
    assert bottleneck.records_a_day == pytest.approx(20, rel=0.03)
    assert str(bottleneck) in admin.read("/books/soil/progress")
    assert alerts_of(site, BacklogGrowing) == []


def test_when_experts_lag_they_set_the_date_and_the_admin_is_alerted(site, book, terminal):
    label(book, enter(terminal, a_day=20), a_day=5)

    assert outlook_of(book).full.bottleneck == LabellingIsBottleneck(waiting=150)
    assert days_to_k(book) == pytest.approx((K - 50) / 5, rel=0.05)
    assert [alert.waiting for alert in alerts_of(site, BacklogGrowing)] == [150]


def test_the_delay_of_late_facts_is_added(book, terminal):
    label(book, enter(terminal, a_day=20), a_day=20, since=6, source="fact")

    outlook_of(book)

    assert days_to_k(book) == pytest.approx((K - 200) / 20 + 4, rel=0.03)


@pytest.mark.sqlite_only
def test_results_that_lag_are_told_from_experts_that_lag(book, terminal):
    label(book, enter(terminal, a_day=20), a_day=5, source="fact")

    assert outlook_of(book).full.bottleneck == ResultsAreBottleneck(waiting=150)


@pytest.mark.sqlite_only
def test_with_no_verdicts_the_date_comes_with_a_caveat(book, terminal):
    enter(terminal, a_day=20)

    assert outlook_of(book).full.bottleneck == NoVerdictsYet(waiting=200)


@pytest.mark.sqlite_only
def test_k1_is_the_time_of_entry_shared_among_the_parameters(book, terminal):
    enter(terminal, a_day=2)

    assert outlook_of(book).k1 == 60 / 4


def test_a_revoked_terminal_no_longer_counts_and_a_silent_one_is_reported_once(
    site, book, terminal
):
    quiet = book.terminal("Quiet")
    lost = book.terminal("Lost")
    enter(terminal, a_day=10)
    enter(quiet, a_day=10, until=5)
    enter(lost, a_day=10)
    book.admin.call("DELETE", f"/terminals/{lost.id}")

    outlook_of(book)
    paces = outlook_of(book).paces

    assert {pace.id: pace.state for pace in paces} == {
        terminal.id: TerminalState.ACTIVE,
        quiet.id: TerminalState.SILENT,
        lost.id: TerminalState.REVOKED,
    }
    assert days_to_k(book) == pytest.approx((K - 250) / 10, rel=0.03)
    assert [alert.terminal for alert in alerts_of(site, TerminalSilent)] == [quiet.id]


@pytest.mark.sqlite_only
def test_a_long_break_months_ago_does_not_hide_a_silence(site, book, terminal):
    enter(terminal, a_day=1, since=160, until=150)
    enter(terminal, a_day=1, since=100, until=11)

    outlook_of(book)

    assert [alert.terminal for alert in alerts_of(site, TerminalSilent)] == [terminal.id]


def test_a_stall_is_stored_as_a_code_and_given_by_the_api_as_a_sentence(site, book, terminal):
    enter(terminal, a_day=10, since=20, until=9)

    reason = outlook_of(book).full.why_no_date

    assert reason == Stalled(activity=Activity.ENTRY, days=9)
    assert str(reason) not in site.rows(Analysis.document)[0]
    assert api_forecast(book) == {
        "formula": None,
        "p10": None,
        "p50": None,
        "p90": None,
        "reason": "Entry has stalled: nothing for 9 days.",
    }


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("fact_targets", "activity"), [([], Activity.LABELLING), (["yield"], Activity.RESULTS)]
)
def test_stalled_verdicts_leave_no_date_though_entry_goes_on(
    book, terminal, fact_targets, activity
):
    label(book, enter(terminal, a_day=10, since=20), a_day=10, since=20, until=12)
    book.set_policy(fact_targets=fact_targets)

    assert outlook_of(book).full.why_no_date == Stalled(activity=activity, days=12)


@pytest.mark.sqlite_only
def test_a_few_records_give_no_date(book, terminal):
    enter(terminal, a_day=1, since=3)

    assert outlook_of(book).full.why_no_date == TooLittleHistory()


def test_past_forecasts_are_kept_six_hours_apart_and_judged_once_k_is_reached(
    site, book, terminal, admin
):
    label(book, enter(terminal, a_day=50), a_day=50)
    with site.db.write() as tx:
        for days in (6, 5.9, 4, 2):
            past = outlook.compute(tx, book.row(), clock.now() - timedelta(days))
            track_record.keep(tx, book.row().id, past)

    outlook_of(book)

    kept = viewed(book, overview.view).track_record
    assert len(kept.forecasts) == 3
    assert kept.held == 3
    assert 'id="chart-past"' in admin.get("/books/soil/progress").text
    assert api_forecast(book) is None
    assert {alert.records for alert in alerts_of(site, MilestoneReached)} == {81, K}
