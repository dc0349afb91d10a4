"""The chart of a report."""

from collections import defaultdict

from taskbook.services.insights.reports.grouping import ByPeriod, Group
from taskbook.services.insights.reports.tabulating import Figures, Report
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart

MOST_CATEGORIES = 120


def of_report(report: Report) -> dict[str, ChartPart]:
    """Return the page's chart by its name, unless there is too little or too much to draw."""
    firsts = list(dict.fromkeys(groups[0] for groups in report.rows if groups))
    series: defaultdict[str, dict[Group, Figures]] = defaultdict(dict)
    for groups, figures in report.rows.items() if firsts else ():
        series[groups[1].title if groups[1:] else ""][groups[0]] = figures
    has_levels_and_series = report.levels and len(report.groupings) > 1
    too_many = len(series) > len(fig.PALETTE)
    if not 2 <= len(firsts) <= MOST_CATEGORIES or too_many or has_levels_and_series:
        return {}
    places = range(len(firsts))
    rows = {name: [its.get(first, Figures()) for first in firsts] for name, its in series.items()}
    traces = []
    if report.number:
        y_title = f"Mean of {report.number.label}"
        for (name, row), colour, dash in zip(
            rows.items(), fig.PALETTE, fig.DASHES * 2, strict=False
        ):
            means = [figures.mean for figures in row]
            if isinstance(report.groupings[0], ByPeriod):
                traces.append(fig.line(name or "Mean", places, means, colour, dash, marked=True))
            else:
                traces.append(fig.dots(name or "Mean", places, means, colour))
    elif report.levels:
        y_title = "Records"
        for (title, levels), colour in zip(_bars(report), fig.PALETTE, strict=False):
            counts = [sum(figures.by_level[level] for level in levels) for figures in rows[""]]
            traces.append(fig.bars(title, places, counts, colour))
    else:
        y_title = "Records"
        for (name, row), colour in zip(rows.items(), fig.PALETTE, strict=False):
            counts = [figures.records for figures in row]
            traces.append(fig.bars(name or "Records", places, counts, colour))
    x_axis = fig.categories(report.groupings[0].title, (first.title for first in firsts))
    return {"report": fig.figure(traces, x_axis, fig.axis(y_title, from_zero=not report.number))}


def _bars(report: Report) -> list[tuple[str, list[Group]]]:
    """Return each colour's title and levels. Where colours run out, the rarest share the last."""
    if len(report.levels) <= len(fig.PALETTE):
        return [(level.title, [level]) for level in report.levels]
    common = dict(report.total.by_level.most_common(len(fig.PALETTE) - 1))
    own = [(level.title, [level]) for level in report.levels if level in common]
    return [*own, ("Others", [level for level in report.levels if level not in common])]
