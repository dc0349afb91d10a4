"""Copies a rule that was found to the book's own rules."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy.orm import Session

from taskbook.errors import Refusal, WrongState
from taskbook.services.books import books
from taskbook.services.insights.learnt import analysis
from taskbook.services.insights.learnt.report import Condition, FoundRule, Level, TargetLessons
from taskbook.services.labels import rules
from taskbook.spec import Spec
from taskbook.spec.numbers import plain
from taskbook.spec.rules import MAX_RULES, Rule, literal, outcome_text, variables
from taskbook.tables import Book, User


class Offer(NamedTuple):
    """A found rule, and how it stands with the book as that is now."""

    rule: FoundRule
    copied: bool
    obstacle: str  # Why it cannot be copied, if it cannot.


class Copied(NamedTuple):
    number: int  # Its place among the target's rules, from 1.
    is_new: bool


def offers(book: Book, target_key: str, lessons: TargetLessons) -> list[Offer]:
    """Return each of a target's found rules, with whether it is copied or can be."""
    listed = []
    for found in lessons.rules:
        try:
            rule = as_written(book.spec, target_key, found)
            listed.append(Offer(found, rule in book.policy.rules.get(target_key, []), ""))
        except Refusal as refusal:
            listed.append(Offer(found, copied=False, obstacle=str(refusal)))
    return listed


def copy(tx: Session, user: User, book: Book, target_key: str, rule_id: str) -> Copied:
    """Add a found rule after the target's own rules, but before their default. Safe to repeat."""
    book = books.locked(tx, book)
    rule = as_written(book.spec, target_key, _find(tx, book, target_key, rule_id))
    in_force = list(book.policy.rules.get(target_key, []))
    if rule in in_force:
        return Copied(in_force.index(rule) + 1, is_new=False)
    conditions = [existing.when for existing in in_force]
    if rule.when in conditions:
        raise WrongState(
            f"The book's rule {conditions.index(rule.when) + 1} already decides these very cases, "
            "so nothing was added. Change or remove it under Label, Rules."
        )
    if len(in_force) >= MAX_RULES:
        raise WrongState(f"A target can have {MAX_RULES} rules. Remove one under Label, Rules.")
    position = conditions.index("") if "" in conditions else len(in_force)
    in_force.insert(position, rule)
    target = book.spec.target(target_key)
    assert target
    try:
        rules.save(tx, user, book, target, in_force)
    except Refusal as refusal:
        raise WrongState(
            "Nothing was added, as one of the book's own rules must first be mended under Label, "
            f"Rules. {refusal}"
        ) from None
    return Copied(position + 1, is_new=True)


def _find(tx: Session, book: Book, target_key: str, rule_id: str) -> FoundRule:
    learnt = analysis.of_serving(tx, book)
    lessons = learnt.targets.get(target_key) if learnt else None
    for rule in lessons.rules if lessons else []:
        if rule.id == rule_id:
            return rule
    raise WrongState(
        "That rule is not among those of the model that serves now. Nothing was added."
    )


def as_written(spec: Spec, target_key: str, found: FoundRule) -> Rule:
    """Return a found rule in the syntax of a book's rules, or refuse with why it cannot be one."""
    target = spec.target(target_key)
    if target is None:
        raise WrongState("This cannot be copied, as the book no longer has its target.")
    if not found.usually_holds:
        raise WrongState("This is only a warning sign. As a rule, it would mislabel most records.")
    try:
        target.check(found.value)
    except ValueError:
        raise WrongState(
            f'This cannot be copied, as "{target.name}" can no longer be {found.text}.'
        ) from None
    for condition in found.conditions:
        _require_fit(spec, condition)
    try:
        when = " and ".join(_clauses(spec, found.conditions))
        return Rule(when=when, then=outcome_text(target, found.value))
    except ValidationError:
        raise WrongState("This cannot be copied, as its names are too long for a rule.") from None


def _require_fit(spec: Spec, condition: Condition) -> None:
    parameter = next((field for field in spec.parameters if field.key == condition.parameter), None)
    if parameter is None:
        raise WrongState(
            f'This cannot be copied, as "{condition.title}" is no longer a parameter of the book.'
        )
    for title, level in condition.levels.items():
        if level not in parameter.options:
            raise WrongState(
                f'This cannot be copied, as "{parameter.name}" no longer has the level "{title}".'
            )


def _clauses(spec: Spec, conditions: list[Condition]) -> Iterator[str]:
    names = {parameter.key: name for name, parameter in variables(spec).items()}
    levels = {condition.parameter: list(condition.levels.values()) for condition in conditions}
    # An old record can hold a value that no longer applies to it, which the count took for a gap.
    for parameter in reversed(spec.conditional_parameters):
        if parameter.key in levels and parameter.shown_if:
            levels.setdefault(parameter.shown_if.key, parameter.shown_if.levels)
    yield from (_one_of(names[key], wanted) for key, wanted in levels.items() if wanted)
    for condition in conditions:
        name = names[condition.parameter]
        if condition.at_least is not None and condition.below is not None:
            yield f"{plain(condition.at_least)} <= {name} < {plain(condition.below)}"
        elif condition.at_least is not None:
            yield f"{name} >= {plain(condition.at_least)}"
        elif condition.below is not None:
            yield f"{name} < {plain(condition.below)}"


def _one_of(name: str, levels: list[Level]) -> str:
    either = " or ".join(f"{name} == {literal(level)}" for level in levels)
    return f"({either})" if len(levels) > 1 else either
