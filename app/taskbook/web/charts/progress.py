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
from taskbook.web.charts.figure import PlotlyPart
from taskbook.web.filters import duration

FAINT_GREEN = "#0b6b5722"
# A cycle's curve is stretched to this share of the book's age, or it would be too thin to see.
CYCLE_WIDTH = 1 / 12
POINTS_OF_A_CYCLE = 30


def overview(view: ProgressView) -> dict[str, PlotlyPart]:
    charts = {}
    if view.outlook:
        charts["growth"] = _growth(view.outlook)
    if view.idler and view.idler.idling:
        charts["idle"] = _idle_times(view.idler.idling)
    if len(view.track_record.forecasts) > 1:
        charts["past"] = _past_forecasts(view.track_record)
    return charts


def stages(view: StagesView) -> dict[str, PlotlyPart]:
    if view.outlook and view.cycles:
        return {"stages": _staircase(view.outlook, view.cycles)}
    return {}


def _counts(outlook: Outlook) -> list[PlotlyPart]:
    growth = outlook.growth
    filled: PlotlyPart = {"fill": "tozeroy", "fillcolor": FAINT_GREEN}
    return [
        fig.line("Records", growth.times, growth.records, fig.BLUE),
        fig.line("Usable records", growth.times, growth.usable, fig.GREEN, **filled),
    ]


def _milestone_lines(outlook: Outlook) -> list[PlotlyPart]:
    if not (outlook.full and outlook.provisional):
        return []
    full = outlook.full.records
    provisional = outlook.provisional.records
    return [
        fig.level(f"K = {full:,}: full model", full),
        fig.level(f"{provisional:,}: provisional model", provisional, "end"),
    ]


def _growth(outlook: Outlook) -> PlotlyPart:
    heights = [outlook.full.records if outlook.full else 1, outlook.flow.records]
    lines = _milestone_lines(outlook)
    if outlook.goal and not outlook.goal.is_reached:
        heights.append(outlook.goal.records)
        lines.append(fig.level("Your goal", outlook.goal.records, "middle"))
    return fig.figure(
        [*_counts(outlook), *_forecast_fan(outlook)],
        fig.axis(type="date"),
        fig.axis("Records", range=[0, 1.2 * max(heights)]),
        shapes=lines,
    )


def _forecast_fan(outlook: Outlook) -> list[PlotlyPart]:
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


def _idle_times(idling: Idling) -> PlotlyPart:
    edges = np.array(idling.edges)
    middles = np.sqrt(edges[1:] * edges[:-1])  # The bins are even on a logarithmic scale.
    bins = list(range(len(idling.counts)))
    traces = [
        fig.bars("Measured", bins, idling.counts, fig.GREEN),
        fig.line(f"Best fit: {idling.family}", bins, idling.fitted, fig.AMBER),
    ]
    ticks = {"tickvals": bins[::2], "ticktext": list(map(duration, middles[::2]))}
    return fig.figure(traces, fig.axis("Idle time in working hours", **ticks), fig.axis("Times"))


def _past_forecasts(track_record: TrackRecord) -> PlotlyPart:
    made_at = [past.made_at for past in track_record.forecasts]
    early = [past.p10 for past in track_record.forecasts]
    likely = [past.p50 for past in track_record.forecasts]
    late = [past.p90 for past in track_record.forecasts]
    traces = [
        fig.area("80% range", made_at + made_at[::-1], early + late[::-1], fig.AMBER),
        fig.line("Forecast date", made_at, likely, fig.AMBER, mode="lines+markers"),
    ]
    if track_record.reached_at:
        reached_at = [track_record.reached_at] * len(made_at)
        traces.append(fig.line("When K was reached", made_at, reached_at, fig.GREEN, "dash"))
    x_axis = fig.axis("When the forecast was made", type="date")
    return fig.figure(traces, x_axis, fig.axis(type="date"))


def _staircase(outlook: Outlook, cycles: Sequence[FinishedRun]) -> PlotlyPart:
    """Return records above, and each cycle's error below, from when the book had its records."""
    times = outlook.growth.times
    width = CYCLE_WIDTH * (times[-1] - times[0])
    positions = np.searchsorted(outlook.growth.usable, [cycle.run.records for cycle in cycles])
    starts = sorted(times[position] for position in positions.clip(max=len(times) - 1))
    ends = [*starts[1:], max(times[-1], starts[-1] + 1.5 * width)]

    traces = _counts(outlook)
    annotations = []
    in_legend = set()
    for number, (cycle, start, end) in enumerate(zip(cycles, starts, ends, strict=True), 1):
        for line in _cycle_lines(cycle, start, end, min(width, end - start)):
            traces.append(line | {"yaxis": "y2", "showlegend": line["name"] not in in_legend})
            in_legend.add(line["name"])
        if (level := cycle.curve.level) is not None:
            annotations.append(_level_label(f"L{number}", end, level))
    return fig.figure(
        traces,
        fig.axis(type="date", anchor="y2"),
        fig.axis("Records", domain=[0.54, 1], range=[0, 1.15 * outlook.flow.records]),
        yaxis2=fig.axis("Error E", domain=[0, 0.46], rangemode="tozero"),
        shapes=_milestone_lines(outlook),
        annotations=annotations,
    )


def _cycle_lines(
    cycle: FinishedRun, start: datetime, end: datetime, width: timedelta
) -> list[PlotlyPart]:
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


def _level_label(text: str, end: datetime, level: float) -> PlotlyPart:
    return {
        "text": text,
        "showarrow": False,
        "x": end.isoformat(),
        "y": level,
        "yref": "y2",
        "xanchor": "right",
        "yanchor": "bottom",
    }
