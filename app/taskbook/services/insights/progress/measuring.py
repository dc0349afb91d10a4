"""Sets up the model of a book's flow: from its history, or where that is silent its staffing."""

from dataclasses import replace

import numpy as np

from taskbook.messages.progress import Activity
from taskbook.methods import arrivals, silence
from taskbook.methods.arrays import Floats
from taskbook.methods.arrivals import MIN_RECORDS, Forecast, NoDateReason, Pace
from taskbook.methods.flow import Entry, Expert, FlowModel, Hours, Labelling
from taskbook.methods.rhythm import DAY, WEEK
from taskbook.services.insights.progress import fact_flow, forecasting
from taskbook.services.insights.progress.history import History
from taskbook.services.insights.progress.report import TELLING_BACKLOG, Basis, Flow
from taskbook.services.labels import deciding
from taskbook.spec.policy import Policy
from taskbook.spec.staffing import Staffing

# Shares stop this far short of none and of all, as a history cannot show "never".
LEAST_SHARE = 0.001


def of_staffing(staffing: Staffing) -> Flow:
    """Return the flow of an empty book with this staffing."""
    policy = Policy(plan=staffing, quorum=staffing.quorum)
    labelling, basis = _unmeasured_labelling(policy, staffing.experts, seconds_a_vote=None)
    return Flow(model=FlowModel(staffing.entry(), labelling), basis=basis)


def verdict_pace(history: History) -> Pace | Forecast:
    verdicts = history.verdicts
    return arrivals.measure_pace([np.sort(verdicts.times[verdicts.was_awaited])], history.now)


def of_history(
    history: History,
    policy: Policy,
    entry: Entry | Forecast,
    pace: Pace | Forecast,
    awaits_facts: bool = False,
) -> Flow:
    """Return the flow, given the measured entry and the verdicts' pace, or why each is unknown."""
    why_no_entry = None
    if isinstance(entry, Entry):
        modelled_entry = entry
    elif policy.plan and entry.reason is NoDateReason.TOO_LITTLE_HISTORY:
        modelled_entry = policy.plan.entry()
    else:
        modelled_entry = Entry()
        why_no_entry = forecasting.why_no_date(entry, Activity.ENTRY)

    by_facts = awaits_facts or history.verdicts.are_mostly_facts
    if by_facts:
        model, basis = fact_flow.model(history, modelled_entry, pace)
    else:
        model, basis = _by_votes(history, modelled_entry, policy, pace)
    stall = None
    if isinstance(pace, Forecast) and pace.reason is NoDateReason.STALLED:
        activity = Activity.RESULTS if awaits_facts else Activity.LABELLING
        stall = forecasting.why_no_date(pace, activity)
    return Flow(
        model=model,
        basis=basis,
        records=len(history.entries.times),
        usable=len(history.verdicts.times),
        backlog=history.unsettled,
        entry_rate=entry.records_a_day if isinstance(entry, Entry) else 0,
        verdict_rate=pace.rate * DAY if isinstance(pace, Pace) else 0,
        delay=history.verdicts.usual_delay,
        by_facts=by_facts,
        why_no_entry=why_no_entry,
        stall=stall,
    )


def _by_votes(
    history: History, entry: Entry, policy: Policy, pace: Pace | Forecast
) -> tuple[FlowModel, Basis]:
    backlog = max(history.unsettled - history.disputes, 0)
    labelling, basis = _labelling(history, policy, backlog, pace)
    if basis is not Basis.UNKNOWN and labelling.fewest_votes < labelling.quorum:
        labelling = replace(labelling, disagreement=history.votes.disagreement)
    judged = history.disputes + int(np.count_nonzero(history.verdicts.was_awaited))
    disputed_share = history.disputes / judged if judged >= MIN_RECORDS else 0
    model = FlowModel(
        entry,
        labelling,
        backlog,
        # Experts who keep up have emptied the queue within the week.
        delay=0 if basis is Basis.MEASURED else min(history.verdicts.usual_delay, WEEK),
        awaited_share=max(history.share_for_experts, LEAST_SHARE),
        disputed_share=min(disputed_share, 1 - LEAST_SHARE),
    )
    return model, basis


