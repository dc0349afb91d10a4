"""Writing a target's rules: checking what was typed, and trying it on the settled records."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import InvalidValues, Problem, problems_in
from taskbook.services.books import usable
from taskbook.services.labels import deciding, rules
from taskbook.services.labels.rule_preview import Preview, RuleReach
from taskbook.services.labels.rules import RuleShare
from taskbook.spec import Target
from taskbook.spec.fields.base import BadValue
from taskbook.spec.rules import FUNCTIONS, MAX_RULES, Rule, variables
from taskbook.spec.typed_formulas import with_plain_numbers
from taskbook.tables import Book, Record, Revision, Source, Verdict

MOST_RECORDS_TRIED = 2000
MISSES_LISTED = 3
LEVELS_LISTED = 12
BLANK_LINES = 3


class TypedRule(NamedTuple):
    """A rule as it was typed, which may not be a valid one."""

    when: str = ""
    then: str = ""


class RuleMiss(NamedTuple):
    """A record to which a rule gives a value that disagrees with its verdict."""

    record: Record
    value: Any
    verdict: Any


@dataclass
class RuleTrial:
    """How one rule fares on records that experts or facts have settled."""

    tried: int
    decided: int = 0
    agreed: int = 0
    misses: list[RuleMiss] = field(default_factory=list)

    @property
    def agreed_share(self) -> float | None:
        """The share of the records that it decides on which it agrees with the verdict."""
        return self.agreed / self.decided if self.decided else None


class EditorLine(NamedTuple):
    """One line of the editor. A rule that was tried has a reach, and a trial if any is settled."""

    rule: TypedRule
    trial: RuleTrial | None
    reach: RuleReach | None


class RuleVariable(NamedTuple):
    """A parameter as rules name it, with its first levels if it has any."""

    name: str
    title: str
    levels: list[Any]


@dataclass(frozen=True)
class RuleEditor:
    """What the rules page shows."""

    target: Target
    lines: list[EditorLine]
    preview: Preview | None
    reliance: RuleShare
    variables: list[RuleVariable]
    functions: list[str]


class _RuleList(BaseModel):
    rules: list[Rule] = Field(max_length=MAX_RULES)


def in_force(book: Book, target: Target) -> list[TypedRule]:
    """Return the target's saved rules, to be edited."""
    return [TypedRule(rule.when, rule.then) for rule in book.policy.rules.get(target.key, [])]


def parse(target: Target, typed: Sequence[TypedRule]) -> list[Rule]:
    """Return typed rules as declarations, or refuse if they are too many, too long or partial."""
    # The first check bounds the text in which numbers are then looked for.
    numbered = enumerate(_checked(typed), 1)
    return _checked([_read_numbers(target, number, rule) for number, rule in numbered])


def _checked(typed: Sequence[TypedRule]) -> list[Rule]:
    try:
        return _RuleList.model_validate({"rules": [rule._asdict() for rule in typed]}).rules
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None


def _read_numbers(target: Target, number: int, rule: Rule) -> TypedRule:
    """Return a rule with its numbers written plainly. An outcome that is a level has none."""
    try:
        outcome = rule.then if target.options else with_plain_numbers(rule.then)
        return TypedRule(with_plain_numbers(rule.when), outcome)
    except BadValue as error:
        raise InvalidValues([Problem("", error.code, f"Rule {number}: {error}")]) from None


def try_out(tx: Session, book: Book, target: Target, typed: Sequence[TypedRule]) -> list[RuleTrial]:
    """Return each rule's trial on the newest settled records. Empty if no record is settled."""
    procedure = rules.procedure_of(tx, book, target, parse(target, typed))
    newest_settled = (
        select(Record, Revision.values, Verdict.value)
        .join(Revision, usable.CURRENT_REVISION)
        .join(Verdict, (Verdict.record_id == Record.id) & (Verdict.target == target.key))
        .where(usable.in_sample(book), Verdict.source != Source.RULE)
        .order_by(Record.entered_at.desc())
        .limit(MOST_RECORDS_TRIED)
    )
    settled = tx.execute(newest_settled).all()
    if not settled:
        return []
    trials = [RuleTrial(tried=len(settled)) for _ in typed]
    for record, values, verdict in settled:
        if outcome := procedure.apply(values):
            position, value = outcome
            trial = trials[position]
            trial.decided += 1
            if target.agree(value, verdict, deciding.tolerance_of(target, book.policy, [verdict])):
                trial.agreed += 1
            elif len(trial.misses) < MISSES_LISTED:
                trial.misses.append(RuleMiss(record, value, verdict))
    return trials


def view(
    tx: Session,
    book: Book,
    target: Target,
    typed: Sequence[TypedRule],
    trials: Sequence[RuleTrial],
    preview: Preview | None,
) -> RuleEditor:
    """Return the editor with these rules, what was found of them, and room for more."""
    blanks = [TypedRule()] * BLANK_LINES
    reaches = preview.reaches if preview else []
    lines = list(map(EditorLine._make, zip_longest([*typed, *blanks], trials, reaches)))
    named = [
        RuleVariable(name, parameter.name, list(parameter.level_titles)[:LEVELS_LISTED])
        for name, parameter in variables(book.spec).items()
    ]
    reliance = rules.share_of_verdicts(tx, book)
    return RuleEditor(target, lines, preview, reliance, named, list(FUNCTIONS))
