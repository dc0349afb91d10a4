"""Charts of several runs side by side."""

from collections.abc import Sequence
from itertools import cycle

from taskbook.model.report import LearnerName
from taskbook.services.runs.runs import FinishedRun
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart


def comparison(runs: Sequence[FinishedRun]) -> dict[str, ChartPart]:
    """Return the chart of each run's E(t), and that of its network's error against its time."""
    curves = []
    scores = []
    for finished, colour, dash in zip(runs, cycle(fig.PALETTE), cycle(fig.DASHES)):
        name = f"Run {finished.run.number}"
        report = finished.report
        seconds = [point.seconds for point in report.points]
        errors = [point.training for point in report.points]
        curves.append(fig.line(name, seconds, errors, colour, dash))
        if finished.score:
            error = finished.score.by_learner[LearnerName.NETWORK]
            scores.append(fig.dots(name, [report.fit_seconds], [error], colour))
    return {
        "curves": fig.figure(curves, fig.axis("Seconds"), fig.axis("Error E", from_zero=True)),
        "scores": fig.figure(
            scores,
            fig.axis("Processor seconds to fit", from_zero=True),
            fig.axis("Held-out error", from_zero=True),
        ),
    }
