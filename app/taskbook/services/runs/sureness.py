"""Which cases the serving model is sure enough of to answer alone, at the accepted error rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from taskbook.messages import Message
from taskbook.messages.answers import AboutParameter, ValuesUnknown
from taskbook.methods import selective
from taskbook.model import coding
from taskbook.model.held_answers import HeldAnswers
from taskbook.model.sureness import Standard, risk_of_new
from taskbook.services.labels.queue import judged_targets
from taskbook.services.records import photo_features
from taskbook.services.runs import serving
from taskbook.services.runs.serving import Served
from taskbook.spec import Target, Values
from taskbook.spec.goals import Within
from taskbook.tables import Book, Run, StoredHeldAnswers


@dataclass(frozen=True)
class Bar:
    """The risk up to which one run's answers keep to the accepted error rate."""

    run_id: int
    share: float  # Of the run's held-out records, those that it was sure of.
    most_risk: float
    standards: list[Standard]  # Of the targets that experts judge.
    usual_gaps: frozenset[str]  # The parameters that many of those records lacked.
    never_known: frozenset[str]  # Those that all lacked, from which the model has learnt nothing.

    def is_sure(self, served: Served, cases: Sequence[Values]) -> list[bool]:
        """Return which cases, as `photo_features.attach` gives them, need no expert.

        A case that gets a warning is never sure, unless the bar allows for it. Nor is any if the
        model has decayed, or is not this bar's.
        """
        bundle = served.bundle
        ready = [at for at, case in enumerate(cases) if photo_features.is_ready(bundle.spec, case)]
        if served.run_id != self.run_id or not ready:
            return [False] * len(cases)
        read = [cases[row] for row in ready]
        risks = risk_of_new(bundle, coding.cases(bundle.spec, read), self.standards)
        is_sure = [False] * len(cases)
        answers = served.answer(read, explain=False)
        for row, risk, given in zip(ready, risks.tolist(), answers, strict=True):
            # The bundle's own warnings are about the model, and come with every answer.
            of_case = (warning for warning in given.warnings if warning not in bundle.warnings)
            is_sure[row] = risk <= self.most_risk and all(map(self._allows_for, of_case))
        return is_sure

    def _allows_for(self, warning: Message) -> bool:
        """Return True if a case with this warning is still like those that set the bar."""
        if isinstance(warning, ValuesUnknown):
            return warning.names.keys() <= self.usual_gaps
        return isinstance(warning, AboutParameter) and warning.key in self.never_known

    def is_wrong(self, answers: Mapping[str, Any], verdicts: Mapping[str, Any]) -> bool:
        """Return True if an answer's value misses its verdict. Both are by target."""
        return is_wrong(self.standards, answers, verdicts)


def is_wrong(
    standards: Sequence[Standard], answers: Mapping[str, Any], verdicts: Mapping[str, Any]
) -> bool:
    """Like `Bar.is_wrong`, where there may be no bar. A target needs both an answer and verdict."""
    return any(
        standard.is_missed(answers[key], verdicts[key])
        for standard in standards
        if (key := standard.target.key) in answers and key in verdicts
    )


def standard_of(book: Book, target: Target) -> Standard:
    """Return what the book holds an answer on this target to: its goal, or else its experts."""
    policy = book.policy
    goal = policy.goal_for(book.spec.targets[0])
    within = policy.agree_within.get(target.key)
    if isinstance(goal, Within) and goal.target == target.key:
        within = goal.amount
    return Standard(target, within, policy.costs.get(target.key, {}))


def standards_of(book: Book) -> list[Standard]:
    """Return the standard of each target that experts judge."""
    return [standard_of(book, target) for target in judged_targets(book)]


@dataclass(frozen=True)
class Evidence:
    """One run's held-out answers, judged by the book's standards of today."""

    run_id: int
    held: HeldAnswers
    standards: list[Standard]
    cases: selective.Cases

    def bar(self, rate: float) -> Bar | None:
        """Return the bar for an error rate, or None if no share of cases is shown to keep it."""
        most_risk = selective.most_risk(self.cases, rate)
        if most_risk is None:
            return None
        share = float(np.mean(self.cases.risk <= most_risk))
        never_known = self.held.lacking(1)
        return Bar(self.run_id, share, most_risk, self.standards, self.held.usual_gaps, never_known)


def held_answers(tx: Session, run_id: int) -> HeldAnswers | None:
    """Return a run's held-out answers, if it kept any."""
    stored = tx.get(StoredHeldAnswers, run_id)
    return HeldAnswers.from_bytes(stored.data) if stored else None


def evidence(tx: Session, book: Book, run_id: int) -> Evidence | None:
    """Return what a run shows, or None unless it answered every target that experts judge."""
    held = held_answers(tx, run_id)
    keys = [target.key for target in judged_targets(book)]
    if book.series or held is None or not keys or not held.readings.keys() >= set(keys):
        return None
    # The run's own targets, as its codes are those of the levels that it knew.
    its_spec = serving.of_run(tx, tx.get_one(Run, run_id)).spec
    standards = [standard_of(book, target) for target in its_spec.targets if target.key in keys]
    may_lack = held.usual_gaps.union(book.spec.skippable_inputs)
    return Evidence(run_id, held, standards, held.cases(standards, may_lack))


def bar(tx: Session, book: Book) -> Bar | None:
    """Return the serving model's bar, or None if it can take nothing over."""
    served = serving.find(tx, book)
    shown = evidence(tx, book, served.run_id) if served and not served.decay else None
    return shown.bar(book.policy.accepted_error) if shown else None
