"""The chart of one subject's readings and their forecast."""

from collections.abc import Sequence
from datetime import datetime

from taskbook.services.insights.series import ForecastStep
from taskbook.services.insights.series_overview import SeriesOverview
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart


def forecast(view: SeriesOverview) -> ChartPart | None:
    """Return the chart of the shown subject, or None if there is none yet."""
    subject = view.subject
    if subject is None or not (subject.history or subject.ahead):
        return None
    traces = []
    steps = subject.ahead
    if history := subject.history:
        times = list(map(_without_zone, history.times))
        traces.append(
            fig.line("Readings", times, history.readings, fig.GREEN, "solid", marked=True)
        )
        if view.series.filter != "none":
            traces.append(fig.line("After the filter", times, history.filtered, fig.BLUE, "dot"))
        # So that the forecast starts from the last reading.
        last = history.readings[-1]
        steps = [ForecastStep(time=history.times[-1], value=last, low=last, high=last), *steps]
    if subject.ahead:
        interval, line = _ahead(steps)
        traces += [line] if subject.why_no_interval else [interval, line]
    return fig.figure(traces, fig.axis(kind="date"), fig.axis(view.unit))


def _ahead(steps: Sequence[ForecastStep]) -> list[ChartPart]:
    """Return the traces of the interval and of the forecast."""
    times = [_without_zone(step.time) for step in steps]
    low = [step.low for step in steps]
    high = [step.high for step in steps]
    return [
        fig.area("90% interval", times + times[::-1], low + high[::-1], fig.AMBER),
        fig.line("Forecast", times, [step.value for step in steps], fig.AMBER, "dash", marked=True),
    ]


def _without_zone(time: datetime) -> datetime:
    """Drop the zone. In the reader's own, a month's reading could slip into the month before."""
    return time.replace(tzinfo=None)
