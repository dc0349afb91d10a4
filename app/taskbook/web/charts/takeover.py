"""The chart of how the share that the model can take over has grown."""

from taskbook.services.insights.takeover.overview import TakeoverView
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import PlotlyPart


def growth(view: TakeoverView) -> dict[str, PlotlyPart]:
    """Return the page's charts by name. There is none until there are cycles to compare."""
    shares = [round(100 * cycle.at_rate.share, 1) for cycle in view.cycles]
    if len(shares) < 2 or not any(shares):
        return {}
    numbers = [str(cycle.number) for cycle in view.cycles]
    figure = fig.figure(
        [fig.line("Answered alone", numbers, shares, fig.GREEN, mode="lines+markers")],
        fig.axis("Cycle", type="category"),
        fig.axis("Answered alone, %", range=[0, 105]),
        showlegend=False,
    )
    return {"growth": figure}
