"""The learning curve, in the terms of the book's goal."""

import numpy as np

from taskbook.methods.learning_curve import BAND
from taskbook.services.insights.progress.enough import EnoughView
from taskbook.spec.goals import Find, Right, Within, times_in, unit_of
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart

POINTS_OF_THE_CURVE = 60


def enough(view: EnoughView) -> dict[str, ChartPart]:
    """Return the page's chart by its name, if there is a curve to draw."""
    shown = view.shown
    if shown is None:
        return {}
    title, scale = _axis(view)
    largest = 1.5 * max(view.k_dense, view.likely_records or 0, 2 * shown.records[-1])
    sizes = np.geomspace(shown.records[0], largest, POINTS_OF_THE_CURVE)
    low, middle, high = scale * np.quantile(shown.band.at(sizes), BAND, axis=1)
    measured = [0 if point.none_seen else scale * point.value for point in shown.measured]
    top = 1.1 * max(*measured, high[0], scale * shown.limit if view.goal else 0)
    traces = [
        fig.area("80% band", [*sizes, *sizes[::-1]], [*low, *high[::-1]], fig.AMBER),
        fig.line("Fitted curve", sizes, middle, fig.AMBER),
        fig.dots("Measured", shown.records, measured, fig.GREEN),
        fig.line(f"K = {view.k_dense:,}", [view.k_dense] * 2, [0, top], fig.GREY, "dash"),
    ]
    learning = fig.figure(
        traces,
        fig.axis("Records", "log"),
        fig.axis(title, span=(0, top)),
        levels=[fig.level("Your goal", scale * shown.limit, "end")] if view.goal else [],
    )
    return {"learning": learning}


def _axis(view: EnoughView) -> tuple[str, int]:
    """Return the title of the goal's measure, and the factor by which it is drawn."""
    goal = view.shown_goal
    match goal:
        case Within():
            unit = unit_of(view.target)
            return f"Off by at most, {times_in(goal.percent)}" + (f" ({unit})" if unit else ""), 1
        case Right():
            return "Wrong answers in 100", 100
        case Find():
            return "False alarms in 100 other cases", 100
    return view.target.error_name.capitalize(), 1
