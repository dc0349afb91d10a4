"""Charts of the quality index."""

from collections.abc import Sequence
from itertools import compress

from taskbook.services.insights.ranking import RankingView
from taskbook.services.insights.ranking_report import RankedRecord
from taskbook.services.insights.recoveries import Recovery
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import ChartPart

MOST_CHARTED = 15


def ranking(view: RankingView) -> dict[str, ChartPart]:
    """Return the page's charts by name."""
    if view.ranking is None or view.scorer is None:
        return {}
    groups = [mark.group for mark in view.scorer.marks]
    charts = {"make_up": _make_up(view.ranking.ranked[:MOST_CHARTED], groups)}
    if view.ranking.recoveries:
        charts["recovery"] = _errors_by_pass(view.ranking.main_recoveries)
    return charts


def _make_up(best: Sequence[RankedRecord], group_of_part: Sequence[str]) -> ChartPart:
    """Return a bar for each record, stacked from what each group of fields adds to its J."""
    traces = []
    for group, colour in zip(dict.fromkeys(group_of_part), fig.PALETTE, strict=False):
        in_group = [group_of_this == group for group_of_this in group_of_part]
        sums = [sum(compress(record.parts, in_group)) for record in best]
        traces.append(fig.bars(group, range(len(best)), sums, colour))
    names = (f"{record.place}. {record.label}" for record in best)
    return fig.figure(traces, fig.categories("", names), fig.axis("J", from_zero=True))


def _errors_by_pass(recoveries: Sequence[Recovery]) -> ChartPart:
    pass_count = max(len(recovery.errors) for recovery in recoveries)
    passes = range(1, pass_count + 1)
    traces = []
    for recovery, colour, dash in zip(recoveries, fig.PALETTE, fig.DASHES, strict=False):
        # Ridge's one error is repeated, to be drawn as a level.
        errors = recovery.errors * (pass_count // len(recovery.errors))
        traces.append(fig.line(recovery.by.method.label, passes, errors, colour, dash))
    y_axis = fig.axis("Error on the known objects", from_zero=True)
    return fig.figure(traces, fig.axis("Pass"), y_axis)
