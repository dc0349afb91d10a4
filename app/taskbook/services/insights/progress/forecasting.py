"""Forecasts when there will be so many usable records: the flow's date, with a range around it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from taskbook.messages import Message
from taskbook.messages.progress import Activity, Stalled, TooFarAway, TooLittleHistory
from taskbook.methods import arrivals
from taskbook.methods.arrays import Floats
from taskbook.methods.arrivals import HORIZON, Forecast, NoDateReason, Pace
from taskbook.methods.rhythm import DAY
from taskbook.services.insights.progress import team
from taskbook.services.insights.progress.report import (
    Basis,
    DateRange,
    Dates,
    Flow,
    MilestoneForecast,
)


@dataclass(frozen=True)
class Forecaster:
    """Dates milestones. A pace that could not be measured adds nothing to the range."""

    now: datetime
    flow: Flow
    entry: Pace | Forecast
    verdicts: Pace | Forecast

    def milestone(self, name: Message, records: int) -> MilestoneForecast:
        """Return when the book will have this many usable records."""
        wait = team.wait_for(self.flow, records)
        if wait.is_reached or wait.why_no_date:
            return MilestoneForecast(name=name, records=records, why_no_date=wait.why_no_date)
        needed = records - self.flow.usable
        model = self.flow.model
        to_enter = math.ceil(model.to_enter(needed))
        entry_early, entry_late = _spread(self.entry, to_enter)
        at_their_limit = self.flow.basis is Basis.MEASURED
        votes_early, votes_late = _spread(self.verdicts, needed) if at_their_limit else (1, 1)
        forecast = Forecast(
            formula=self._formula(to_enter, needed) or wait.seconds,
            p10=model.slowed(entry_early, votes_early).seconds_until(needed),
            p50=wait.seconds,
            p90=min(model.slowed(entry_late, votes_late).seconds_until(needed), HORIZON),
        )
        uses_plan = self.flow.entry_is_planned or self.flow.basis is Basis.STAFFING
        return MilestoneForecast(
            name=name,
            records=records,
            expected=_date_range(forecast, self.now),
            bottleneck=wait.bottleneck,
            by_plan=uses_plan and forecast.p10 == forecast.p90,
        )

    def _formula(self, to_enter: int, needed: int) -> float | None:
        """Return the plain T0 of the records still to enter or, with none, of the verdicts."""
        pace = self.entry if to_enter else self.verdicts
        if isinstance(pace, Pace):
            return pace.forecast(to_enter or needed).formula
        return to_enter / self.flow.model.entry.records_a_day * DAY if to_enter else None


def _spread(pace: Pace | Forecast, needed: int) -> tuple[float, float]:
    """Return the working time that so many arrivals take at P10 and at P90, as ratios to P50."""
    if not isinstance(pace, Pace) or not needed:
        return 1, 1
    forecast = pace.forecast(needed)
    if forecast.reason:
        return 1, 1
    waits = np.array([0, forecast.p10, forecast.p50, forecast.p90], dtype=float)
    start, *ends = pace.clock.to_working_time(pace.now + waits)
    early, likely, late = np.maximum(np.array(ends) - start, 1e-3)
    return early / likely, late / likely


def from_arrivals(times_by_terminal: Sequence[Floats], needed: int, now: datetime) -> Dates:
    """Return when `needed` more records will be entered, from the arrivals up to `now` alone."""
    seconds = now.timestamp()
    known = [times[times <= seconds] for times in times_by_terminal]
    forecast = arrivals.forecast(known, needed, seconds)
    return Dates.of(_date_range(forecast, now), why_no_date(forecast, Activity.ENTRY))


def _date_range(forecast: Forecast, now: datetime) -> DateRange | None:
    if forecast.reason:
        return None
    waits = {name: getattr(forecast, name) for name in DateRange.model_fields}
    dates = {name: now + timedelta(seconds=round(seconds)) for name, seconds in waits.items()}
    return DateRange(**dates)


def why_no_date(forecast: Forecast, activity: Activity) -> Message | None:
    """Return a forecast's reason as a message about this activity."""
    match forecast.reason:
        case NoDateReason.TOO_FAR:
            return TooFarAway()
        case NoDateReason.TOO_LITTLE_HISTORY:
            return TooLittleHistory()
        case NoDateReason.STALLED:
            return Stalled(activity=activity, days=round(forecast.quiet_days))
        case None:
            return None
