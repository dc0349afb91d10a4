"""The chart of a run's error as it learns."""

from collections.abc import Sequence

import numpy as np

from taskbook.model.report import ErrorPoint, Report
from taskbook.services.runs.levels import JudgedCurve
from taskbook.services.runs.overview import RunsOverview
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart
from taskbook.web.filters import rounded

CURVE_POINTS = 100


def of_shown_run(view: RunsOverview) -> ChartPart | None:
    """Return the chart of a finished run or of one under way, or None if nothing is measured."""
    if view.shown and (report := view.shown.report):
        return _convergence(report.points, report.cycle_seconds, report)
    if view.shown_progress and view.shown_progress.points:
        return _convergence(view.shown_progress.points, view.cycle_seconds, report=None)
    return None


def _convergence(
    points: Sequence[ErrorPoint], cycle_seconds: float | None, report: Report | None
) -> ChartPart:
    """Return the chart of error over training time, in seconds if there is no `cycle_seconds`."""
    t = np.array([point.seconds for point in points]) / (cycle_seconds or 1)
    validated = [point.validation is not None for point in points]
    validation = [point.validation for point in points if point.validation is not None]
    unseen = (
        "Its teachers, on unseen records" if report and report.was_taught else "Validation records"
    )
    traces = [
        fig.dots("Training records", t, [point.training for point in points], fig.GREEN),
        fig.dots(unseen, t[validated], validation, fig.BLUE, "cross"),
    ]
    shapes = []
    if report:
        smooth_t = np.linspace(0, t[-1], CURVE_POINTS)
        traces.append(fig.line("Fitted E(t)", smooth_t, report.curve.at(smooth_t), fig.AMBER))
        shapes = _levels(JudgedCurve.of(report))
    unit = "t, in lengths of the first training cycle" if cycle_seconds else "Seconds"
    return fig.figure(traces, fig.axis(unit), fig.axis("Error E", from_zero=True), levels=shapes)


def _levels(curve: JudgedCurve) -> list[ChartPart]:
    """Return a line at the least validation error, and one at E* if the curve supports it."""
    lines = [fig.level(f"Validation: {rounded(curve.validation)}", curve.validation, "middle")]
    if curve.level is not None:
        lines.append(fig.level(f"E* = {rounded(curve.level)}", curve.level, "start"))
    return lines
