from itertools import cycle

from taskbook.services.outlook import View
from taskbook.services.usable import Milestones
from taskbook.web.charts import figure as fig
from taskbook.web.charts.figure import Part

IDLE_LABELS = [
    "<1 min",
    "1–5 min",
    "5–15 min",
    "15–60 min",
    "1–4 h",
    "4–12 h",
    "12–24 h",
    "1–3 d",
    ">3 d",
]


def growth(view: View, milestones: Milestones) -> Part:
    goal, dates = milestones.k_dense, view.forecast
    traces = [
        fig.line("Records", view.times, view.records, fig.BLUE),
        fig.line(
            "Usable records",
            view.times,
            view.usable,
            fig.GREEN,
            fill="tozeroy",
            fillcolor="#0b6b5722",
        ),
    ]
    if dates and dates.p50:
        now, count = view.computed_at, view.usable[-1]
        traces += [
            fig.area("80% range", [now, dates.p10, dates.p90], [count, goal, goal], fig.AMBER),
            fig.line("Forecast", [now, dates.p50], [count, goal], fig.AMBER, "dash"),
        ]
    shapes = [
        fig.level(f"K = {goal:,}: full model", goal),
        fig.level(f"{milestones.k_kolmogorov:,}: provisional model", milestones.k_kolmogorov),
    ]
    reach = [0, 1.12 * max(goal, view.records[-1])]
    return fig.figure(
        traces, fig.axis(type="date"), fig.axis("Records", range=reach), shapes=shapes
    )


def idle_times(view: View) -> Part:
    busiest = sorted(view.paces, key=lambda pace: -pace.records)[: len(fig.PALETTE)]
    traces = (
        fig.bars(pace.name, IDLE_LABELS, pace.idle_counts, colour)
        for pace, colour in zip(busiest, cycle(fig.PALETTE))
    )
    return fig.figure(
        traces, fig.axis("Idle time between records"), fig.axis("Times"), showlegend=True
    )
