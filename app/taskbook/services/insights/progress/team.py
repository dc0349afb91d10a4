"""How long a team takes to reach a number of usable records, or why it has no date.

The planner, the forecast and What if all ask `wait_for`, and so cannot disagree.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

from taskbook.messages import Message
from taskbook.messages.progress import (
    EntryIsBottleneck,
    HoursAreBottleneck,
    HoursNotGiven,
    LabellingIsBottleneck,
    NoTerminals,
    NoVerdictsYet,
    ResultsAreBottleneck,
    TooFarAway,
    TooFewExperts,
    TooLittleHistory,
    VerdictsAssumed,
)
from taskbook.methods.flow import FlowModel
from taskbook.services.insights.progress.report import TELLING_BACKLOG, Basis, Flow

MOST_TO_ADD = 1000


@dataclass(frozen=True)
class TeamChange:
    """How many of each are added, or if negative taken away."""

    terminals: int = 0
    experts: int = 0
    parameters: int = 0


NO_CHANGE = TeamChange()


@dataclass(frozen=True)
class Wait:
    """How long it takes until a book has so many usable records."""

    records: int
    seconds: float = math.inf
    why_no_date: Message | None = None
    bottleneck: Message | None = None  # Or what the date assumes.

    @property
    def is_reached(self) -> bool:
        return self.seconds == 0


def wait_for(flow: Flow, records: int, change: TeamChange = NO_CHANGE) -> Wait:
    """Return the wait for this many usable records, after a change of the team."""
    needed = records - flow.usable
    if needed <= 0:
        return Wait(records, seconds=0)
    experts = 0 if flow.by_facts else change.experts
    model = flow.model.changed(change.terminals, experts, change.parameters)
    if obstacle := _obstacle(flow, model, needed):
        return Wait(records, why_no_date=obstacle)
    seconds = model.seconds_until(needed)
    if math.isinf(seconds):
        return Wait(records, why_no_date=TooFarAway())
    return Wait(records, seconds, bottleneck=_bottleneck(flow, model, needed))


def people_to_add(flow: Flow, records: int, seconds: float) -> TeamChange | None:
    """Return the fewest who must join for the records to come in time, or None if no team can."""

    def is_in_time(terminals: int, experts: int) -> bool:
        return wait_for(flow, records, TeamChange(terminals, experts)).seconds <= seconds

    if not is_in_time(MOST_TO_ADD, MOST_TO_ADD):
        return None
    counts = range(MOST_TO_ADD + 1)
    terminals = bisect_left(counts, True, key=lambda count: is_in_time(count, MOST_TO_ADD))
    experts = bisect_left(counts, True, key=lambda count: is_in_time(terminals, count))
    return TeamChange(terminals, experts)


def _obstacle(flow: Flow, model: FlowModel, needed: int) -> Message | None:
    """Return why no date can be given, if there is a reason other than its distance."""
    takes_entry = model.to_enter(needed) > 0
    if takes_entry and flow.why_no_entry:
        return flow.why_no_entry
    if flow.stall and (flow.backlog >= TELLING_BACKLOG or not takes_entry):
        return flow.stall
    labelling = model.labelling
    if labelling.lacks_experts:
        return TooFewExperts(experts=len(labelling.experts), votes=labelling.fewest_votes)
    if takes_entry:
        return None if model.entry.terminals else NoTerminals()
    return TooLittleHistory() if flow.basis is Basis.UNKNOWN else None


def _bottleneck(flow: Flow, model: FlowModel, needed: int) -> Message:
    if model.is_held_by_labelling(needed):
        if flow.by_facts:
            return ResultsAreBottleneck(waiting=flow.backlog)
        if flow.basis is Basis.STAFFING:
            return HoursAreBottleneck(verdicts_a_day=model.labelling.verdicts_a_day)
        return LabellingIsBottleneck(waiting=flow.backlog)
    if flow.basis is Basis.UNKNOWN:
        if flow.backlog and not flow.usable:
            return NoVerdictsYet(waiting=flow.backlog)
        if flow.backlog >= TELLING_BACKLOG:
            return VerdictsAssumed(waiting=flow.backlog)
        if flow.entry_is_planned and not flow.by_facts:
            return HoursNotGiven()
    return EntryIsBottleneck(records_a_day=model.entry.records_a_day)
