"""A book's counts over time, in which imported history lies at its own dates."""

from datetime import UTC, datetime

import numpy as np

from taskbook.services.insights.progress.report import Growth
from taskbook.services.insights.progress.timestamps import EntryTimes, VerdictTimes

CHART_POINTS = 300


def of(entries: EntryTimes, verdicts: VerdictTimes, now: float) -> Growth:
    """Return the counts from just before the first record to just after now: from none to all."""
    first_entry = entries.times.min(initial=now)
    first_date = entries.dates.min(initial=now)
    # The time since entry began has points of its own, or years of history would blur it.
    times = np.union1d(
        np.linspace(first_date - 1, now + 1e-3, CHART_POINTS),
        np.linspace(first_entry - 1, now + 1e-3, CHART_POINTS),
    )
    return Growth(
        first_entry=datetime.fromtimestamp(first_entry, UTC),
        times=[datetime.fromtimestamp(time, UTC) for time in times],
        records=np.searchsorted(np.sort(entries.dates), times, "right").tolist(),
        usable=np.searchsorted(np.sort(verdicts.dates), times, "right").tolist(),
    )
