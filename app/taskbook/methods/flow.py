"""How records become usable: they are entered, wait in a backlog, and get votes or a late fact.

Records are treated as a fluid. `FlowModel.usable_after` says how many more are usable after some
time, and a date is where that reaches the number needed. Rates are means over a week, days off
included, and each kind of work follows its own weekly rhythm.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.methods.arrivals import HORIZON, Pace
from taskbook.methods.rhythm import DAY, HOUR, WEEK, Rhythm

# Halving the horizon this often leaves well under a second.
_HALVINGS = 36

Worker = TypeVar("Worker")


def a_day(hours_a_week: float, seconds_each: float) -> float:
    """Return how many pieces of work these hours give in a mean calendar day.

    >>> a_day(hours_a_week=35, seconds_each=600)
    30.0
    """
    return hours_a_week * HOUR / seconds_each * DAY / WEEK


def full_panels(votes: Floats, seats: int) -> float:
    """Return how many panels can be filled, if each expert has so many `votes` (experts,) to give.

    An expert votes once on a record. So even if the k fastest sit on every panel, the rest must
    fill its other seats, and the slowest seats set the pace.

    >>> full_panels(np.array([100.0, 10, 10]), seats=2)
    20.0
    """
    return float((_without_the_fastest(votes, seats) / np.arange(seats, 0, -1)).min())


def _without_the_fastest(votes: Floats, count: int) -> Floats:
    """Return the sum of the votes without the 0, 1, ... fastest experts, as (count,)."""
    slowest_first = np.sort(np.concatenate([np.zeros(count), votes]))
    return np.cumsum(slowest_first)[::-1][:count]


def _without_the_middle(slowest_first: list[Worker], count: int) -> list[Worker]:
    """Return those who stay if `count` leave from the middle. Of two middles, the faster goes.

    >>> _without_the_middle([1, 2, 3, 4], count=1)
    [1, 2, 4]
    """
    leaving = min(max(count, 0), len(slowest_first))
    first = (len(slowest_first) - leaving + 1) // 2
    return slowest_first[:first] + slowest_first[first + leaving :]


@dataclass(frozen=True)
class Hours:
    """When in the week some work is done. With no `pace`, it is spread evenly."""

    now: float = 0
    pace: tuple[float, ...] = ()  # That of a `Rhythm`.

    @classmethod
    def of(cls, measured: Pace) -> Self:
        return cls(measured.now, tuple(measured.clock.pace.tolist()))

    @cached_property
    def _clock(self) -> Rhythm:
        return Rhythm(np.array(self.pace))

    def days_of_work(self, seconds: float) -> float:
        """Return how many mean days' work is done in the next `seconds`."""
        if not self.pace:
            return seconds / DAY
        start, end = self._clock.to_working_time([self.now, self.now + seconds])
        return float(end - start) / DAY


@dataclass(frozen=True)
class Entry:
    """The terminals."""

    rates: tuple[float, ...] = ()  # Each one's records a day.
    hours: Hours = Hours()
    parameter_share: float = 0  # The share of a terminal's cycle that one parameter takes.

    @classmethod
    def of(cls, pace: Pace, parameter_share: float = 0) -> Self:
        """Return the terminals of a measured pace, which they share as their cycle times say."""
        shares = 1 / np.array(pace.cycles)
        rates = pace.rate * DAY * shares / shares.sum()
        return cls(tuple(rates.tolist()), Hours.of(pace), parameter_share)

    @property
    def terminals(self) -> int:
        return len(self.rates)

    @cached_property
    def records_a_day(self) -> float:
        return sum(self.rates)

    def changed(self, terminals: int, parameters: int) -> Self:
        """Return the entry with more terminals of the mean pace, or without its middle ones."""
        staying = _without_the_middle(sorted(self.rates), -terminals)
        newcomer = self.records_a_day / max(self.terminals, 1)
        # A share that was measured can overstate, and a cycle never shrinks to nothing.
        cycle = max(1 + parameters * self.parameter_share, self.parameter_share)
        return replace(self, rates=(*staying, *[newcomer] * terminals)).slowed(cycle)

    def slowed(self, factor: float) -> Self:
        return replace(self, rates=tuple(rate / factor for rate in self.rates))


@dataclass(frozen=True)
class Expert:
    votes_a_day: float  # At their limit.
    votes_given: int = 0  # On records that are still in the backlog.


