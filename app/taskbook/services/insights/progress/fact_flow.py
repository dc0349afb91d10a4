"""Measures the flow of a book whose verdicts are late facts, such as a lab's results."""

import numpy as np

from taskbook.methods.arrivals import MIN_RECORDS, Forecast, Pace
from taskbook.methods.flow import Entry, Expert, FlowModel, Hours, Labelling
from taskbook.methods.rhythm import DAY, WEEK
from taskbook.services.insights.progress.history import History
from taskbook.services.insights.progress.report import KEEPING_UP, TELLING_BACKLOG, Basis

# A record has had time for its fact once it is older than this share of facts' delays.
DUE_QUANTILE = 0.95


def model(history: History, entry: Entry, pace: Pace | Forecast) -> tuple[FlowModel, Basis]:
    """Return the flow of late facts: each takes a while, and some never come."""
    unlimited = Labelling((Expert(0),), has_limit=False)
    verdicts = history.verdicts
    if not isinstance(pace, Pace):
        return FlowModel(entry, unlimited, history.unsettled, verdicts.usual_delay), Basis.UNKNOWN

    share, delay = _share_and_delay(history)
    timed_records = int(np.count_nonzero(history.entries.is_timed))
    timed_facts = int(np.count_nonzero(verdicts.is_timed))
    coming = max(share * timed_records - timed_facts, 0)
    imported_waiting = history.unsettled - (timed_records - timed_facts)
    works_on_imports = imported_waiting > 0 and (verdicts.was_awaited & ~verdicts.is_timed).any()
    if works_on_imports:
        coming += imported_waiting
    coming = min(coming, history.unsettled)

    last_week = int(np.count_nonzero(verdicts.times[verdicts.was_awaited] > history.now - WEEK))
    best_pace = max(pace.rate * DAY, last_week * DAY / WEEK)
    lags = best_pace < KEEPING_UP * share * entry.records_a_day and coming >= TELLING_BACKLOG
    if lags or works_on_imports:
        lab = Labelling((Expert(pace.rate * DAY),), hours=Hours.of(pace))
        return FlowModel(entry, lab, coming, awaited_share=share), Basis.MEASURED
    return FlowModel(entry, unlimited, coming, delay, awaited_share=share), Basis.KEEPS_UP


def _share_and_delay(history: History) -> tuple[float, float]:
    """Return the share of records that get a fact, and its mean delay in seconds.

    Both are judged on the records that have had time, as among newer ones only quick facts show.
    """
    verdicts = history.verdicts
    entered = verdicts.entry_times[verdicts.is_timed]
    delays = np.maximum(verdicts.times[verdicts.is_timed] - entered, 0)
    if not len(delays):
        return 1, 0
    due_by = history.now - np.quantile(delays, DUE_QUANTILE)
    due = np.count_nonzero(history.entries.is_timed & (history.entries.times <= due_by))
    came = delays[entered <= due_by]
    if len(came) < MIN_RECORDS:
        return 1, float(delays.mean())
    return min(len(came) / int(due), 1), float(came.mean())
