"""A book's pace and forecast, worked out by the scheduler and stored for pages to read."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.methods import arrivals
from taskbook.methods.arrays import Floats
from taskbook.services import terminals, usable
from taskbook.services.analyses import Result
from taskbook.services.usable import Milestones
from taskbook.tables import Book, Record, Verdict

CHART_POINTS = 300
IDLE_EDGES = [0, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 86400, 3 * 86400, np.inf]


class Dates(BaseModel):
    formula: datetime | None
    p10: datetime | None
    p50: datetime | None
    p90: datetime | None
    reason: str | None

    @classmethod
    def of(cls, forecast: arrivals.Forecast, now: datetime) -> Self:
        def date(seconds: float | None) -> datetime | None:
            return None if seconds is None else now + timedelta(seconds=seconds)

        return cls(
            formula=date(forecast.formula),
            p10=date(forecast.p10),
            p50=date(forecast.p50),
            p90=date(forecast.p90),
            reason=forecast.reason,
        )


class Pace(BaseModel):
    name: str
    simulated: bool
    revoked: bool
    records: int
    last_entry: datetime
    per_day: float | None
    mean_idle: float | None
    idle_counts: list[int]


class View(Result):
    kind = "outlook"

    computed_at: datetime
    k1: float | None
    paces: list[Pace]
    forecast: Dates | None  # For K. None once the book holds that many usable records.
    times: list[datetime]
    records: list[int]
    usable: list[int]


def compute(tx: Session, book: Book) -> View:
    now = clock.now()
    entered, by_terminal, durations = [], defaultdict(list), []
    columns = Record.entered_at, Record.terminal_id, Record.timed, Record.entry_seconds
    for time, terminal_id, timed, seconds in tx.execute(
        select(*columns).where(usable.in_book(book))
    ):
        entered.append(time.timestamp())
        if timed:
            by_terminal[terminal_id].append(entered[-1])
        if seconds:
            durations.append(seconds)
    verdict_times = tx.scalars(select(Verdict.settled_at).where(usable.toward_milestones(book)))
    settled = np.sort([time.timestamp() for time in verdict_times])

    # The median, because a form left open over lunch says nothing of the time entry takes.
    entry_seconds = float(np.median(durations)) if durations else None
    known = {terminal.id: terminal for terminal in terminals.of_book(tx, book)}
    paces, logs = [], []
    for terminal_id, times in by_terminal.items():
        log, terminal = np.sort(times), known.get(terminal_id or 0)
        revoked = bool(terminal and terminal.revoked_at)
        cycle = None if revoked else arrivals.cycle(log, now.timestamp())
        idle = np.maximum(np.diff(log) - (entry_seconds or 0), 0)
        logs += [] if revoked else [log]
        paces.append(
            Pace(
                name=terminal.name if terminal else "API",
                simulated=bool(terminal and terminal.simulated),
                revoked=revoked,
                records=len(log),
                last_entry=datetime.fromtimestamp(log[-1], UTC),
                per_day=arrivals.DAY / cycle if cycle else None,
                mean_idle=max(cycle - (entry_seconds or 0), 0) if cycle else None,
                idle_counts=np.histogram(idle, IDLE_EDGES)[0].tolist(),
            )
        )

    grid = np.linspace(min(entered, default=now.timestamp()) - 1, now.timestamp(), CHART_POINTS)
    forecast = _forecast(logs, Milestones.of(book.spec).k_dense, len(entered), settled, now)
    return View(
        computed_at=now,
        k1=entry_seconds / book.spec.n if entry_seconds else None,
        paces=sorted(paces, key=lambda pace: pace.name),
        forecast=forecast and Dates.of(forecast, now),
        times=[datetime.fromtimestamp(time, UTC) for time in grid],
        records=np.searchsorted(np.sort(entered), grid, "right").tolist(),
        usable=np.searchsorted(settled, grid, "right").tolist(),
    )


def _forecast(
    logs: list[Floats], goal: int, records: int, settled: Floats, now: datetime
) -> arrivals.Forecast | None:
    if len(settled) >= goal:
        return None
    if records >= goal:
        return arrivals.forecast([settled], goal - len(settled), now.timestamp())
    return arrivals.forecast(logs, goal - records, now.timestamp())
