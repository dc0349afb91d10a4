"""A discrete-event simulation of terminals, experts and a lab. It imports nothing of Taskbook.

Times are seconds from a Monday's midnight. Idle times and the lengths of votes are random.
"""

import heapq
import itertools
import math
from dataclasses import dataclass, field

HOUR = 3600
DAY = 24 * HOUR
# With nothing to do, an expert looks again after this long.
LOOKS_AGAIN = 900


@dataclass
class Worker:
    """Someone who works `hours` from `opens` on the first `days` of each week."""

    opens: float
    hours: float
    days: int
    seconds_each: float
    has_left: bool = False
    next_new: int = 0  # An expert has seen the records before this one.

    @property
    def a_week(self):
        return self.hours * HOUR * self.days / self.seconds_each

    def after(self, time, work):
        """Return when so many seconds of work are done, if they start at `time`."""
        day = int(time // DAY)
        while True:
            start = max(time, day * DAY + self.opens * HOUR)
            left = day * DAY + (self.opens + self.hours) * HOUR - start
            if day % 7 < self.days and left > 0:
                if work < left:
                    return start + work
                work -= left
            day += 1


@dataclass
class Case:
    entered: float
    terminal: int | None  # None for an imported row.
    is_hard: bool  # Its first two votes disagree.
    voters: list = field(default_factory=list)  # With those who hold it now.
    votes: list = field(default_factory=list)  # The time, expert and seconds of each.
    settled: float | None = None
    is_disputed: bool = False


@dataclass
class Rules:
    quorum: int = 1
    stop_at_agreement: bool = False
    hard_share: float = 0
    fact_days: float | None = None  # The mean delay, if verdicts are late facts.
    lost_share: float = 0


class Simulation:
    def __init__(self, random, rules, imported):
        self.random = random
        self.rules = rules
        self.now = 0.0
        self.usable = 0
        self.terminals = []
        self.experts = []
        self.cases = []
        self._begun = {}  # The cases that have a vote and lack others, by their ids.
        self._events = []
        self._order = itertools.count()
        for _ in range(imported):
            self._add_case(terminal=None)

    def add_terminal(self, worker):
        self.terminals.append(worker)
        self._idle(len(self.terminals) - 1)

    def add_expert(self, worker):
        self.experts.append(worker)
        self._at(worker.after(self.now, 0), self._take_next, len(self.experts) - 1)

    def run(self, until, usable=math.inf):
        """Go on until this time, or until so many records are usable."""
        while self.usable < usable:
            if not self._events or self._events[0][0] > until:
                self.now = until
                return
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)

    def _at(self, time, action, *arguments):
        heapq.heappush(self._events, (time, next(self._order), action, arguments))

    def _length(self, worker):
        return self.random.gammavariate(2, worker.seconds_each / 2)

    def _idle(self, terminal):
        worker = self.terminals[terminal]
        self._at(worker.after(self.now, self._length(worker)), self._enter, terminal)

    def _enter(self, terminal):
        if not self.terminals[terminal].has_left:
            self._add_case(terminal)
            self._idle(terminal)

    def _add_case(self, terminal):
        case = Case(self.now, terminal, self.random.random() < self.rules.hard_share)
        self.cases.append(case)
        if self.rules.fact_days and self.random.random() >= self.rules.lost_share:
            delay = self.random.gammavariate(6, self.rules.fact_days * DAY / 6)
            self._at(self.now + delay, self._settle, case)

    def _settle(self, case):
        case.settled = self.now
        self.usable += 1

    def _seats(self, case):
        is_known_hard = case.is_hard and len(case.votes) >= 2
        return 2 if self.rules.stop_at_agreement and not is_known_hard else self.rules.quorum

    def _take_next(self, expert):
        """Give the expert a case whose panel has begun, or else the oldest with a free seat."""
        worker = self.experts[expert]
        if worker.has_left:
            return

        def is_free(case):
            return expert not in case.voters and len(case.voters) < self._seats(case)

        case = next(filter(is_free, self._begun.values()), None)
        while case is None and worker.next_new < len(self.cases):
            if is_free(self.cases[worker.next_new]):
                case = self.cases[worker.next_new]
            worker.next_new += 1
        if case is None:
            self._at(worker.after(self.now, LOOKS_AGAIN), self._take_next, expert)
            return
        case.voters.append(expert)
        seconds = self._length(worker)
        self._at(worker.after(self.now, seconds), self._vote, expert, case, seconds)

    def _vote(self, expert, case, seconds):
        case.votes.append((self.now, expert, seconds))
        self._begun[id(case)] = case
        if len(case.votes) >= self._seats(case):
            del self._begun[id(case)]
            # Two who disagree have nobody to break the tie, and nobody rules on disputes.
            if case.is_hard and self.rules.quorum == 2:
                case.is_disputed = True
            else:
                self._settle(case)
        self._take_next(expert)
