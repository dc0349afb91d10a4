"""The job that works out a book's outlook: its pace so far, and when it reaches each milestone."""

from collections.abc import Mapping
from datetime import UTC, datetime
from statistics import fmean

import numpy as np
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.messages.progress import FullMilestone, GoalMilestone, ProvisionalMilestone
from taskbook.methods import arrivals
from taskbook.methods.arrays import Floats
from taskbook.methods.arrivals import Forecast, Pace
from taskbook.methods.flow import Entry
from taskbook.methods.rhythm import HOUR, WEEK, Rhythm
from taskbook.services.books import kept, terminals
from taskbook.services.books.usable import Milestones
from taskbook.services.insights.progress import (
    alerting,
    enough,
    growth,
    history,
    measuring,
    paces,
    staffing,
    timestamps,
    track_record,
)
from taskbook.services.insights.progress.forecasting import Forecaster
from taskbook.services.insights.progress.history import History
from taskbook.services.insights.progress.report import Outlook, TerminalPace
from taskbook.services.insights.progress.timestamps import EntryTimes
from taskbook.services.jobs import analyses
from taskbook.services.labels import panel
from taskbook.services.runs import handover
from taskbook.tables import Book, Record, Terminal

ROUND_THE_CLOCK = Rhythm(np.ones(int(WEEK / HOUR)))


@analyses.register(Outlook)
def refresh(db: Database, book_id: int) -> None:
    """Store a new outlook, add it to the track record, and raise the alerts that it calls for."""
    outlook = analyses.refresh(db, book_id, compute)
    with db.write() as tx:
        track_record.keep(tx, book_id, outlook)
        alerting.raise_alerts(tx, tx.get_one(Book, book_id), outlook)


def compute(tx: Session, book: Book, now: datetime | None = None) -> Outlook:
    """Return the book's outlook. With `now`, it is as it would have been then."""
    now = now or clock.now()
    entries = timestamps.of_entries(tx, book, now)
    verdicts = timestamps.of_verdicts(tx, book, now)
    people = panel.of_book(tx, book)
    by_model = kept.count_out_of_backlog(tx, book, Record.entered_at <= now)
    past = History(
        now=now.timestamp(),
        entries=entries,
        verdicts=verdicts,
        votes=history.read_votes(tx, book, now),
        unsettled=max(timestamps.count_sampled(tx, book, now) - len(verdicts.times) - by_model, 0),
        disputes=history.count_disputes(tx, book, now),
        experts=len(people.experts),
        voter_ids={*people.experts, *people.admins},
        share_for_experts=handover.share_for_experts(tx, book),
    )
    entry_pace, terminal_paces = _measure_entry(tx, book, entries, now.timestamp())
    verdict_pace = measuring.verdict_pace(past)
    flow = measuring.of_history(
        past,
        book.policy.model_copy(update={"plan": staffing.current(book)}),
        _entry(book, entry_pace, terminal_paces, entries.usual_seconds),
        verdict_pace,
        awaits_facts=book.spec.targets[0].key in book.policy.fact_targets,
    )

    counts = growth.of(entries, verdicts, now.timestamp())
    milestones = Milestones.if_any(book.trained_spec)
    if milestones is None:
        return Outlook(computed_at=now, flow=flow, paces=terminal_paces, growth=counts)
    forecaster = Forecaster(now, flow, entry_pace, verdict_pace)
    for_goal = enough.records_for_goal(tx, book)
    return Outlook(
        computed_at=now,
        k1=entries.usual_seconds / book.spec.n or None,
        flow=flow,
        paces=terminal_paces,
        provisional=forecaster.milestone(ProvisionalMilestone(), milestones.k_kolmogorov),
        full=forecaster.milestone(FullMilestone(), milestones.k_dense),
        goal=forecaster.milestone(GoalMilestone(records=for_goal), for_goal) if for_goal else None,
        k_reached_at=_reached_at(verdicts.times, milestones.k_dense),
        growth=counts,
    )


def _measure_entry(
    tx: Session, book: Book, entries: EntryTimes, now: float
) -> tuple[Pace | Forecast, list[TerminalPace]]:
    """Return the joint pace of the terminals that are not revoked, and each terminal's own."""
    enrolled = {terminal.id: terminal for terminal in terminals.of_book(tx, book)}
    times_by_terminal = entries.by_terminal()
    joint_pace = arrivals.measure_pace(_without_revoked(times_by_terminal, enrolled), now)
    hours = joint_pace.clock.working_hours() if isinstance(joint_pace, Pace) else ROUND_THE_CLOCK
    entry_seconds = entries.usual_seconds
    terminal_paces = [
        paces.of_terminal(enrolled.get(terminal_id), times, now, entry_seconds, hours)
        for terminal_id, times in times_by_terminal.items()
    ]
    return joint_pace, sorted(terminal_paces, key=lambda pace: pace.name)


def _without_revoked(
    times_by_terminal: Mapping[int, Floats], enrolled: Mapping[int, Terminal]
) -> list[Floats]:
    revoked = {terminal.id for terminal in enrolled.values() if terminal.revoked_at}
    return [times for terminal_id, times in times_by_terminal.items() if terminal_id not in revoked]


def _entry(
    book: Book, pace: Pace | Forecast, terminal_paces: list[TerminalPace], entry_seconds: float
) -> Entry | Forecast:
    """Return the terminals' part of the flow, or the forecast that says why it is unknown."""
    if not isinstance(pace, Pace):
        return pace
    working = [terminal for terminal in terminal_paces if terminal.is_working]
    idle_times = [terminal.mean_idle for terminal in working if terminal.mean_idle]
    parameter_share = 0.0
    if idle_times and book.spec.n:
        parameter_share = entry_seconds / book.spec.n / (entry_seconds + fmean(idle_times))
    return Entry.of(pace, parameter_share)


def _reached_at(verdict_times: Floats, records: int) -> datetime | None:
    """Return when the book first had this many usable records, if it has."""
    if len(verdict_times) < records:
        return None
    return datetime.fromtimestamp(np.sort(verdict_times)[records - 1], UTC)
