"""Finds if-then rules in one part of a run's records, and keeps those that hold in the rest.

They rest on verdicts alone. The model has seen every record, so it has no say in them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from taskbook.methods import subgroups
from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.repeats import design_effect
from taskbook.methods.round_numbers import roundest
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.services.insights.learnt import conditions
from taskbook.services.insights.learnt.conditions import Test
from taskbook.services.insights.learnt.judging import unit_of
from taskbook.services.insights.learnt.report import FoundRule
from taskbook.spec import Target
from taskbook.spec.numbers import grouped

FOLDS = 5
UNSEEN_FOLDS = 2
# The search sees a sample: so many rows, and so many cells of rows by conditions.
MOST_ROWS = 20_000
MOST_CELLS = 12_000_000
MOST_LEVELS = 8
RULES_AN_OUTCOME = 3
MOST_RULES = 6
# A number's rules look for this share of its verdicts, at each end.
EXTREME_SHARE = 0.25
# The range that a rule gives for a number leaves out about this share of its records at each end.
OUTSIDE_THE_RANGE = 0.07
FEWEST_UNSEEN = 5
# That noise alone gives a target a rule.
FALSE_ALARM_CHANCE = 0.01
# A rule must leave at most this share of a blind guess's misses, or have so many times its hits.
MOST_MISSES_LEFT = 0.6
LEAST_LIFT = 2
# A rule is a near copy if this share of its records are those of one before it, for that outcome.
MOST_OVERLAP = 0.7


class _Candidate(NamedTuple):
    tests: list[Test]
    matched: Flags  # Over all the rows.


@dataclass(frozen=True)
class RuleFinder:
    data: Dataset
    is_unseen: Flags  # A subject's records are all on one side.
    searched: Dataset
    tests: list[Test]
    holds: Floats  # (searched rows, tests)

    @classmethod
    def of(cls, data: Dataset) -> "RuleFinder":
        is_unseen = data.folds(FOLDS) < UNSEEN_FOLDS
        may_search = np.flatnonzero(~is_unseen & data.scorable.any(axis=1))
        rows = np.random.default_rng(0).permutation(may_search)[:MOST_ROWS]
        tests = conditions.possible(data.spec, data.x[rows])
        searched = data[rows[: MOST_CELLS // max(len(tests), 1)]]
        holds = np.array([test.holds(searched.x) for test in tests], np.float32).T
        return cls(data, is_unseen, searched, tests, holds)

    def rules(self, head: Head) -> list[FoundRule]:
        """Return a handful of rules for a target, with every outcome's best before any second."""
        among = self.searched.scorable[:, head.position]
        if not self.tests or not among.any():
            return []
        outcomes = _outcomes(head.target, self.searched.y[:, head.position], among)
        candidates = [list(self._candidates(outcome, among)) for _, outcome in outcomes]
        chance = FALSE_ALARM_CHANCE / max(sum(map(len, candidates)), 1)
        by_outcome = [
            self._confirmed(head, level, of_outcome, chance)
            for (level, _), of_outcome in zip(outcomes, candidates, strict=True)
        ]
        in_turns = filter(None, chain(*zip_longest(*by_outcome)))
        return list(in_turns)[: max(MOST_RULES, sum(map(bool, by_outcome)))]

    def _candidates(self, outcome: Flags, among: Flags) -> Iterator[_Candidate]:
        for subgroup in subgroups.covering(self.holds, outcome, among, RULES_AN_OUTCOME):
            tests = [self.tests[place] for place in subgroup]
            yield _Candidate(tests, np.all([test.holds(self.data.x) for test in tests], axis=0))

    def _confirmed(
        self, head: Head, level: float | None, candidates: Sequence[_Candidate], chance: float
    ) -> list[FoundRule]:
        rules = []
        covered = np.zeros(len(self.data), bool)
        for candidate in candidates:
            is_new = covered[candidate.matched].mean() <= MOST_OVERLAP
            if is_new and (rule := self._checked(head, level, candidate, chance)):
                rules.append(rule)
                covered |= candidate.matched
        return rules

    def _checked(
        self, head: Head, level: float | None, candidate: _Candidate, chance: float
    ) -> FoundRule | None:
        """Return the rule with its counts, or None if it does not hold up on the unseen records."""
        target = head.target
        y = self.data.y[:, head.position]
        settled = self.data.scorable[:, head.position]
        unseen = settled & self.is_unseen
        inside = candidate.matched[unseen]
        if inside.sum() < FEWEST_UNSEEN:
            return None
        low = high = None
        if level is None:
            low, value, high = _usual(y[candidate.matched & settled & ~self.is_unseen])
            usual = f"{grouped(value)} {unit_of(head)}".strip()
            text = f"about {usual} ({grouped(low)} to {grouped(high)})"
            comes_true = (low <= y[unseen]) & (y[unseen] <= high)
        else:
            value = target.column.value(level)
            text = target.column.show(level)
            comes_true = y[unseen] == level
        rule = FoundRule(
            conditions=conditions.in_words(self.data.spec, candidate.tests),
            value=value,
            low=low,
            high=high,
            text=text,
            records=int((candidate.matched & settled).sum()),
            unseen=int(inside.sum()),
            held=int(comes_true[inside].sum()),
            base_rate=float(comes_true.mean()),
        )
        _, groups = np.unique(self.data.group[unseen], return_inverse=True)
        repeats = design_effect(inside.astype(float), comes_true.astype(float), groups)
        return rule if _is_useful(rule) and _by_luck(rule, repeats) < chance else None


def _outcomes(target: Target, y: Floats, among: Flags) -> list[tuple[float | None, Flags]]:
    """Return the rows to find rules for: each level's with its code, or the highest and lowest."""
    if target.options:
        levels, counts = np.unique(y[among], return_counts=True)
        commonest = levels[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
        return [(level, y == level) for level in commonest[::-1].tolist()]
    outcomes: list[tuple[float | None, Flags]] = []
    for heights in (y, -y):
        edge = np.quantile(heights[among], 1 - EXTREME_SHARE)
        is_also_the_least = edge == heights[among].min()
        outcomes.append((None, heights > edge if is_also_the_least else heights >= edge))
    return outcomes


def _usual(verdicts: Floats) -> tuple[float, float, float]:
    """Return round numbers near the low end of these verdicts, their middle and their high end."""
    shares = [OUTSIDE_THE_RANGE, 0.5, 1 - OUTSIDE_THE_RANGE]
    low, middle, high = np.quantile(verdicts, shares, method="nearest").tolist()
    play = (high - low) / 10
    round_low = roundest(low - play, low)
    round_high = -roundest(-high - play, -high) + 0.0
    nearby = roundest(middle - play / 2, middle + play / 2)
    return round_low, min(max(nearby, low), high), round_high


def _is_useful(rule: FoundRule) -> bool:
    spares_misses = 1 - rule.rate <= MOST_MISSES_LEFT * (1 - rule.base_rate)
    # A rare level is worth a warning even where it is not the likeliest.
    may_be_unlikely = rule.low is None or rule.usually_holds
    is_lifted = may_be_unlikely and rule.rate >= LEAST_LIFT * rule.base_rate
    return rule.rate > rule.base_rate and (spares_misses or is_lifted)


def _by_luck(rule: FoundRule, repeats: float) -> float:
    """Return the chance of holding so often at the base rate, if `repeats` records count as one."""
    misses = rule.unseen - rule.held
    return float(betainc(rule.held / repeats, misses / repeats + 1, rule.base_rate))
