"""Alerts a book's admins to what its outlook shows."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from sqlalchemy.orm import Session

from taskbook.clock import Calendar
from taskbook.messages.alerts import AlertMessage, BacklogGrowing, MilestoneReached, TerminalSilent
from taskbook.services.books import kept
from taskbook.services.events import alerts
from taskbook.services.insights.progress.report import NO_TERMINAL, Outlook, TerminalState
from taskbook.tables import Book, Record

WEEK = timedelta(days=7)
NOTABLE_BACKLOG = 20


def raise_alerts(tx: Session, book: Book, outlook: Outlook) -> None:
    """Raise each alert that the outlook calls for, unless its cause has raised it before."""
    newly_kept = kept.count_out_of_backlog(tx, book, Record.entered_at > outlook.computed_at - WEEK)
    for alert in _alerts_in(outlook, book.calendar, newly_kept):
        alerts.add(tx, book.id, alert)


def _alerts_in(outlook: Outlook, calendar: Calendar, newly_kept: int) -> Iterator[AlertMessage]:
    for pace in outlook.paces:
        if pace.state is TerminalState.SILENT and pace.id != NO_TERMINAL:
            since = calendar.day_of(pace.last_entry)
            yield TerminalSilent(terminal=pace.id, name=pace.name, since=since)

    if outlook.provisional and outlook.provisional.is_reached:
        yield MilestoneReached(records=outlook.provisional.records, model="provisional")
    if outlook.full and outlook.full.is_reached:
        yield MilestoneReached(records=outlook.full.records, model="full")

    waiting = outlook.flow.backlog
    growth = _backlog_growth_in_a_week(outlook) - newly_kept
    if _verdicts_are_behind(outlook) and min(growth, waiting) >= NOTABLE_BACKLOG:
        today = calendar.day_of(outlook.computed_at)
        yield BacklogGrowing(day=today, waiting=waiting, growth=growth)


def _backlog_growth_in_a_week(outlook: Outlook) -> int:
    times = [time.timestamp() for time in outlook.growth.times]
    unsettled = np.subtract(outlook.growth.records, outlook.growth.usable)
    a_week_ago = (outlook.computed_at - WEEK).timestamp()
    return int(unsettled[-1] - np.interp(a_week_ago, times, unsettled))


def _verdicts_are_behind(outlook: Outlook) -> bool:
    """Return True if verdicts lag, or have no pace at all in a book that is over a week old."""
    age = outlook.computed_at - outlook.growth.first_entry
    return outlook.flow.lags or (not outlook.flow.verdict_rate and age > WEEK)
