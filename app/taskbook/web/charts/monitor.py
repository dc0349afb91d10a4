"""Charts of how the serving model does on new records."""

from collections.abc import Sequence

from taskbook.services.answers.monitor import PROMISED_COVERAGE
from taskbook.services.runs.live import ScoredPeriod
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart


def over_time(periods: Sequence[ScoredPeriod]) -> dict[str, ChartPart]:
    """Return the charts of the error and of the coverage, each against what was promised."""
    times = [period.until for period in periods]
    errors = [period.error for period in periods]
    promised = [period.promised for period in periods]
    coverages = [period.coverage for period in periods]
    error_traces = [
        fig.line("Live", times, errors, fig.GREEN, marked=True),
        fig.line("Promised", times, promised, fig.GREY, "dash", marked=True),
    ]
    return {
        "error": fig.figure(error_traces, fig.axis(kind="date"), fig.axis(from_zero=True)),
        "coverage": fig.figure(
            [fig.line("Live", times, coverages, fig.GREEN, marked=True)],
            fig.axis(kind="date"),
            fig.axis(percent=True, span=(0, 1.05)),
            levels=[fig.level("Promised", PROMISED_COVERAGE)],
        ),
    }
