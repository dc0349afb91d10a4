"""The forecast for a book that does not exist yet, from its staffing alone."""

from dataclasses import dataclass

from taskbook.methods import accumulation
from taskbook.services.insights.progress import measuring, team
from taskbook.services.insights.progress.team import Wait
from taskbook.spec.staffing import DAYS_IN_A_WEEK, Staffing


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
    records_a_week: float
    hours_to_keep_up: float  # A week, from each expert.
    provisional: Workload
    full: Workload
    layer_sizes: list[int]  # Of Kolmogorov's network, from its inputs to its output.

    @property
    def overworks_experts(self) -> bool:
        """True if the date assumes that the experts keep up, and that takes over a working week."""
        working_week = self.staffing.hours_a_day * self.staffing.days_a_week
        return self.staffing.expert_hours_a_week is None and self.hours_to_keep_up > working_week


def view(staffing: Staffing) -> PlannerView:
    n = staffing.n
    records_a_week = staffing.entry().records_a_day * DAYS_IN_A_WEEK
    return PlannerView(
        staffing=staffing,
        records_a_week=records_a_week,
        hours_to_keep_up=staffing.expert_hours(records_a_week),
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
