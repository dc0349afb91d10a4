"""Each terminal's pace and idle times. Times are Unix seconds."""

from datetime import UTC, datetime

import numpy as np

from taskbook.methods import arrivals, idling, silence
from taskbook.methods.arrays import Floats
from taskbook.methods.rhythm import DAY, Rhythm
from taskbook.services.insights.progress.report import (
    NO_TERMINAL,
    Idling,
    TerminalPace,
    TerminalState,
)
from taskbook.tables import Terminal

NEWEST_IDLE_TIMES = 300
# Idle times are fitted and drawn by their logarithms, so none may be 0.
SHORTEST_IDLE_SECONDS = 1
BINS = 12
# The histogram reaches this factor beyond the shortest and the longest idle time.
MARGIN = 1.05


def of_terminal(
    terminal: Terminal | None, times: Floats, now: float, entry_seconds: float, hours: Rhythm
) -> TerminalPace:
    """Return the pace of a terminal, or with None of the API, from its times of entry.

    Idle time is counted in the working `hours`, so that a night is not a pause.
    """
    state = _state(terminal, times, now)
    moments = np.append(times[-NEWEST_IDLE_TIMES - 1 :], now)
    idle_times = np.diff(hours.to_working_time(moments)) - entry_seconds
    ended = np.maximum(idle_times[:-1], SHORTEST_IDLE_SECONDS)
    if state is TerminalState.REVOKED:
        running = 0.0
        cycle_seconds = None
    else:
        running = max(float(idle_times[-1]), 0)
        cycle_seconds = arrivals.mean_cycle_time(times, now - arrivals.HISTORY, now)
    return TerminalPace(
        id=terminal.id if terminal else NO_TERMINAL,
        name=terminal.name if terminal else "API",
        simulated=terminal.simulated if terminal else False,
        state=state,
        records=len(times),
        last_entry=datetime.fromtimestamp(times[-1], UTC),
        per_day=DAY / cycle_seconds if cycle_seconds else None,
        mean_idle=(ended.sum() + running) / len(ended) if len(ended) else None,
        idling=_idling(ended, running) if len(ended) >= arrivals.MIN_RECORDS else None,
    )


def _state(terminal: Terminal | None, times: Floats, now: float) -> TerminalState:
    if terminal and terminal.revoked_at:
        return TerminalState.REVOKED
    if silence.is_silent(times, now):
        return TerminalState.SILENT
    if len(times) < arrivals.MIN_RECORDS or now - times[0] < DAY:
        return TerminalState.NEW
    return TerminalState.ACTIVE


def _idling(ended: Floats, running: float) -> Idling:
    """Return the histogram of the idle times that have ended. One more is still `running`."""
    edges = np.geomspace(ended.min() / MARGIN, ended.max() * MARGIN, BINS + 1)
    counts, _ = np.histogram(ended, edges)
    distribution = idling.fit_distribution(ended, running)
    fitted_counts = len(ended) * np.diff(distribution.cdf(edges))
    return Idling(
        edges=edges.round(1).tolist(),
        counts=counts.tolist(),
        family=distribution.family,
        fitted=fitted_counts.round(1).tolist(),
    )