@dataclass(frozen=True)
class Labelling:
    """Those who give verdicts. A lab that sends facts is one expert under a quorum of one."""

    experts: tuple[Expert, ...]
    has_limit: bool = True  # If not, they are taken to keep up with any number of records.
    hours: Hours = Hours()
    quorum: int = 1
    fewest_votes: int = 1  # Two, and below the quorum, if a panel stops when its first two agree.
    disagreement: float = 0  # The share of records on which the first two do not agree.

    @property
    def lacks_experts(self) -> bool:
        return len(self.experts) < self.fewest_votes

    @property
    def verdicts_a_day(self) -> float:
        """How many records they settle in a mean day while a backlog lasts."""
        return self._settle(self._rates, math.inf)

    def changed(self, experts: int) -> Self:
        """Return the labelling with more experts of the mean pace, or without its middle ones."""
        by_pace = sorted(self.experts, key=lambda expert: expert.votes_a_day)
        staying = _without_the_middle(by_pace, -experts)
        newcomer = Expert(float(self._rates.mean()) if self.experts else 0)
        return replace(self, experts=(*staying, *[newcomer] * experts))

    def settled_after(self, seconds: float, offered: float) -> float:
        """Return how many of the `offered` records have all their votes after so many seconds."""
        if not self.has_limit:
            return self._settle(np.full(len(self.experts), offered), offered)
        votes = self._given + self._rates * self.hours.days_of_work(seconds)
        return self._settle(votes, offered)

    @cached_property
    def _rates(self) -> Floats:
        return np.array([expert.votes_a_day for expert in self.experts], dtype=float)

    @cached_property
    def _given(self) -> Floats:
        return np.array([expert.votes_given for expert in self.experts], dtype=float)

    def _settle(self, votes: Floats, offered: float) -> float:
        further_seats = self.quorum - self.fewest_votes
        if self.lacks_experts or not further_seats:
            return min(offered, full_panels(votes, self.quorum))
        # The two fastest do not wait for the others: what they agree on is settled regardless.
        fastest_first = np.sort(votes)[::-1]
        mean_seats = 2 + self.disagreement * further_seats
        shared = (_without_the_fastest(votes, 2) / [mean_seats, mean_seats - 1]).min()
        pairs = min(offered, float(max(shared, fastest_first[1])))
        completed = min(self.disagreement * pairs, full_panels(fastest_first[2:], further_seats))
        return (1 - self.disagreement) * pairs + completed


@dataclass(frozen=True)
class FlowModel:
    """A book's flow from now on.

    >>> experts = Labelling((Expert(9), Expert(9)))
    >>> round(FlowModel(Entry((10,)), experts, backlog=1500).seconds_until(900) / DAY)
    50
    """

    entry: Entry
    labelling: Labelling
    backlog: float = 0  # Records that wait, and can be expected to get their votes or fact.
    delay: float = 0  # Seconds from entry to verdict, apart from any wait in a standing backlog.
    awaited_share: float = 1  # Of new records, those that will get their votes or fact.
    disputed_share: float = 0  # Of records with all their votes, those that stay in dispute.

    def usable_after(self, seconds: float) -> float:
        """Return how many more records are usable after so many seconds."""
        days_of_entry = self.entry.hours.days_of_work(max(seconds - self.delay, 0))
        entered = self.entry.records_a_day * days_of_entry
        due = self.backlog if seconds >= self.delay else self.backlog * seconds / self.delay
        settled = self.labelling.settled_after(seconds, due + self.awaited_share * entered)
        return settled * (1 - self.disputed_share)

    def seconds_until(self, needed: int) -> float:
        """Return how long `needed` more usable records take. Beyond `HORIZON` it is infinite."""
        if self.usable_after(HORIZON) < needed:
            return math.inf
        early = 0.0
        late = HORIZON
        for _ in range(_HALVINGS):
            middle = (early + late) / 2
            if self.usable_after(middle) < needed:
                early = middle
            else:
                late = middle
        return late

    def to_enter(self, needed: int) -> float:
        """Return how many records must still be entered for `needed` more to become usable."""
        beyond_backlog = needed / (1 - self.disputed_share) - self.backlog
        return max(beyond_backlog, 0) / self.awaited_share

    def is_held_by_labelling(self, needed: int) -> bool:
        """Return True if the backlog is enough, or if faster labelling would gain over 2%."""
        unlimited = replace(self, labelling=replace(self.labelling, has_limit=False))
        gains = unlimited.seconds_until(needed) < 0.98 * self.seconds_until(needed)
        return gains or not self.to_enter(needed)

    def changed(self, terminals: int = 0, experts: int = 0, parameters: int = 0) -> Self:
        """Return the flow with so many more of each, or if negative fewer."""
        entry = self.entry.changed(terminals, parameters)
        return replace(self, entry=entry, labelling=self.labelling.changed(experts))

    def slowed(self, entry: float, labelling: float) -> Self:
        """Return the flow in which entry and labelling each take so many times as long."""
        experts = tuple(
            replace(expert, votes_a_day=expert.votes_a_day / labelling)
            for expert in self.labelling.experts
        )
        return replace(
            self,
            entry=self.entry.slowed(entry),
            labelling=replace(self.labelling, experts=experts),
        )
