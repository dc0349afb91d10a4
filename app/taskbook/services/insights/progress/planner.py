"""The forecast for a book that does not exist yet, from its staffing alone."""

from dataclasses import dataclass

from taskbook.methods import accumulation
from taskbook.services.insights.progress import measuring, team
from taskbook.services.insights.progress.team import Wait
from taskbook.spec.staffing import Staffing


@dataclass(frozen=True)
class Workload:
    """What it takes to gather so many records."""

    records: int
    working_hours: float
    wait: Wait
    hours_for_each_expert: float


@dataclass(frozen=True)
class PlannerView:
    staffing: Staffing
    provisional: Workload
    full: Workload
    layer_sizes: list[int]  # Of Kolmogorov's network, from its inputs to its output.


def view(staffing: Staffing) -> PlannerView:
    n = staffing.n
    return PlannerView(
        staffing=staffing,
        provisional=_workload(staffing, accumulation.k_kolmogorov(n)),
        full=_workload(staffing, accumulation.k_dense(n)),
        layer_sizes=[n, n * (2 * n + 1), 2 * n + 1, 1],
    )


def _workload(staffing: Staffing, records: int) -> Workload:
    return Workload(
        records=records,
        working_hours=staffing.working_hours(records),
        wait=team.wait_for(measuring.of_staffing(staffing), records),
        hours_for_each_expert=staffing.expert_hours(records),
    )
