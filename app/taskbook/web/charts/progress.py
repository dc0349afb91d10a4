"""Charts of how a book's records accumulate, and of what more of them would bring.

Each public function returns one page's charts by name, and leaves out those with nothing to show.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from taskbook.services.insights.progress.overview import ProgressView
from taskbook.services.insights.progress.report import Idling, Outlook
from taskbook.services.insights.progress.stages import StagesView
from taskbook.services.insights.progress.track_record import TrackRecord
from taskbook.services.runs.runs import FinishedRun
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart
from taskbook.web.filters import duration

# A cycle's curve is stretched to this share of the book's age, or it would be too thin to see.
CYCLE_WIDTH = 1 / 12
POINTS_OF_A_CYCLE = 30


def overview(view: ProgressView) -> dict[str, ChartPart]:
    charts = {}
    if view.outlook:
        charts["growth"] = _growth(view.outlook)
    if view.idler and view.idler.idling:
        charts["idle"] = _idle_times(view.idler.idling)
    if len(view.track_record.forecasts) > 1:
        charts["past"] = _past_forecasts(view.track_record)
    return charts


def stages(view: StagesView) -> dict[str, ChartPart]:
    if view.outlook and view.cycles:
        return _staircase(view.outlook, view.cycles)
    return {}


def _counts(outlook: Outlook) -> list[ChartPart]:
    growth = outlook.growth
    return [
        fig.line("Records", growth.times, growth.records, fig.BLUE),
        fig.line("Usable records", growth.times, growth.usable, fig.GREEN, filled=True),
    ]


def _milestone_lines(outlook: Outlook) -> list[ChartPart]:
    if not (outlook.full and outlook.provisional):
        return []
    full = outlook.full.records
    provisional = outlook.provisional.records
    return [
        fig.level(f"Full model: K = {full:,}", full),
        fig.level(f"Provisional model: {provisional:,}", provisional, "end"),
    ]


def _growth(outlook: Outlook) -> ChartPart:
    heights = [outlook.full.records if outlook.full else 1, outlook.flow.records]
    lines = _milestone_lines(outlook)
    if outlook.goal and not outlook.goal.is_reached:
        heights.append(outlook.goal.records)
        lines.append(fig.level("Your goal", outlook.goal.records, "middle"))
    return fig.figure(
        [*_counts(outlook), *_forecast_fan(outlook)],
        fig.axis(kind="date"),
        fig.axis("Records", span=(0, 1.2 * max(heights))),
        levels=lines,
    )


def _forecast_fan(outlook: Outlook) -> list[ChartPart]:
    """Return a fan from today's usable records through each milestone's P10 and P90."""
    ahead = {
        milestone.records: milestone.expected
        for milestone in outlook.dated_milestones
        if milestone.expected
    }
    if not ahead:
        return []
    heights = [outlook.flow.usable, *ahead]
    early = [outlook.computed_at, *(dates.p10 for dates in ahead.values())]
    likely = [outlook.computed_at, *(dates.p50 for dates in ahead.values())]
    late = [outlook.computed_at, *(dates.p90 for dates in ahead.values())]
    by_formula = [dates.formula for dates in ahead.values()]
    return [
        fig.area("80% range", early + late[::-1], heights + heights[::-1], fig.AMBER),
        fig.line("Forecast", likely, heights, fig.AMBER, "dash"),
        fig.dots("Formula T0", by_formula, list(ahead), fig.GREY, "diamond"),
    ]


def _idle_times(idling: Idling) -> ChartPart:
    edges = np.array(idling.edges)
    middles = np.sqrt(edges[1:] * edges[:-1])  # The bins are even on a logarithmic scale.
    bins = list(range(len(idling.counts)))
    traces = [
        fig.bars("Measured", bins, idling.counts, fig.GREEN),
        fig.line(f"Best fit: {idling.family}", bins, idling.fitted, fig.AMBER),
    ]
    x_axis = fig.categories("Idle time in working hours", map(duration, middles))
    return fig.figure(traces, x_axis, fig.axis("Times", from_zero=True))


def _past_forecasts(track_record: TrackRecord) -> ChartPart:
    made_at = [past.made_at for past in track_record.forecasts]
    early = [past.p10 for past in track_record.forecasts]
    likely = [past.p50 for past in track_record.forecasts]
    late = [past.p90 for past in track_record.forecasts]
    traces = [
        fig.area("80% range", made_at + made_at[::-1], early + late[::-1], fig.AMBER),
        fig.line("Forecast date", made_at, likely, fig.AMBER, marked=True),
    ]
    if track_record.reached_at:
        reached_at = [track_record.reached_at] * len(made_at)
        traces.append(fig.line("When K was reached", made_at, reached_at, fig.GREEN, "dash"))
    x_axis = fig.axis("When the forecast was made", kind="date")
    return fig.figure(traces, x_axis, fig.axis(kind="date"))


def _staircase(outlook: Outlook, cycles: Sequence[FinishedRun]) -> dict[str, ChartPart]:
    """Return the charts of the records, and of each cycle's error from when it had its records."""
    times = outlook.growth.times
    width = CYCLE_WIDTH * (times[-1] - times[0])
    positions = np.searchsorted(outlook.growth.usable, [cycle.run.records for cycle in cycles])
    starts = sorted(times[position] for position in positions.clip(max=len(times) - 1))
    ends = [*starts[1:], max(times[-1], starts[-1] + 1.5 * width)]

    errors = []
    notes = []
    for number, (cycle, start, end) in enumerate(zip(cycles, starts, ends, strict=True), 1):
        errors += _cycle_lines(cycle, start, end, min(width, end - start))
        if (level := cycle.curve.level) is not None:
            notes.append({"text": f"L{number}", "x": end.isoformat(), "y": level})
    shared = fig.axis(kind="date") | {"span": fig.points([times[0], ends[-1]])}
    records = fig.axis("Records", span=(0, 1.15 * outlook.flow.records))
    return {
        "records": fig.figure(_counts(outlook), shared, records, _milestone_lines(outlook)),
        "stages": fig.figure(errors, shared, fig.axis("Error E", from_zero=True), notes=notes),
    }


def _cycle_lines(
    cycle: FinishedRun, start: datetime, end: datetime, width: timedelta
) -> list[ChartPart]:
    """Return a cycle's falling error, drawn `width` wide, and the levels that hold until `end`."""
    report = cycle.report
    curve = cycle.curve
    shares = np.linspace(0, 1, POINTS_OF_A_CYCLE)
    times = [start + share * width for share in shares]
    errors = report.curve.at(shares * report.points[-1].seconds / report.cycle_seconds)
    lines = [
        fig.line("E(t)", times, errors, fig.AMBER),
        fig.line("Validation error", [times[-1], end], [curve.validation] * 2, fig.BLUE, "dot"),
    ]
    if curve.level is not None:
        lines.append(fig.line("Level L", [start, end], [curve.level] * 2, fig.GREY, "dash"))
    return lines
