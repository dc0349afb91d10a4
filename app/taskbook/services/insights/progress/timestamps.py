"""Reads when a book's records were entered, voted on and settled. Times are Unix seconds."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, case, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.methods.arrays import Flags, Floats
from taskbook.services.books import usable
from taskbook.services.insights.progress.report import NO_TERMINAL
from taskbook.tables import Book, Record, Source, Verdict

ROWS_AT_ONCE = 20_000
# The delay of a verdict is measured on this many of the newest.
VERDICTS_FOR_THE_DELAY = 200
# A verdict within this many seconds of an untimed record's arrival came in with it.
SAME_MOMENT = 1


@dataclass(frozen=True)
class EntryTimes:
    """One element for each record that users see."""

    times: Floats
    dates: Floats  # As `times`, but an imported row lies at its own date.
    terminal_ids: Floats
    is_timed: Flags  # False for an imported row, which does not count toward the pace.
    seconds_taken: Floats  # NaN where it was not measured.

    @property
    def usual_seconds(self) -> float:
        """How long it takes to enter a record, or 0 if that is unknown.

        This is the median, so that a form left open over lunch does not count.
        """
        measured = self.seconds_taken[self.seconds_taken > 0]
        return float(np.median(measured)) if len(measured) else 0.0

    def by_terminal(self) -> dict[int, Floats]:
        """Return each terminal's times of entry, in order, by its id."""
        times = self.times[self.is_timed]
        terminal_ids = self.terminal_ids[self.is_timed]
        order = np.lexsort((times, terminal_ids))
        distinct_ids, starts = np.unique(terminal_ids[order], return_index=True)
        times_of_each = np.split(times[order], starts)[1:]  # Nothing precedes the first start.
        return dict(zip(map(int, distinct_ids), times_of_each, strict=True))


@dataclass(frozen=True)
class VerdictTimes:
    """One element for each usable record."""

    times: Floats
    entry_times: Floats
    is_timed: Flags
    is_fact: Flags
    was_awaited: Flags  # False for one that was imported with its record, and so shows no pace.
    dates: Floats  # As `times`, but one that was not awaited lies at its record's date.

    @property
    def are_mostly_facts(self) -> bool:
        awaited_facts = self.is_fact[self.was_awaited]
        return bool(np.count_nonzero(awaited_facts) > len(awaited_facts) / 2)

    @property
    def usual_delay(self) -> float:
        """The median seconds from entry to verdict of late, or 0 if that is unknown."""
        delays = (self.times - self.entry_times)[self.is_timed]
        newest = np.argsort(self.times[self.is_timed])[-VERDICTS_FOR_THE_DELAY:]
        return max(float(np.median(delays[newest])), 0) if len(newest) else 0


def of_entries(tx: Session, book: Book, until: datetime) -> EntryTimes:
    query = select(
        db.unix_time(tx, Record.entered_at),
        db.unix_time(tx, _dated_at()),
        func.coalesce(Record.terminal_id, NO_TERMINAL),
        Record.timed,
        Record.entry_seconds,
    ).where(usable.in_book(book), Record.entered_at <= until)
    times, dates, terminal_ids, timed, seconds_taken = read_columns(tx, query)
    return EntryTimes(times, dates, terminal_ids, timed > 0, seconds_taken)


def of_verdicts(tx: Session, book: Book, until: datetime) -> VerdictTimes:
    query = select(
        db.unix_time(tx, Verdict.settled_at),
        db.unix_time(tx, Record.entered_at),
        Record.timed,
        Verdict.source == Source.FACT,
        db.unix_time(tx, Record.received_at),
        db.unix_time(tx, _dated_at()),
    ).where(usable.toward_milestones(book), Verdict.settled_at <= until)
    times, entry_times, timed, fact, received, record_dates = read_columns(tx, query)
    was_awaited = (timed > 0) | (times > received + SAME_MOMENT)
    dates = np.where(was_awaited, times, record_dates)
    return VerdictTimes(times, entry_times, timed > 0, fact > 0, was_awaited, dates)


def count_sampled(tx: Session, book: Book, until: datetime) -> int:
    """Return how many records of the training sample had been entered by then."""
    query = select(func.count()).where(usable.in_sample(book), Record.entered_at <= until)
    return tx.execute(query).scalar_one()


def _dated_at() -> ColumnElement[datetime]:
    """Return when a record was entered or, if that is only the moment of an import, its date."""
    is_history = (
        Record.import_id.is_not(None)
        & (Record.entered_at == Record.received_at)
        & (Record.observed_at < Record.entered_at)
    )
    return case((is_history, Record.observed_at), else_=Record.entered_at)


def read_columns(tx: Session, query: Select[*tuple[Any, ...]]) -> Floats:
    """Return a query's result as (columns, rows), without ever holding all its rows as objects."""
    result = tx.connection().execute(query, execution_options={"yield_per": ROWS_AT_ONCE})
    blocks = [np.empty((0, len(query.selected_columns)))]
    for rows in result.partitions():
        blocks.append(np.array(list(map(tuple, rows)), dtype=float))
    return np.vstack(blocks).T
