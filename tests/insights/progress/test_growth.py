from datetime import UTC, datetime, timedelta
from uuid import uuid4

import numpy as np
import pytest

from taskbook import clock
from taskbook.services.insights.progress import timestamps
from taskbook.tables import Alert
from tests.insights.progress.support import days_ago, enter, outlook_of
from tests.insights.support import viewed
from tests.transfer.support import Team, batch

DATED = [{"key": "seen", "type": "date", "required": False}]


@pytest.fixture
def team(site):
    return Team(site, context=DATED)


def dated(rows, *days):
    return [row | {"seen": days_ago(ago)[:10]} for row, ago in zip(rows, days, strict=True)]


def counts_at(book, *days):
    """Return the charted records and usable records, as of each number of days ago."""
    growth = outlook_of(book).growth
    moments = [clock.now() - timedelta(days=ago) for ago in days]
    positions = np.searchsorted(growth.times, moments) - 1
    return [(growth.records[position], growth.usable[position]) for position in positions]


def test_imported_rows_and_their_verdicts_are_charted_by_their_dates_but_give_no_pace(team):
    team.load(dated(batch(30), *range(300, 0, -10)))

    assert counts_at(team.book, 295, 155, 5) == [(1, 1), (15, 15), (30, 30)]
    outlook = outlook_of(team.book)
    assert outlook.paces == []
    assert outlook.flow.entry_rate == 0
    assert outlook.flow.verdict_rate == 0


@pytest.mark.sqlite_only
def test_a_row_with_no_date_or_a_future_one_is_charted_when_it_was_imported(team):
    team.load([*dated(batch(2), 50, -50), batch(1, first=3)[0] | {"seen": ""}])

    assert counts_at(team.book, 1, -1) == [(1, 1), (3, 3)]


@pytest.mark.sqlite_only
def test_a_later_verdict_on_an_imported_row_is_charted_when_it_was_given(team, monkeypatch):
    first, second = dated(batch(2), 50, 40)
    team.load([first, second | {"yield": ""}])
    monkeypatch.setattr(timestamps, "SAME_MOMENT", 0.002)
    team.label(1, 7)

    assert counts_at(team.book, 1, -1) == [(2, 1), (2, 2)]


@pytest.mark.sqlite_only
def test_an_old_submission_is_charted_when_it_was_sent_and_its_verdict_shows_no_pace(team):
    [row] = dated(batch(1), 50)
    team.load([row | {"_id": 1, "_uuid": uuid4(), "_submission_time": days_ago(20)[:19]}])

    assert counts_at(team.book, -1, 19) == [(1, 1), (1, 1)]
    first_charted = outlook_of(team.book).growth.times[0]
    assert (clock.now() - first_charted).days == 20
    verdicts = viewed(team.book, timestamps.of_verdicts, clock.now())
    assert not verdicts.was_awaited.any()


@pytest.mark.sqlite_only
def test_a_fresh_import_of_dated_rows_is_no_growing_backlog(site, team):
    team.load([row | {"yield": ""} for row in dated(batch(41), 90, *[2] * 40)])

    outlook_of(team.book)

    assert site.rows(Alert.kind) == []


@pytest.mark.sqlite_only
def test_years_of_history_do_not_blur_the_last_days(team):
    team.load([batch(1)[0] | {"seen": datetime(1990, 1, 1, tzinfo=UTC).date()}])
    enter(team.book.terminal("Phone"), a_day=2)

    assert counts_at(team.book, 7.25, 2.25) == [(7, 1), (17, 1)]