def _labelling(
    history: History, policy: Policy, backlog: int, verdicts: Pace | Forecast
) -> tuple[Labelling, Basis]:
    """Return the experts. Their pace is their limit only while a backlog stands."""
    votes = history.votes
    user_ids = [user_id for user_id in np.unique(votes.user_ids) if user_id in history.voter_ids]
    logs = {user_id: np.sort(votes.times[votes.user_ids == user_id]) for user_id in user_ids}
    pace = arrivals.measure_pace(list(logs.values()), history.now)
    if not isinstance(pace, Pace):
        if isinstance(verdicts, Pace) and backlog >= TELLING_BACKLOG:
            # Votes are too rare to tell the experts apart, but older verdicts show their pace.
            experts = max(history.experts, len(logs))
            each = verdicts.rate * DAY * deciding.fewest_votes(policy) / max(experts, 1)
            return _panel(policy, [Expert(each)] * experts), Basis.MEASURED
        experts = max(history.experts, len(logs), 1)
        if policy.plan and policy.plan.experts >= min(deciding.fewest_votes(policy), experts):
            experts = policy.plan.experts
        return _unmeasured_labelling(policy, experts, votes.usual_seconds)

    busy_since = _backlog_stands_since(history, backlog)
    start = history.now - arrivals.HISTORY
    if history.now - busy_since >= WEEK:
        start = max(start, busy_since)
    everyone = []
    at_work = []
    for user_id, log in logs.items():
        given = int(np.count_nonzero(votes.is_waiting & (votes.user_ids == user_id)))
        everyone.append(Expert(_votes_a_day(log, pace, start), given))
        has_nothing_to_do = backlog - given < TELLING_BACKLOG
        if has_nothing_to_do or not silence.is_silent(log, history.now):
            at_work.append(everyone[-1])
    measured = replace(_panel(policy, at_work or everyone), hours=Hours.of(pace))

    has_stood = history.now - busy_since >= min(WEEK, pace.span / 2)
    if has_stood:
        return measured, Basis.MEASURED
    limit = policy.plan.votes_a_day(votes.usual_seconds) if policy.plan else None
    if limit is not None:
        staffed = [
            replace(expert, votes_a_day=max(expert.votes_a_day, limit))
            for expert in measured.experts
        ]
        return replace(measured, experts=tuple(staffed)), Basis.STAFFING
    a_weeks_work = measured.verdicts_a_day * WEEK / DAY
    if backlog > max(a_weeks_work, TELLING_BACKLOG):
        return measured, Basis.MEASURED
    return replace(measured, has_limit=False), Basis.KEEPS_UP


def _unmeasured_labelling(
    policy: Policy, experts: int, seconds_a_vote: float | None
) -> tuple[Labelling, Basis]:
    limit = policy.plan.votes_a_day(seconds_a_vote) if policy.plan else None
    labelling = _panel(policy, [Expert(limit or 0)] * experts)
    if limit is None:
        return replace(labelling, has_limit=False), Basis.UNKNOWN
    return labelling, Basis.STAFFING


def _panel(policy: Policy, experts: list[Expert]) -> Labelling:
    fewest_votes = deciding.fewest_votes(policy)
    return Labelling(tuple(experts), quorum=policy.quorum, fewest_votes=fewest_votes)


def _votes_a_day(log: Floats, pace: Pace, start: float) -> float:
    """Return one expert's pace since `start`. A newcomer's first burst is spread over a day."""
    began, now = pace.clock.to_working_time([max(log[0], start), pace.now])
    worked = max(float(now - began), min(DAY, pace.span))
    return int(np.count_nonzero(log > max(log[0], start))) / worked * DAY


def _backlog_stands_since(history: History, backlog: int) -> float:
    """Return the last time at which hardly any record waited."""
    if backlog < TELLING_BACKLOG:
        return history.now
    entered = np.sort(history.entries.times)
    settled = np.sort(history.verdicts.times)
    entered_later = len(entered) - np.searchsorted(entered, entered, "left")
    settled_later = len(settled) - np.searchsorted(settled, entered, "left")
    waiting_before = backlog - history.share_for_experts * entered_later + settled_later
    return float(entered[waiting_before < TELLING_BACKLOG].max(initial=entered[0]))
