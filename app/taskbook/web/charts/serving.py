"""Charts of how a model does on records that it has not seen."""

from taskbook.model.report import Diagnostics
from taskbook.services.runs.descriptions import ModelDescription
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart


def by_target(model: ModelDescription) -> dict[str, ChartPart]:
    """Return the chart that each scored target's diagnostics allow, by its place among them."""
    charts = {}
    for place, scored in enumerate(model.targets):
        draw = _against_actual if scored.diagnostics.actual else _reliability
        charts[str(place)] = draw(scored.diagnostics)
    return charts


def _against_actual(diagnostics: Diagnostics) -> ChartPart:
    actual = diagnostics.actual
    ends = [min(actual), max(actual)]
    traces = [
        fig.dots("Unseen records", actual, diagnostics.predicted, fig.GREEN),
        fig.line("A perfect answer", ends, ends, fig.GREY, "dash"),
    ]
    return fig.figure(traces, fig.axis("The verdict"), fig.axis("The model's answer"))


def _reliability(diagnostics: Diagnostics) -> ChartPart:
    chances, came_true, counts = zip(*diagnostics.reliability, strict=True)
    captions = [f"{count:,} cases" for count in counts]
    traces = [
        fig.line("The model", chances, came_true, fig.GREEN, marked=True, captions=captions),
        fig.line("Perfectly honest", [0, 1], [0, 1], fig.GREY, "dash"),
    ]
    return fig.figure(
        traces,
        fig.axis("The chance that it gave", percent=True, span=(0, 1)),
        fig.axis("How often it happened", percent=True, span=(0, 1)),
    )
