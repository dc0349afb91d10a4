"""What a target's labels come to: a verdict, a dispute, or nothing yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from taskbook.services.labels import standing
from taskbook.services.labels.reliability import Reliability
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.voting import voting_on
from taskbook.spec import Target
from taskbook.spec.policy import Policy
from taskbook.tables import Source

DISPUTED: Literal["disputed"] = "disputed"
# How much a verdict counts in training, by its source. That of votes depends on how they agree.
FACT_WEIGHT = 1.0
RULE_WEIGHT = 0.3


@dataclass(frozen=True)
class Decision:
    """A verdict that is still to be stored."""

    value: Any
    source: Source
    weight: float
    settled_at: datetime


def decide(
    target: Target, labels: Sequence[StandingLabel], policy: Policy, reliability: Reliability | None
) -> Decision | Literal["disputed"] | None:
    """Return the verdict, `DISPUTED`, or None while more votes are needed.

    `labels` are the standing ones of one record and target, oldest first. A fact outranks a ruling,
    a ruling outranks votes, and any vote outranks an imported verdict or a rule.
    """
    if fact := standing.fact_in(labels):
        return _as_given(fact)
    votes = standing.votes_in(labels)
    if ruling := standing.ruling_in(labels):
        return _by_ruling(target, ruling, votes, policy)
    imported = standing.imported_verdict_in(labels)
    if votes:
        # No queue offers a record whose verdict was imported, so no panel would ever fill.
        quorum = 1 if imported else policy.quorum
        outcome = _by_votes(target, votes, policy, reliability, quorum)
        return outcome or _by_earlier_quorum(target, votes, policy, reliability)
    guesses = [label for label in labels if label.source is Source.RULE]
    if imported or guesses:
        return _as_given(imported or guesses[-1])
    return None


def weight_of(source: Source) -> float:
    """Return how much a verdict counts in training, if one label gives it outright."""
    return RULE_WEIGHT if source is Source.RULE else FACT_WEIGHT


def tolerance_of(target: Target, policy: Policy, values: Sequence[Any]) -> float:
    """Return how far these values of the target may differ and still agree."""
    return policy.agree_within.get(target.key) or target.default_tolerance(values)


def fewest_votes(policy: Policy) -> int:
    """Return how many votes a verdict needs if the first two agree."""
    return min(policy.quorum, 2) if policy.stop_at_agreement else policy.quorum


def _as_given(label: StandingLabel) -> Decision:
    return Decision(label.value, label.source, weight_of(label.source), label.created_at)


def _by_ruling(
    target: Target, ruling: StandingLabel, votes: Sequence[StandingLabel], policy: Policy
) -> Decision:
    """Weigh a ruling by the share of the panel that backs it, counting it as one more vote."""
    backers = [vote for vote in votes if _agree(target, policy, vote, ruling)]
    weight = (len(backers) + 1) / (len(votes) + 1)
    return Decision(ruling.value, Source.PANEL, weight, ruling.created_at)


def _by_earlier_quorum(
    target: Target, votes: Sequence[StandingLabel], policy: Policy, reliability: Reliability | None
) -> Decision | None:
    """Return the verdict that the votes had reached before the quorum was raised, if any."""
    quorum = max(votes, key=lambda vote: vote.created_at).quorum
    outcome = _by_votes(target, votes, policy, reliability, quorum) if quorum else None
    return outcome if isinstance(outcome, Decision) else None


def _by_votes(
    target: Target,
    votes: Sequence[StandingLabel],
    policy: Policy,
    reliability: Reliability | None,
    quorum: int,
) -> Decision | Literal["disputed"] | None:
    is_panel = len(votes) > 1
    first_two_agree = is_panel and _agree(target, policy, votes[0], votes[1])
    needed = min(quorum, fewest_votes(policy)) if first_two_agree else quorum
    if len(votes) < needed:
        return None
    # A lone expert's value stands as given, whatever their bias.
    weighting = reliability if is_panel else None
    tolerance = tolerance_of(target, policy, [vote.value for vote in votes])
    consensus = voting_on(target).combine(votes, tolerance, weighting)
    if consensus is None:
        return DISPUTED
    source = Source.PANEL if is_panel else Source.EXPERT
    quorum_reached_at = sorted(vote.created_at for vote in votes)[needed - 1]
    return Decision(consensus.value, source, consensus.weight, quorum_reached_at)


def _agree(target: Target, policy: Policy, first: StandingLabel, second: StandingLabel) -> bool:
    """Return True if two labels' values agree, or if each lies in the other's range."""
    tolerance = tolerance_of(target, policy, [first.value, second.value])
    if target.agree(first.value, second.value, tolerance):
        return True
    return _range_holds(first, second.value) and _range_holds(second, first.value)


def _range_holds(label: StandingLabel, value: Any) -> bool:
    return label.low is not None and label.high is not None and label.low <= value <= label.high
