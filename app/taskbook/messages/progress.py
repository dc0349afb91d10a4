"""A book's milestones, why one has no date, and what holds it back."""

from enum import StrEnum, auto

from taskbook.messages.base import Message, counted

# A rate of at least this is given as a whole number.
WHOLE_RATE = 10


class ProvisionalMilestone(Message):
    code = "provisional_milestone"
    wording = "A provisional model"


class FullMilestone(Message):
    code = "full_milestone"
    wording = "A full model (K)"


class GoalMilestone(Message):
    code = "goal_milestone"
    wording = "Your goal, if it takes {records:,} records"

    records: int


class TooFarAway(Message):
    code = "too_far_away"
    wording = "At this pace it is more than twenty years away."


class TooLittleHistory(Message):
    code = "too_little_history"
    wording = "There is too little history to tell the pace."


class TooFewExperts(Message):
    code = "too_few_experts"

    experts: int
    votes: int

    def __str__(self) -> str:
        if not self.experts:
            return "With no expert, no record can be settled."
        return (
            f"A verdict needs {counted(self.votes, 'vote')}, and an expert votes once on a record. "
            f"With {counted(self.experts, 'expert')} voting, no record can be settled."
        )


class NoTerminals(Message):
    code = "no_terminals"
    wording = "With no terminal, no more records come."


class Activity(StrEnum):
    """The work that brings records, or their verdicts."""

    ENTRY = auto()
    LABELLING = auto()
    RESULTS = auto()


class Stalled(Message):
    code = "stalled"

    activity: Activity
    days: int

    def __str__(self) -> str:
        names = {
            Activity.ENTRY: "Entry",
            Activity.LABELLING: "Labelling",
            Activity.RESULTS: "The flow of results",
        }
        return f"{names[self.activity]} has stalled: nothing for {self.days} days."


class EntryIsBottleneck(Message):
    code = "entry_is_bottleneck"

    records_a_day: float

    def __str__(self) -> str:
        return f"Entry is the bottleneck: about {_rate(self.records_a_day)} records come a day."


class BacklogMessage(Message):
    """A base for messages about the records that wait for a verdict."""

    waiting: int

    def __str__(self) -> str:
        backlog = "1 record waits" if self.waiting == 1 else f"{self.waiting:,} records wait"
        return self.wording.format(backlog=backlog)


class LabellingIsBottleneck(BacklogMessage):
    code = "labelling_is_bottleneck"
    wording = "Labelling is the bottleneck: {backlog}."


class ResultsAreBottleneck(BacklogMessage):
    code = "results_are_bottleneck"
    wording = "Late results are the bottleneck: {backlog}."


class NoVerdictsYet(BacklogMessage):
    code = "no_verdicts_yet"
    wording = "No verdicts yet, and {backlog}. The date assumes that verdicts keep up."


class VerdictsAssumed(BacklogMessage):
    code = "verdicts_assumed"
    wording = "Too few verdicts show their pace, and {backlog}. The date assumes that they keep up."


class HoursNotGiven(Message):
    code = "hours_not_given"
    wording = "The experts' hours are not given, so the date assumes that they keep up."


class HoursAreBottleneck(Message):
    code = "hours_are_bottleneck"

    verdicts_a_day: float

    def __str__(self) -> str:
        rate = _rate(self.verdicts_a_day)
        return f"Labelling is the bottleneck: the experts' hours settle about {rate} records a day."


def _rate(a_day: float) -> str:
    return f"{a_day:,.0f}" if a_day >= WHOLE_RATE else f"{a_day:.2g}"
