"""A book's staffing: the pace that its team expects, before there is anything to measure."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from taskbook.methods import accumulation, flow
from taskbook.methods.flow import Entry
from taskbook.methods.rhythm import HOUR
from taskbook.spec.book import MAX_PARAMETERS

MINUTE = 60
DAYS_IN_A_WEEK = 7

Headcount = Annotated[int, Field(ge=1, le=10_000)]
HoursAWeek = Annotated[float, Field(ge=0.01, le=24 * DAYS_IN_A_WEEK)]
BlankIsNone = BeforeValidator(lambda hours: None if hours == "" else hours)


class Staffing(BaseModel):
    """Who enters and labels records of `n` parameters, and how fast."""

    model_config = ConfigDict(frozen=True)

    n: Annotated[int, Field(ge=1, le=MAX_PARAMETERS)] = 4
    terminals: Headcount = 3
    entry_seconds: Annotated[float, Field(ge=0.1, le=3600)] = 15  # For one parameter: k1.
    idle_minutes: Annotated[float, Field(ge=0, le=100_000)] = 20  # Between two records.
    hours_a_day: Annotated[float, Field(ge=0.1, le=24)] = 8
    days_a_week: Annotated[int, Field(ge=1, le=DAYS_IN_A_WEEK)] = 5
    experts: Headcount = 1
    # Each expert's. With none given, the experts are taken to keep up.
    expert_hours_a_week: Annotated[HoursAWeek | None, BlankIsNone] = None
    label_seconds: Annotated[float, Field(ge=1, le=86_400)] = 60
    quorum: Annotated[int, Field(ge=1, le=15)] = 1  # Labels for each record.

    @property
    def cycles(self) -> list[float]:
        """For each terminal, the seconds from one record to its next."""
        cycle = accumulation.cycle_time(self.n, self.entry_seconds, self.idle_minutes * MINUTE)
        return [cycle] * self.terminals

    @property
    def records_a_week(self) -> float:
        return self.entry().records_a_day * DAYS_IN_A_WEEK

    @property
    def hours_to_keep_up(self) -> float:
        """The hours a week that each expert must label to keep up with the terminals."""
        return self.expert_hours(self.records_a_week)

    @property
    def overworks_experts(self) -> bool:
        """True if the experts are taken to keep up, and that takes over a working week."""
        working_week = self.hours_a_day * self.days_a_week
        return self.expert_hours_a_week is None and self.hours_to_keep_up > working_week

    def working_hours(self, records: int) -> float:
        """Return the working hours that the terminals need to enter this many records: T0."""
        return accumulation.first_period(records, self.cycles) / HOUR

    def expert_hours(self, records: float) -> float:
        """Return the hours of labelling that this many records need from each expert."""
        return records * self.quorum * self.label_seconds / HOUR / self.experts

    def entry(self) -> Entry:
        """Return the terminals' part of the flow."""
        cycle = self.cycles[0]
        each = flow.a_day(self.hours_a_day * self.days_a_week, cycle)
        return Entry((each,) * self.terminals, parameter_share=self.entry_seconds / cycle)

    def votes_a_day(self, measured_seconds: float | None = None) -> float | None:
        """Return the most votes that one expert gives in a mean day, if their hours are known."""
        if self.expert_hours_a_week is None:
            return None
        return flow.a_day(self.expert_hours_a_week, measured_seconds or self.label_seconds)
