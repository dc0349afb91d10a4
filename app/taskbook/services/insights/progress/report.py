"""The outlook: a book's pace and forecasts, as the scheduler stores them for pages to read."""

from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Self

from pydantic import BaseModel

from taskbook.messages import AnyMessage, Message
from taskbook.methods.flow import FlowModel
from taskbook.methods.idling import Family
from taskbook.services.jobs.analyses import Result

# Fewer waiting records than this say nothing of whether verdicts keep up.
TELLING_BACKLOG = 10
# Verdicts keep up if they come at this share of the rate of entry.
KEEPING_UP = 0.85
# Stands for a terminal's id on the records that users sent through the API.
NO_TERMINAL = 0


class DateRange(BaseModel):
    """When some records will exist: by the formula T0, and early, likely and late."""

    formula: datetime
    p10: datetime
    p50: datetime
    p90: datetime


# A forecast as the API and the command give it. It is worded, and so is never stored.
class Dates(BaseModel):
    """With no date to give, the times are null and `reason` says why."""

    formula: datetime | None
    p10: datetime | None
    p50: datetime | None
    p90: datetime | None
    reason: str | None

    @classmethod
    def of(cls, expected: DateRange | None, why_no_date: Message | None) -> Self:
        if expected is None:
            return cls(formula=None, p10=None, p50=None, p90=None, reason=str(why_no_date))
        return cls(**dict(expected), reason=None)


class MilestoneForecast(BaseModel):
    """When the book will have so many usable records.

    Until it has them, either `expected` or `why_no_date` is set.
    """

    name: AnyMessage
    records: int
    expected: DateRange | None = None
    why_no_date: AnyMessage | None = None
    bottleneck: AnyMessage | None = None
    by_plan: bool = False  # The staffing sets the date, which then has no range.

    @property
    def is_reached(self) -> bool:
        return self.expected is None and self.why_no_date is None

    @property
    def dates(self) -> Dates | None:
        """The forecast as the API gives it, or None once the milestone is reached."""
        return None if self.is_reached else Dates.of(self.expected, self.why_no_date)


class Idling(BaseModel):
    """A histogram of idle seconds in working hours, and the counts that `family` would give."""

    edges: list[float]
    counts: list[int]
    family: Family
    fitted: list[float]


class TerminalState(StrEnum):
    ACTIVE = auto()
    NEW = auto()  # It has too little history for its pace to be trusted.
    SILENT = auto()
    REVOKED = auto()


class TerminalPace(BaseModel):
    """How fast one terminal enters records."""

    id: int  # Or `NO_TERMINAL`.
    name: str
    simulated: bool
    state: TerminalState
    records: int
    last_entry: datetime
    per_day: float | None
    mean_idle: float | None  # Working seconds.
    idling: Idling | None

    @property
    def is_working(self) -> bool:
        return self.state in (TerminalState.ACTIVE, TerminalState.NEW)


class Basis(StrEnum):
    """What the limit of labelling, or of late results, rests on."""

    MEASURED = auto()  # A backlog stands, so their pace is their limit.
    STAFFING = auto()  # The hours that the admin gave.
    KEEPS_UP = auto()  # They have kept up, so their limit has not shown.
    UNKNOWN = auto()  # There are too few verdicts to tell, and no hours were given.


class Flow(BaseModel):
    """How records pass from entry to a verdict. Rates are records a day, and 0 if unknown."""

    model: FlowModel
    basis: Basis
    records: int = 0
    usable: int = 0
    backlog: int = 0  # Records of the training sample that wait for a verdict.
    entry_rate: float = 0  # As measured, which the model's need not be.
    verdict_rate: float = 0
    delay: float = 0  # Seconds from entry to verdict, with the wait in the backlog.
    by_facts: bool = False  # True if verdicts come from late results rather than from experts.
    why_no_entry: AnyMessage | None = None
    stall: AnyMessage | None = None  # Set if verdicts have stopped coming.

    @property
    def entry_is_planned(self) -> bool:
        return not self.entry_rate and self.why_no_entry is None

    @property
    def lags(self) -> bool:
        """True if verdicts come more slowly than records, so that the backlog grows."""
        is_slower = 0 < self.verdict_rate < KEEPING_UP * self.entry_rate
        return is_slower and self.backlog >= TELLING_BACKLOG


class Growth(BaseModel):
    """The book's counts over time, from the date of its oldest record until now."""

    first_entry: datetime  # Imported history may be dated before this.
    times: list[datetime]
    records: list[int]
    usable: list[int]


class Outlook(Result):
    kind = "progress"
    fresh_for = timedelta(hours=1)

    computed_at: datetime
    flow: Flow
    paces: list[TerminalPace]
    growth: Growth
    # The rest are all None until the book has inputs.
    k1: float | None = None  # The seconds that it takes to enter one parameter.
    provisional: MilestoneForecast | None = None
    full: MilestoneForecast | None = None
    goal: MilestoneForecast | None = None  # The records that the goal for the error calls for.
    k_reached_at: datetime | None = None

    @property
    def holds_for(self) -> timedelta:
        """How long it is good for while the book does not change: the less, the nearer a date."""
        dates = [milestone.expected for milestone in self.dated_milestones if milestone.expected]
        waits = [(date.p50 - self.computed_at) / 10 for date in dates]
        return max(min([*waits, self.fresh_for]), timedelta(minutes=1))

    @property
    def dated_milestones(self) -> list[MilestoneForecast]:
        """The milestones that lie ahead and have a date, nearest first."""
        milestones = (self.provisional, self.full, self.goal)
        dated = [milestone for milestone in milestones if milestone and milestone.expected]
        return sorted(dated, key=lambda milestone: milestone.records)
