"""What would make a book ready sooner: other teams, and what it takes to meet a date."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from enum import StrEnum, auto

from sqlalchemy.orm import Session

from taskbook.messages.progress import TooLittleHistory
from taskbook.methods import accumulation
from taskbook.services.insights.progress import team
from taskbook.services.insights.progress.report import Flow, Outlook
from taskbook.services.insights.progress.team import NO_CHANGE, TeamChange, Wait
from taskbook.services.jobs import analyses
from taskbook.tables import Book


class Scenario(StrEnum):
    """A change that is worked out unasked."""

    AS_IT_IS = auto()
    TERMINAL_MORE = auto()
    TERMINAL_FEWER = auto()
    EXPERT_MORE = auto()
    EXPERT_FEWER = auto()
    PARAMETER_FEWER = auto()


CHANGES = {
    Scenario.AS_IT_IS: NO_CHANGE,
    Scenario.TERMINAL_MORE: TeamChange(terminals=1),
    Scenario.TERMINAL_FEWER: TeamChange(terminals=-1),
    Scenario.EXPERT_MORE: TeamChange(experts=1),
    Scenario.EXPERT_FEWER: TeamChange(experts=-1),
    Scenario.PARAMETER_FEWER: TeamChange(parameters=-1),
}


@dataclass(frozen=True)
class FewerParameters:
    dropped: int
    k: int


@dataclass(frozen=True)
class Deadline:
    """What it takes to have the records by a day: more people, or else fewer parameters."""

    has_passed: bool = False
    is_on_course: bool = False
    more_people: TeamChange | None = None
    fewer_parameters: FewerParameters | None = None


@dataclass(frozen=True)
class Aim:
    """What the page counts down to: the goal's records while they lie ahead, and else K."""

    flow: Flow
    n: int
    goal_records: int | None

    def wait(self, change: TeamChange = NO_CHANGE) -> Wait:
        n = max(self.n + change.parameters, 1)
        records = self.goal_records or accumulation.k_dense(n)
        return team.wait_for(self.flow, records, replace(change, parameters=n - self.n))

    def allows(self, change: TeamChange) -> bool:
        """Return False for a change that has no answer. A goal's records are for today's inputs."""
        if change.parameters:
            return self.goal_records is None and self.n + change.parameters > 0
        return not (change.experts and self.flow.by_facts)


@dataclass(frozen=True)
class WhatIfView:
    """What the page "What if" shows. Waits count from `since`."""

    aim: Aim
    since: datetime
    scenarios: dict[Scenario, Wait]
    tried: Wait | None  # After the change that the user asked about.
    deadline: Deadline | None

    def date_of(self, wait: Wait) -> datetime:
        return self.since + timedelta(seconds=round(wait.seconds))


def view(tx: Session, book: Book, change: TeamChange, ready_by: date | None) -> WhatIfView | None:
    """Return the wait with other teams, or None while there is no pace to work from."""
    outlook = analyses.read(tx, book, Outlook)
    if outlook is None:
        return None
    goal = outlook.goal
    goal_records = goal.records if goal and not goal.is_reached else None
    aim = Aim(outlook.flow, book.trained_spec.n, goal_records)
    if isinstance(aim.wait().why_no_date, TooLittleHistory):
        return None
    if goal_records:
        change = replace(change, parameters=0)
    deadline = None
    if ready_by and ready_by <= book.calendar.today():
        deadline = Deadline(has_passed=True)
    elif ready_by:
        time_left = book.calendar.end_of(ready_by) - outlook.computed_at
        deadline = _deadline(aim, time_left.total_seconds())
    return WhatIfView(
        aim=aim,
        since=outlook.computed_at,
        scenarios={name: aim.wait(usual) for name, usual in CHANGES.items() if aim.allows(usual)},
        tried=None if change == NO_CHANGE else aim.wait(change),
        deadline=deadline,
    )


def _deadline(aim: Aim, seconds: float) -> Deadline:
    as_it_is = aim.wait()
    if as_it_is.seconds <= seconds:
        return Deadline(is_on_course=True)
    return Deadline(
        more_people=team.people_to_add(aim.flow, as_it_is.records, seconds),
        fewer_parameters=None if aim.goal_records else _parameters_to_drop(aim, seconds),
    )


def _parameters_to_drop(aim: Aim, seconds: float) -> FewerParameters | None:
    for dropped in range(1, aim.n):
        wait = aim.wait(TeamChange(parameters=-dropped))
        if wait.seconds <= seconds:
            return FewerParameters(dropped, wait.records)
    return None
