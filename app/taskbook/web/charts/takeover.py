"""The chart of how the share that the model can take over has grown."""

from taskbook.services.insights.takeover.overview import TakeoverView
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart


def growth(view: TakeoverView) -> dict[str, ChartPart]:
    """Return the page's charts by name. There is none until there are cycles to compare."""
    shares = [round(100 * cycle.at_rate.share, 1) for cycle in view.cycles]
    if len(shares) < 2 or not any(shares):
        return {}
    numbers = [str(cycle.number) for cycle in view.cycles]
    figure = fig.figure(
        [fig.line("Answered alone", range(len(shares)), shares, fig.GREEN, marked=True)],
        fig.categories("Cycle", numbers),
        fig.axis("Answered alone, %", span=(0, 105)),
    )
    return {"growth": figure}
